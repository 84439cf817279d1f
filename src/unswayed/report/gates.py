"""Shares that a run must reach, for use in scripts. None can be passed by ignoring a class."""

from dataclasses import dataclass

from unswayed.errors import InputError
from unswayed.report.summary import Summary
from unswayed.report.terminal import percent
from unswayed.scores import Tolerance


@dataclass(frozen=True)
class Gates:
    """The shares for `--require`, `--require-accuracy` and `--require-class`, where given."""

    certified: float | None
    accuracy: float | None
    worst_class: float | None
    classes: bool
    budget: int | None
    tolerance: Tolerance | None

    def __post_init__(self) -> None:
        if (self.certified, self.accuracy, self.worst_class) == (None, None, None):
            return
        if self.budget is None:
            raise InputError("--require needs --budget.")
        if not self.classes and self.worst_class is not None:
            raise InputError("--require-class is for classes; for numbers, use --require-accuracy.")
        if not self.classes and self.tolerance is None:
            raise InputError("--require needs --tolerance, or a range of any width would pass.")

    def check_scored(self, has_target: bool) -> None:
        if self.accuracy is not None and not has_target:
            raise InputError("--require-accuracy needs the target in the queries.")

    def unmet(self, summary: Summary, readable: float) -> list[str]:
        """What falls short. Only a share `readable` of the queries could be read; the rest fail."""
        self.check_scored("scored_queries" in summary)
        right, alike, worst = (
            "right and certified",
            ", counting each class alike",
            summary.get("worst_class", {}),
        )
        of_worst = f" in the class {str(worst.get('label'))[:40]!r}"
        figures = [
            (self.certified, summary["certified"], "certified"),
            (self.certified, summary.get("balanced_certified"), f"certified{alike}"),
            (self.accuracy, summary.get("certified_accuracy"), right),
            (self.accuracy, summary.get("balanced_certified_accuracy"), right + alike),
            (self.worst_class, worst.get("certified"), f"certified{of_worst}"),
            (self.worst_class, worst.get("certified_accuracy"), right + of_worst),
        ]
        return [
            f"{percent(share * readable)} is {what}; {percent(least)} is required"
            for least, share, what in figures
            if least is not None and share is not None and share * readable < least - 1e-12
        ]
