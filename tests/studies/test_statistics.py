from itertools import permutations, product

import numpy as np
import pytest
from scipy import stats

from swarmids.studies import statistics
from swarmids.studies.plan import Run
from swarmids.studies.results import Result
from swarmids.studies.sections.comparisons import blocks_of, comparison_sections
from swarmids.studies.sections.palette import Palette
from swarmids.studies.sections.printed import reproduce
from swarmids.studies.specification import Comparison, Study

SCORES = np.random.default_rng(0).normal(size=(12, 4)) + np.array([0, 0, 1, 3])


def result(optimizer, seed, accuracy, classifier="tree", protocol="holdout", **more):
    values = {"error": "lost"} if accuracy is None else {"accuracy": accuracy, "features": 3} | more
    return Result(Run("main", "d", protocol, "", seed, optimizer, classifier, "off"), values)


def test_friedman_and_iman_davenport_by_hand():
    # Rank sums of 5, 8 and 11 over four blocks.
    found = statistics.friedman(np.array([[3, 2, 1], [3, 2, 1], [3, 1, 2], [2, 3, 1.0]]))
    assert found.chi_squared.statistic == pytest.approx(4.5)
    assert found.iman_davenport.statistic == pytest.approx(3 * 4.5 / (8 - 4.5))
    assert found.p == pytest.approx(0.125)  # the exact tables' value


def test_few_blocks_are_not_called_significant_by_an_approximation():
    found = statistics.friedman(np.array([[3, 2, 1], [3, 2, 1], [3, 1, 2.0]]))
    assert found.iman_davenport.p < 0.05 < found.p
    agreed = statistics.friedman(np.array([[3, 2, 1.0]] * 2))
    assert agreed.iman_davenport is None and agreed.p == pytest.approx(1 / 6)


def test_friedmans_permutation_p_with_ties_equals_a_count_of_all_orders():
    scores = np.array([[3, 3, 1], [3, 2, 1], [2, 1, 1], [3, 2, 2.0]])
    ranked = statistics.ranks(scores)
    spreads = [np.var(np.sum(table, axis=0)) for table in product(*map(permutations, ranked))]
    expected = np.mean(np.array(spreads) >= np.var(ranked.sum(axis=0)) - 1e-9)
    assert statistics.friedman(scores).p == pytest.approx(expected)


def test_identical_methods_differ_in_no_test():
    same = np.repeat(SCORES[:, :1], 3, axis=1) + np.array([0, 1e-16, 0])
    assert statistics.friedman(same) is None and statistics.anova(same, 0) is None
    assert (statistics.wilcoxon_holm(same, 0) == 1).all()
    assert (statistics.ranks(same) == 2).all()


def test_anova_and_tukey_of_two_methods_are_the_paired_t_test():
    paired = stats.ttest_rel(SCORES[:, 0], SCORES[:, 2])
    found = statistics.anova(SCORES[:, [0, 2]], 0)
    assert found.test == pytest.approx((paired.statistic**2, paired.pvalue))
    assert found.tukey[1] == pytest.approx(paired.pvalue, rel=1e-4)


def test_holm_and_wilcoxon():
    assert statistics.holm(np.array([0.04, 0.01, 0.03, 0.9])) == pytest.approx(
        [0.09, 0.04, 0.09, 0.9]
    )
    adjusted = statistics.wilcoxon_holm(SCORES, 0)
    assert adjusted[3] == pytest.approx(3 * stats.wilcoxon(SCORES[:, 3], SCORES[:, 0]).pvalue)
    assert adjusted[1] > 0.05


def test_the_critical_difference_is_demsars():
    assert statistics.critical_difference(14, 4) == pytest.approx(1.25, abs=0.005)


def test_a_failed_run_favours_no_method():
    # Seed 1 is hard, and pso failed on it. A method that always failed does not empty the table.
    runs = [
        result("pso", 0, 0.8),
        result("ga", 0, 0.9),
        result("pso", 1, None),
        result("ga", 1, 0.1),
    ]
    blocks = blocks_of(Comparison(), [*runs, result("bat", 0, None), result("bat", 1, None)])
    assert (blocks.methods, blocks.scores.tolist(), blocks.left_out) == (
        ["pso", "ga"],
        [[0.8, 0.9]],
        1,
    )
    (section,) = comparison_sections(Study(), runs, Palette(runs))
    assert [row[0] for row in section.blocks[0].rows] == ["ga", "pso"]
    assert "Tests need more" in section.blocks[0].note


def test_on_unseen_attacks_passing_everything_does_not_win():
    runs = [
        result(name, 0, accuracy, protocol="leave-one-attack-out", g_mean=g_mean)
        for name, accuracy, g_mean in (("pso", 0.99, 0.0), ("ga", 0.98, 0.9))
    ]
    (section,) = comparison_sections(Study(), runs, Palette(runs))
    assert [row[0] for row in section.blocks[0].rows] == ["ga", "pso"]


def test_classifiers_on_one_search_are_one_block_and_lower_can_be_better():
    runs = [
        result(name, 0, 0.5, classifier, squared_error=error)
        for name, errors in (("pso", (0.1, 0.3)), ("ga", (0.4, 0.6)))
        for classifier, error in zip(("tree", "nb"), errors, strict=True)
    ]
    assert blocks_of(Comparison(measure="squared_error"), runs).scores.tolist() == [[-0.2, -0.5]]


