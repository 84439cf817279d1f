"""What an attacker may do: to the training table, and to a query."""

from dataclasses import dataclass
from numbers import Real
from typing import TYPE_CHECKING, Literal

from unswayed.errors import InputError, require_choice

if TYPE_CHECKING:
    from unswayed.arrays import Floats

_ONE_CHANGE = {
    "add_remove": "added or removed",
    "rewrite": "added, removed or rewritten",
    "relabel": "given another target",
    "remove": "removed",
}
THREATS = tuple(_ONE_CHANGE)


@dataclass(frozen=True)
class Threat:
    """The attacker's powers. A contributor may do anything to their own rows, whatever `name`."""

    name: str = "add_remove"
    by_contributor: bool = False

    def __post_init__(self) -> None:
        require_choice("threat", self.name, THREATS)

    @property
    def unit(self) -> Literal["rows", "contributors"]:
        """What a radius or a budget counts."""
        return "contributors" if self.by_contributor else "rows"

    @property
    def change(self) -> str:
        """One change in words, to follow the unit."""
        if self.by_contributor:
            return "(old or new) doing anything to their own rows"
        return _ONE_CHANGE[self.name]

    @property
    def partitions_touched(self) -> int:
        """How many disjoint partitions one change can reach."""
        return 2 if self.name == "rewrite" and not self.by_contributor else 1

    @property
    def only_removes(self) -> bool:
        """Whether the attacker can write nothing, and so bring in no new label."""
        return self.name == "remove" and not self.by_contributor

    @property
    def trusts_features(self) -> bool:
        """Whether every row's features are out of the attacker's reach."""
        return self.name == "relabel" and not self.by_contributor

    @property
    def replaces(self) -> bool:
        """Whether one change can both take a value away and put another in its place."""
        return self.by_contributor or self.name in ("rewrite", "relabel")


NORMS = ("l1", "l2", "linf")


@dataclass(frozen=True)
class Trigger:
    """Any change to a query of at most this size, in the query's own units."""

    size: float
    norm: str = "l2"

    def __post_init__(self) -> None:
        require_choice("norm", self.norm, NORMS)
        if not (isinstance(self.size, Real) and 0 <= self.size < float("inf")):
            raise InputError(f"a trigger's size must be a number from 0 up, not {self.size!r}.")

    def __str__(self) -> str:
        return f"any change to the query of {self.norm} size at most {self.size:g}"

    def sway(self, weights: "Floats") -> "Floats":
        """The most that it can change the product with each row of weights."""
        sizes = abs(weights)
        dual: Floats = sizes.max(axis=-1, initial=0)
        if self.norm != "l1":
            dual = (
                sizes.sum(axis=-1) if self.norm == "linf" else (sizes * sizes).sum(axis=-1) ** 0.5
            )
        return dual * self.size
