"""Hypotheses that cut one feature's line into a few labelled segments. All are exact."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import permutations
from typing import Any

import numpy as np

from unswayed.arrays import Array, Floats, Ints, Rows
from unswayed.errors import InputError
from unswayed.reliable.numeric import Feature, NumericOracle
from unswayed.reliable.oracle import IMPOSSIBLE
from unswayed.tables.targets import exact_key, match_labels

_MOST_LABELS = 6
Pattern = tuple[int, ...]


@dataclass(frozen=True)
class Stumps:
    """One label below a threshold on one of the `features` (default: all), and one above it."""

    features: Sequence[Feature] | None = None

    def __str__(self) -> str:
        return "a threshold on one feature"

    def prepare(self, X: Rows, y: Array) -> "Segments":
        return Segments(X, y, self.features, lambda below, above: (below, above))


@dataclass(frozen=True)
class Intervals:
    """One label inside an interval of one of the `features` (default: all), and one outside it."""

    features: Sequence[Feature] | None = None

    def __str__(self) -> str:
        return "an interval of one feature"

    def prepare(self, X: Rows, y: Array) -> "Segments":
        return Segments(X, y, self.features, lambda outside, inside: (outside, inside, outside))


@dataclass(frozen=True)
class Thresholds:
    """Thresholds on one known feature.

    `order` lists the labels from the feature's low end to its high end; there may be many, and a
    band may be empty. Without it there is one threshold, between any two labels.
    """

    feature: Feature = 0
    order: Sequence[Any] | None = None

    def __str__(self) -> str:
        return f"{'a threshold on' if self.order is None else 'bands of'} feature {self.feature!r}"

    def prepare(self, X: Rows, y: Array) -> "Segments":
        if self.order is None:
            return Stumps([self.feature]).prepare(X, y)
        if isinstance(self.order, str) or len(self.order) < 2:
            raise InputError("order must list at least two labels.")
        return Segments(X, y, [self.feature], self.order)


class Segments(NumericOracle):
    """A line has a slot for each distinct value, and one for each gap and each end.

    A hypothesis gives all of a slot one label, or cuts a gap, which a query in it cannot tell from
    giving the whole gap the query's label. So the fewest mistakes depend on the slot alone.
    """

    def __init__(
        self,
        X: Rows,
        y: Array,
        features: Sequence[Feature] | None,
        shape: Callable[[int, int], Pattern] | Sequence[Any],
    ) -> None:
        if callable(shape):
            super().__init__(X, y, features, _MOST_LABELS)
            patterns = [shape(*pair) for pair in permutations(range(self.n_labels), 2)]
        else:
            super().__init__(X, y, features, len(shape), closed=shape)
            patterns = [tuple(match_labels(shape, self.labels.tolist(), exact_key))]
        self.lines = []
        for column in self.points.T:
            values, wrong = wrong_in_slots(column, self.codes, self.n_labels)
            self.lines.append((values, _fewest_by_slot(wrong, patterns)))

    def bounds_at(self, queries: Floats, budget: int) -> tuple[Ints, Ints]:
        fewest = np.full((len(queries), self.n_labels), IMPOSSIBLE)
        for (values, table), column in zip(self.lines, queries.T, strict=True):
            np.minimum(fewest, table[slots_of(column, values)], out=fewest)
        return fewest, fewest

    def bounds_overall(self, budget: int) -> tuple[int, int]:
        fewest = min(int(table[0].min()) for _, table in self.lines)
        return fewest, fewest

    def steps_at(self, queries: Floats, codes: Ints, budget: int) -> Floats:
        steps = np.empty(queries.shape)
        for place, (values, table) in enumerate(self.lines):
            edges = np.concatenate([[-np.inf], np.repeat(values, 2), [np.inf]])
            for code in np.unique(codes):
                rivalled = np.flatnonzero(np.delete(table, code, axis=1).min(axis=1) <= budget)
                column = queries[codes == code, place]
                after = np.searchsorted(rivalled, slots_of(column, values))
                above = np.append(edges[rivalled], np.inf)[after]
                below = np.append(-np.inf, edges[rivalled + 1])[after]
                steps[codes == code, place] = np.minimum(
                    gap_between(column, above), gap_between(below, column)
                )
        return steps

    def distances(self, X: Rows, budget: int, norm: str) -> Floats:
        """Each hypothesis looks at one feature, so the nearest way out is along an axis."""
        return np.asarray(self.steps(X, budget).min(axis=1))


def gap_between(low: Floats, high: Floats) -> Floats:
    """high - low, never rounded up."""
    with np.errstate(over="ignore"):
        unbounded = np.isinf(low) | np.isinf(high)
        return np.where(unbounded, np.inf, np.nextafter(high - low, 0))


def wrong_in_slots(column: Floats, codes: Ints, n_labels: int) -> tuple[Floats, Ints]:
    """The distinct values, and for slots by labels the rows that the label would get wrong."""
    values, value_of_row = np.unique(column, return_inverse=True)
    cells = (2 * value_of_row + 1) * n_labels + codes
    right = np.bincount(cells, minlength=(2 * len(values) + 1) * n_labels).reshape(-1, n_labels)
    return values, right.sum(axis=1, keepdims=True) - right


def slots_of(column: Floats, values: Floats) -> Ints:
    return np.asarray(np.searchsorted(values, column) + np.searchsorted(values, column, "right"))


def _fewest_by_slot(wrong: Ints, patterns: Sequence[Pattern]) -> Ints:
    fewest = np.full(wrong.shape[::-1], IMPOSSIBLE)
    for pattern in patterns:
        costs = wrong.T[list(pattern)]
        through = _up_to(costs) + _up_to(costs[::-1, ::-1])[::-1, ::-1] - costs
        for label, own in zip(pattern, through, strict=True):
            np.minimum(fewest[label], own, out=fewest[label])
    return fewest.T


def _up_to(costs: Ints) -> Ints:
    """Segments by slots: the fewest mistakes up to and in a slot that lies in that segment."""
    fewest = np.cumsum(costs, axis=1)
    earlier = fewest[0].copy()
    for own in fewest[1:]:
        own[1:] += np.minimum.accumulate(np.minimum(earlier - own, 0))[:-1]
        np.minimum(earlier, own, out=earlier)
    return fewest
