"""Complexity as the number of times that the label changes along one feature."""

import numpy as np

from unswayed.arrays import Array, Floats, Ints, Rows
from unswayed.compute import kernel
from unswayed.errors import InputError
from unswayed.reliable.base import RegularisedClassifier
from unswayed.reliable.numeric import Feature, Points
from unswayed.reliable.segments import slots_of, wrong_in_slots

MAX_TABLE_CELLS = 500_000_000
_NEVER = 2**29


class AlternationsClassifier(RegularisedClassifier):
    """Correct if the true label changes fewer than c_high times along `feature`. Exact.

    >>> x = np.arange(30.0)[:, None]
    >>> result = AlternationsClassifier(budget=1).fit(x, x[:, 0] // 10 % 2).certify([[15.5]])
    >>> result.prediction.tolist(), result.c_low.tolist(), result.c_high.tolist()
    ([1.0], [2.0], [4.0])
    """

    def __init__(self, budget: int = 0, feature: Feature = 0) -> None:
        self.budget = budget
        self.feature = feature

    def _fit(self, X: Rows, codes: Ints) -> None:
        self._read = Points(X, [self.feature])
        column, codes = self._read.training[self._read.complete, 0], codes[self._read.complete]
        budget, n_labels = min(self._budget, len(codes)), len(self._labels) + 1
        if (2 * len(np.unique(column)) + 1) * (budget + 1) * n_labels > MAX_TABLE_CELLS:
            raise InputError(
                f"twice the distinct values, times the budget and the labels, passes {MAX_TABLE_CELLS:,}."
            )
        self._values, wrong = wrong_in_slots(column, codes, n_labels)
        fewest = _fewest_alternations(wrong, budget)
        self._table = np.where(fewest < _NEVER, fewest, np.inf)

    def _complexities(self, X: Rows) -> Floats:
        queries = self._read(X)
        return np.where(np.isnan(queries), 0.0, self._table[slots_of(queries[:, 0], self._values)])


@kernel
def _fewest_alternations(wrong: Ints, budget: int) -> Ints:
    """Slots by labels, joining the best prefix and suffix for each split of the mistakes."""
    n_slots, n_labels = wrong.shape
    before = np.zeros((n_slots, budget + 1, n_labels), np.int32)
    for slot in range(1, n_slots):
        before[slot] = _across(before[slot - 1], wrong[slot - 1])
    fewest, after = np.full(wrong.shape, _NEVER), np.zeros_like(before[0])
    for slot in range(n_slots - 1, -1, -1):
        for label in range(n_labels):
            spare = budget - wrong[slot, label]
            for spent in range(spare + 1):
                total = before[slot, spent, label] + after[spare - spent, label]
                fewest[slot, label] = min(fewest[slot, label], total)
        after = _across(after, wrong[slot])
    return fewest


@kernel
def _across(table: Array, wrong: Ints) -> Array:
    """Alternations by mistakes allowed and last label, one slot further on."""
    beyond = np.full_like(table, _NEVER)
    for allowed in range(len(table)):
        for label in range(len(wrong)):
            if wrong[label] <= allowed:
                beyond[allowed, label] = table[allowed - wrong[label], label]
        switching = beyond[allowed].min() + 1
        for label in range(len(wrong)):
            beyond[allowed, label] = min(beyond[allowed, label], switching)
    return beyond
