"""One style for each method, over all of a study's charts."""

from collections.abc import Sequence
from itertools import cycle

from swarmids.report.styles import DASHES, Style, styles_of
from swarmids.studies.results import Result, grouped


class Palette:
    """The colour and the marker are the optimizer's, and the dashes are the classifier's."""

    def __init__(self, results: Sequence[Result]) -> None:
        self.optimizers = styles_of(result.run.optimizer for result in results)
        fits = grouped(results, "classifier", "false_alarms")
        self.dashes = dict(zip(fits, cycle(DASHES), strict=False))

    def of_search(self, result: Result) -> Style:
        return self.optimizers[result.run.optimizer]

    def of_run(self, result: Result) -> Style:
        dashes = self.dashes[result.run.classifier, result.run.false_alarms]
        return self.of_search(result)._replace(linestyle=dashes)
