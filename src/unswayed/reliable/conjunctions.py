"""Conjunctions of bits and their negations, all counted at once."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from unswayed.arrays import Array, Floats, Ints, Rows
from unswayed.errors import InputError, require_count
from unswayed.reliable.oracle import IMPOSSIBLE, Mistakes
from unswayed.tables.rows import indexable, take_rows
from unswayed.tables.schema import Schema
from unswayed.tables.table import read_table
from unswayed.tables.targets import exact_key, match_truth, read_labels
from unswayed.threats import Threat

MAX_BITS = 15
_FREE = 2


@dataclass(frozen=True)
class Conjunctions:
    """`positive` where some features are 1 and some others 0, and `negative` elsewhere. Exact.

    Features go by position. A cell that is neither 0 nor 1 meets no demand. A hypothesis's place
    is its demands in base 3, with 2 for none; the last is never positive.
    """

    n_features: int
    positive: Any = 1
    negative: Any = 0

    def __post_init__(self) -> None:
        require_count("n_features", self.n_features, 1, MAX_BITS)
        if exact_key(self.positive) == exact_key(self.negative):
            raise InputError("positive and negative must be different labels.")

    def __str__(self) -> str:
        return f"a conjunction of up to {self.n_features} bits"

    def __len__(self) -> int:
        return int(3**self.n_features + 1)

    @property
    def labels(self) -> Array:
        codes, labels = read_labels([self.negative, self.positive], Threat())
        return np.asarray(labels.values[codes])

    def describe(self, place: int) -> str:
        if place == len(self) - 1:
            return "never"
        terms = [
            f"{'not ' * (d == 0)}x{f}"
            for f, d in enumerate(self._demands(place).tolist())
            if d != _FREE
        ]
        return " and ".join(terms) or "always"

    def apply(self, place: int, X: Rows) -> Array:
        digits, demands = self.digits(X), self._demands(min(place, len(self) - 2))
        met = ((digits == demands) | (demands == _FREE)).all(axis=1) & (place < len(self) - 1)
        return np.asarray(self.labels[met.astype(int)])

    def mistakes_on(self, X: Rows, label: Any) -> Ints:
        digits, shape = self.digits(X), (3,) * self.n_features
        meeting = np.bincount(np.ravel_multi_index(tuple(digits.T), shape), minlength=len(self))
        for axis in range(self.n_features):
            by_demand = np.moveaxis(meeting[:-1].reshape(shape), axis, 0)
            by_demand[_FREE] += by_demand[0] + by_demand[1]
        if exact_key(label) == exact_key(self.negative):
            return meeting
        return len(digits) - meeting * (exact_key(label) == exact_key(self.positive))

    def prepare(self, X: Rows, y: Array) -> "_Tables":
        codes = match_truth(y, self.labels, exact_key)[0]
        counts = np.full(len(self), np.count_nonzero(codes > 1))
        for code, label in enumerate((self.negative, self.positive)):
            if len(rows := np.flatnonzero(codes == code)):
                counts += self.mistakes_on(take_rows(X, rows), label)
        return _Tables(self, counts)

    def digits(self, X: Rows) -> Ints:
        numbers: Floats = read_table(indexable(X), Schema()).numbers
        if numbers.shape[1] != self.n_features:
            raise InputError(f"X has {numbers.shape[1]} features, not {self.n_features}.")
        return np.where((numbers == 0) | (numbers == 1), numbers, _FREE).astype(np.int64)

    def _demands(self, place: int) -> Ints:
        return np.array(np.unravel_index(place, (3,) * self.n_features))


class _Tables:
    def __init__(self, hypotheses: Conjunctions, counts: Ints) -> None:
        self.hypotheses, self.never, self.least = hypotheses, counts[-1], int(counts.min())
        #: For each possible query, the fewest mistakes of a conjunction that it meets.
        self.meeting = counts[:-1].reshape((3,) * hypotheses.n_features).copy()
        #: For each feature and digit, those of one with a demand there that the digit fails.
        self.failing = np.empty((hypotheses.n_features, 3), np.int64)
        for axis in range(hypotheses.n_features):
            zero, one = (
                counts[:-1].reshape(self.meeting.shape).take(d, axis).min() for d in (0, 1)
            )
            self.failing[axis] = one, zero, min(zero, one)
            by_demand = np.moveaxis(self.meeting, axis, 0)
            by_demand[:_FREE] = np.minimum(by_demand[:_FREE], by_demand[_FREE])

    def mistakes(self, X: Rows, budget: int) -> Mistakes:
        digits = self.hypotheses.digits(X)
        failing = self.failing[np.arange(digits.shape[1]), digits].min(axis=1, initial=self.never)
        fewest = np.column_stack([failing, self.meeting[tuple(digits.T)]])
        # A query with a gap could be anything.
        gap = (digits == _FREE).any(axis=1)[:, None]
        return Mistakes(self.hypotheses.labels, fewest * ~gap, np.where(gap, IMPOSSIBLE, fewest))

    def fewest(self, budget: int) -> tuple[int, int]:
        return self.least, self.least
