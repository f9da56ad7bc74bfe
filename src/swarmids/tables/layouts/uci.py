"""Seven small sets of the UCI Machine Learning Repository, on which clustering is compared."""

from swarmids.tables.layouts.layout import IDENTIFIER, ROW_NUMBER, Layout

_LEFT_OUT = {"id": ROW_NUMBER, "name": IDENTIFIER}


def _uci(name: str, record: str, columns: str) -> Layout:
    return Layout(name, columns.split(), left_out=_LEFT_OUT, record=record, traffic=False)


UCI = (
    _uci("iris", r".*,iris-\w+", "sepal_length sepal_width petal_length petal_width class"),
    _uci("glass", r"\d+,1\.5\d*,1\d\b.*", "id RI Na Mg Al Si K Ca Ba Fe class"),
    _uci(
        "cmc",
        r"[1-4]\d,[1-4],[1-4],\d+,[01],[01],[1-4],[1-4],[01],[1-3]",
        """wife_age wife_education husband_education children wife_religion wife_working
        husband_occupation living_standard media_exposure class""",
    ),
    _uci(
        "zoo",
        r"[a-z]+(,[01]){12},\d(,[01]){3},[1-7]",
        """name hair feathers eggs milk airborne aquatic predator toothed backbone breathes
        venomous fins legs tail domestic catsize class""",
    ),
    _uci(
        "balance-scale",
        r"[lbr](,[1-5]){4}",
        "class left_weight left_distance right_weight right_distance",
    ),
    _uci("ecoli", r"\w+_ecoli,.*", "name mcg gvh lip chg aac alm1 alm2 class"),
    _uci(
        "lung-cancer",
        r"[1-3](,[0-3?]){56}",
        " ".join(["class", *(f"attribute_{number}" for number in range(1, 57))]),
    ),
)
