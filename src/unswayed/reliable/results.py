"""What the reliable learners return."""

from dataclasses import dataclass
from typing import Literal

from unswayed.arrays import Array, Bools, Floats
from unswayed.results import Certificate, Predictions


@dataclass(frozen=True)
class Assumption:
    """That the truth is among the hypotheses, and at most `budget` training rows are bad.

    Attributes:
        tolerated: Mistakes on good rows that the agnostic form allows as well.
        fewest_mistakes: A lower and an upper bound on the mistakes of the best hypothesis.
    """

    hypotheses: str
    budget: int
    tolerated: int
    fewest_mistakes: tuple[int, int]

    @property
    def allowed(self) -> int:
        return self.budget + self.tolerated

    @property
    def status(self) -> Literal["consistent", "refuted", "undecided"]:
        """Consistent is not confirmed: no sample can show that the assumption holds."""
        lower, upper = self.fewest_mistakes
        if upper <= self.allowed:
            return "consistent"
        return "refuted" if lower > self.allowed else "undecided"

    @property
    def least_budget(self) -> int:
        """The least budget that is known to fit the rows."""
        return max(self.fewest_mistakes[1] - self.tolerated, 0)

    def __str__(self) -> str:
        truth = f"the truth is {self.hypotheses}"
        if self.tolerated:
            truth = f"the rule wanted is {self.hypotheses}, wrong on at most {self.tolerated:,} good rows"
        return f"{truth}, and at most {self.budget:,} training rows are bad"

    def verdict(self) -> str:
        """What the training rows say about the assumption."""
        lower, upper = self.fewest_mistakes
        if self.status == "consistent":
            return f"The rows are consistent with this: one such rule makes {upper:,} mistake(s)."
        if self.status == "undecided":
            return (
                f"It is undecided whether any such rule fits the rows: the best makes from {lower:,} "
                f"to {upper:,} mistakes. Nothing is certified. A budget of {self.least_budget:,} fits."
            )
        known = "that would" if lower == upper else "known to"
        return (
            f"The rows refute the assumption: every such rule makes at least {lower:,} mistake(s). "
            f"Nothing is certified. The least budget {known} fit is {self.least_budget:,}."
        )


@dataclass(frozen=True, kw_only=True, eq=False)
class Correct(Certificate):
    """Labels that are the true ones if `assumption` holds, except where `abstained`.

    `radius` is the number of bad training rows that a label is correct against. It is at least
    the budget where the label is certified, and -1 where nothing can be said.
    """

    assumption: Assumption
    kind: Literal["correct"] = "correct"

    @property
    def certified(self) -> Bools:
        return ~self.abstained

    def columns(self) -> dict[str, Array]:
        return {"prediction": self.prediction, "certified": self.certified, "radius": self.radius}


@dataclass(frozen=True, kw_only=True, eq=False)
class Complexities(Predictions):
    """Labels that are the true ones if the truth's complexity is below `c_high`.

    At most `budget` training rows may be bad. `c_low` is the least complexity that the rows allow
    with this label, and `c_high` the least with any other. Where they are equal, it abstains.
    """

    c_low: Floats
    c_high: Floats
    budget: int
    kind: Literal["correct"] = "correct"

    def certified_up_to(self, complexity: float) -> Bools:
        """Where the label is right if the truth is at most this complex, and the rows allow that."""
        return (self.c_low <= complexity) & (complexity < self.c_high)

    def _bounds(self) -> dict[str, Array]:
        return {"c_low": self.c_low, "c_high": self.c_high}
