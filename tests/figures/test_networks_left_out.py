"""The first figure of the README. It tunes the weights anew for each network, so it is slow."""

from benchmarks import tuning
from benchmarks.cases import INCIDENT, MISSED


def test_a_network_s_attacks_are_found_with_weights_tuned_on_the_others(real):
    for needed in ("traffic/cases.json", *(f"flows/{name}" for name in tuning.DESKTOPS)):
        real(needed)
    attacks, false_a_day = tuning.left_out(tuning.all_signs())
    # Each bound allows for about one case more than the published figure.
    assert attacks["all"].total() == 51
    assert attacks["all"][INCIDENT] >= 43
    assert attacks["c2"][INCIDENT] >= 16
    assert not attacks["all"][MISSED]
    assert false_a_day["incidents"] < 0.05
    assert false_a_day["leads"] < 0.56