def test_verdicts_follow_the_numbers():
    figures = {"accuracy": 0.9, "false_alarm_rate": 0.01}
    claim = {"text": "Best", "where": {"optimizer": "pso"}, "against": {"optimizer": ["ga", "bat"]}}
    printed = {"source": "Table 1", "where": {"optimizer": "pso"}, "figures": figures}
    study = Study.model_validate({"printed": [printed], "claim": [claim]})
    accuracies = {
        "holdout": (0.95, 0.9, 0.8),
        "official": (0.8, 0.7, 0.85),
        "k-fold": (0.9, 0.9, 0),
    }
    runs = [
        result(
            name, 0, accuracy, protocol=protocol, false_alarm_rate=0.02 * (protocol == "holdout")
        )
        for protocol, own in accuracies.items()
        for name, accuracy in zip(("pso", "ga", "bat"), own, strict=True)
    ]
    found = reproduce(study, runs)
    assert [row[5::2] for row in found.tables[0].rows] == [
        ["reached", "missed by 10", "reached"],
        ["missed by 1", "reached", "reached"],
    ]
    assert found.tables[1].rows[0][3::2] == ["holds", "fails, by 5", "tied"]
    assert found.figures == {"holdout": (1, 2), "official": (1, 2), "k-fold": (2, 2)}


def test_what_only_our_variant_reaches_is_not_credited_to_the_paper():
    printed = [
        {"source": "1", "where": {"optimizer": name}, "figures": {"accuracy": 0.9}, "table": table}
        for name, table in (("pso", "main"), ("ga", "variant"))
    ]
    study = Study.model_validate({"printed": printed})
    found = reproduce(study, [result("pso", 0, 0.8), result("ga", 0, 0.95)])
    assert found.figures == {"holdout": (0, 1)}
    assert found.verdict == [
        "Hold-out: 0 of 1 printed figures are reached; "
        "our variant, which is not the paper's method, reaches 1 of 1."
    ]


def test_a_class_is_scored_against_the_rest():
    confusion = {
        "normal": {"normal": 6, "dos": 1, "r2l": 0},
        "dos": {"normal": 0, "dos": 1, "r2l": 2},
    }
    own = result(
        "pso", 0, 0.7, confusion=confusion, classes={"dos": {"squared_error": 0.2}}, families={}
    )
    measures = ("accuracy", "detection_rate", "specificity", "squared_error")
    assert [own.value(key, "DoS") for key in measures] == pytest.approx([0.7, 1 / 3, 6 / 7, 0.2])
    assert own.value("accuracy", "u2r") is None


def test_the_one_way_anova_by_hand():
    # Means of 2, 4 and 6: 24 between them on 2 degrees of freedom, and 6 within on 6.
    found = statistics.one_way_anova(np.array([[1, 3, 5], [2, 4, 6], [3, 5, 7.0]]))
    assert found.statistic == pytest.approx(12) and found.p == pytest.approx(0.008)
    assert statistics.one_way_anova(np.array([[1, 2.0], [1, 2.0]])) is None


def test_intervals_and_effect_sizes():
    gaps = SCORES[:, 2] - SCORES[:, 0]
    paired = stats.ttest_rel(SCORES[:, 2], SCORES[:, 0])
    assert statistics.interval(gaps) == pytest.approx(tuple(paired.confidence_interval()))
    won = stats.wilcoxon(gaps, alternative="greater").statistic
    assert statistics.rank_biserial(gaps) == pytest.approx(2 * won / (12 * 13 / 2) - 1)
    # Ranks 1.5 and 3 are won, and 1.5 is lost. A gap of mere rounding is a tie.
    by_hand = np.array([1, -1, 5, 1e-16])
    assert statistics.rank_biserial(by_hand) == pytest.approx(3 / 6)
    assert statistics.wins_ties_losses(by_hand) == [2, 1, 1]
    assert statistics.interval(gaps[:1]) is None


def test_each_classifier_has_its_own_ranking_and_a_lower_cost_wins():
    costs = {("pso", "tree"): 0.1, ("ga", "tree"): 0.2, ("pso", "nb"): 0.9, ("ga", "nb"): 0.5}
    runs = [
        result(name, seed, 0.5, classifier, cost=cost + seed / 100)
        for (name, classifier), cost in costs.items()
        for seed in range(3)
    ]
    study = Study.model_validate({"comparison": [{"measure": "cost", "against": "ga"}]})
    (section,) = comparison_sections(study, runs, Palette(runs))
    tree, nb = section.blocks[-2:]
    assert (section.title, tree.title) == ("Optimizers by KDD cost", "Ranking with tree")
    assert tree.rows[0] == [
        *("pso", "1.00", "0.1100", "0.0852 to 0.1348"),  # 4.303 * 0.01 / sqrt(3) to each side
        *("-0.1000", "-0.1000 to -0.1000", "+1.00", "3/0/0", "0.250"),
    ]
    assert [nb.rows[1][i] for i in (0, 4, 6, 7)] == ["pso", "+0.4000", "-1.00", "0/0/3"]


def test_methods_are_compared_on_one_class_or_said_not_to_be():
    def run(name, accuracy, caught):
        confusion = {
            "normal": {"normal": 9, "u2r": 0},
            "u2r": {"normal": 4 - caught, "u2r": caught},
        }
        return result(name, 0, accuracy, confusion=confusion, classes={"u2r": {}}, families={})

    runs = [run("pso", 0.9, 1), run("ga", 0.8, 4)]
    comparisons = [{"measure": "f1", "of_class": "U2R"}, {"measure": "cost"}]
    study = Study.model_validate({"comparison": comparisons})
    by_class, by_cost = comparison_sections(study, runs, Palette(runs))
    assert [row[0:3:2] for row in by_class.blocks[0].rows] == [["ga", "100.00%"], ["pso", "40.00%"]]
    assert "five categories" in by_cost.blocks[0].lines[0]
