"""The outcome of an attack on one prediction."""

from dataclasses import dataclass
from typing import Any, Literal

from unswayed.arrays import Ints
from unswayed.attacks.moves import Dataset


@dataclass(frozen=True, eq=False)
class Attack:
    """Changes that were seen, by refitting, to break one prediction; or none, if none were found.

    Finding none proves nothing beyond `radius`.

    Attributes:
        radius: The certificate: no attack of this many changes exists.
        changes: How many changes this attack makes, or None.
        tried: The most changes that an attack was allowed.
        added: Rows to add, as `X`, `y` and `groups`; None if there are none.
        removed: Places in X of the rows to remove.
        relabelled: Places in X, and the new target of each.
        poisoned: The whole training table after the attack, as `X`, `y` and `groups`.
    """

    prediction: Any
    radius: int
    changes: int | None
    tried: int
    poisoned_prediction: Any
    added: Dataset | None
    removed: Ints
    relabelled: dict[int, Any]
    poisoned: Dataset | None
    threat: str
    unit: str
    kind: Literal["observed"] = "observed"

    @property
    def found(self) -> bool:
        return self.changes is not None

    def __str__(self) -> str:
        safe = (
            f"Safe up to {self.radius:,} {self.unit[: -1 if self.radius == 1 else None]} (proven)"
        )
        if self.tried <= self.radius:
            return f"{safe}, so an attack needs more than the {self.tried:,} allowed."
        if self.changes is None:
            return (
                f"{safe}; no attack of up to {self.tried:,} was found, which proves nothing more."
            )
        turn = " to ".join(
            f"{p:.6g}" if isinstance(p, float) else repr(p)
            for p in (self.prediction, self.poisoned_prediction)
        )
        return f"{safe}, broken at {self.changes:,} (observed): the prediction goes from {turn}."
