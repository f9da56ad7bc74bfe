"""C4.5 as a scikit-learn classifier."""

from sklearn.utils.validation import check_is_fitted

from swarmids.classifiers.c45 import CONFIDENCE, MIN_LEAF, C45Model
from swarmids.classifiers.c45.rules import describe
from swarmids.estimators.base import RegisteredClassifier


class C45Classifier(RegisteredClassifier):
    """Quinlan's C4.5 decision tree, with the defaults and the decisions of Weka's J48.

    It splits by gain ratio, gives each category of a text column a branch, and sends a record
    that lacks the tested value down every branch in part. Once fitted, it prints as its rules.

    Parameters
    ----------
    confidence : float, default=0.25
        The confidence of the error estimates that prune the tree, above 0 and up to 0.5. Less
        prunes more. This is J48's ``-C``.
    min_leaf : int, default=2
        A split needs two branches with at least this many records (``-M``).
    prune : bool, default=True
        Whether to prune at all. False is ``-U``.
    subtree_raising : bool, default=True
        Whether pruning may put a node's largest branch in its place. False is ``-S``.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The labels, sorted.
    n_features_in_ : int
        The number of columns in `fit`.
    feature_names_in_ : ndarray of shape (n_features_in_,)
        Their names, if they had any.

    Examples
    --------
    >>> from swarmids import C45Classifier
    >>> tree = C45Classifier().fit([[1], [2], [8], [9]], ["normal", "normal", "scan", "scan"])
    >>> print(tree)
    x0 <= 2: normal (2.0)
    x0 > 2: scan (2.0)
    """

    name = "c45"
    model_: C45Model

    def __init__(
        self,
        confidence: float = CONFIDENCE,
        min_leaf: int = MIN_LEAF,
        prune: bool = True,
        subtree_raising: bool = True,
    ) -> None:
        self.confidence = confidence
        self.min_leaf = min_leaf
        self.prune = prune
        self.subtree_raising = subtree_raising

    def rules(self) -> str:
        """Give the tree as text.

        Returns
        -------
        rules : str
            A line for each branch. A leaf gives its class, its number of training records and,
            after a slash, how many of them it gets wrong.
        """
        check_is_fitted(self)
        return describe(self.model_, self.columns_, list(self.classes_))

    def __str__(self) -> str:
        return self.rules() if hasattr(self, "model_") else repr(self)
