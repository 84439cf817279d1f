"""What a hypothesis class must answer: the fewest training mistakes that go with each label."""

from dataclasses import dataclass
from typing import Any, Protocol, runtime_checkable

import numpy as np

from unswayed.arrays import Array, Floats, Ints, Rows

#: More mistakes than any table has rows: no hypothesis gives this label here.
IMPOSSIBLE = 2**40


@dataclass(frozen=True)
class Mistakes:
    """Bounds on the fewest training mistakes of any hypothesis that gives a query a label.

    Attributes:
        labels: The labels that the columns stand for.
        lower: Queries by labels. It must be proven, for every certificate rests on it.
        upper: Queries by labels. The mistakes of some hypothesis that does give that label.
        others: A lower bound that holds for every label that has no column.
    """

    labels: Array
    lower: Ints
    upper: Ints
    others: Ints | int = IMPOSSIBLE

    def contest(self) -> tuple[Ints, Ints, Ints]:
        """Each query's best column, that label's upper bound, and the least lower bound of a rival."""
        rows = np.arange(len(self.lower))
        best = np.lexsort((self.lower, self.upper), axis=1)[:, 0]
        rivals = np.array(self.lower, dtype=np.int64)
        rivals[rows, best] = IMPOSSIBLE
        return best, self.upper[rows, best], np.minimum(rivals.min(axis=1), self.others)


class Oracle(Protocol):
    """A hypothesis class that has seen the training rows.

    The bounds must always hold, but need be tight only up to `budget`.
    """

    def mistakes(self, X: Rows, budget: int) -> Mistakes: ...

    def fewest(self, budget: int) -> tuple[int, int]:
        """A lower and an upper bound on the fewest mistakes of any hypothesis at all."""


@runtime_checkable
class Hypotheses(Protocol):
    """A hypothesis class. Its `str` names one member, as in "the truth is a halfspace"."""

    def prepare(self, X: Rows, y: Array) -> Oracle: ...


@runtime_checkable
class Finite(Protocol):
    """A class whose hypotheses have places from 0 up to its length."""

    def __len__(self) -> int: ...

    def apply(self, place: int, X: Rows) -> Array:
        """The labels that one hypothesis gives."""

    def mistakes_on(self, X: Rows, label: Any) -> Ints:
        """Each hypothesis's mistakes on rows that all have this label."""


@runtime_checkable
class Geometric(Protocol):
    """An oracle that knows how far a certified query can move and stay certified as it is."""

    def steps(self, X: Rows, budget: int) -> Floats:
        """Queries by features: any shorter move along that one feature, either way, is safe."""

    def distances(self, X: Rows, budget: int, norm: str) -> Floats:
        """Any shorter move in this norm is safe."""
