"""Labels as pandas holds them: with empty cells, and in its nullable types."""

import numpy as np
import pandas as pd
import pytest

from swarmids import C45Classifier, Detector, InputError

X = np.linspace(0, 1, 300)[:, None]
IS_ATTACK = X[:, 0] > 0.7


@pytest.mark.parametrize("dtype", [object, "str", "string", "category"])
def test_a_detector_skips_an_empty_label_as_in_a_file(dtype, caplog):
    y = pd.Series(np.where(IS_ATTACK, "scan", "normal"), dtype=dtype)
    y[[0, 100, 299]] = None
    detector = Detector(optimizer="none", classifier="tree").fit(X, y)
    assert "3 record(s) have no label" in caplog.text
    assert detector.classes_.tolist() == ["normal", "scan"]
    assert detector.score(X, y) == 1
    with pytest.raises(InputError, match="missing labels"):
        C45Classifier().fit(X, y)


@pytest.mark.parametrize(("dtype", "plain"), [("boolean", np.bool_), ("Int64", np.int64)])
def test_nullable_labels_keep_their_type(dtype, plain):
    y = pd.Series(IS_ATTACK).astype(dtype)
    detector = Detector(optimizer="none", classifier="tree").fit(X, y)
    assert detector.predict(X).dtype == plain
    assert detector.score(X, y) == 1


def test_none_is_no_label_even_where_the_word_means_normal(swarmids, tmp_path):
    frame = pd.DataFrame({"size": X[:, 0], "attack_type": np.where(IS_ATTACK, "scan", "none")})
    frame.to_csv(table := tmp_path / "table.csv", index=False)
    swarmids("train", table, "--out", tmp_path / "m", "--optimizer", "none", "--classifier", "tree")
    detector, records = Detector.load(tmp_path / "m"), frame[["size"]]
    assert detector.score(records.iloc[[0, 299]], np.array(["none", None])) == 1
    adapted = detector.adapt(records, [0, 298, 299], ["none", "scan", None])
    assert adapted.model_.card["adaptation"]["answers"] == 2
