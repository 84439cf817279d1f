"""What the stable regressors share: reading numbers, and wrapping ranges and radii."""

from typing import Any

import numpy as np
from sklearn.base import RegressorMixin

from unswayed.arrays import Array, Bools, Floats, Hashes, Ints, Rows
from unswayed.errors import InputError, require_count
from unswayed.results import Certificate, Interval
from unswayed.stable.base import StableEstimator
from unswayed.tables.rows import count_rows, unmasked
from unswayed.tables.schema import Schema
from unswayed.tables.targets import read_values


class StableRegressor(RegressorMixin, StableEstimator):
    """Subclasses give the prediction and its bounds in `bracket`, and radii in `withstand`."""

    def predict(self, X: Rows) -> Floats:
        """The lower median of the votes."""
        return self.interval(X, 0).prediction

    def interval(self, X: Rows, budget: int) -> Interval:
        """The range that each prediction keeps to under any `budget` changes."""
        return self.intervals(X, [budget])[0]

    def intervals(self, X: Rows, budgets: list[int]) -> list[Interval]:
        """`interval` at several budgets, for the cost of one."""
        counts = np.array([require_count("budget", one, 0, 2**31) for one in budgets], np.int64)
        medians, lows, highs = self.bracket(self.read_rows(X), counts)
        prediction, abstained = self._guess(medians)
        shared = {"prediction": prediction, "abstained": abstained, **self._statement(X)}
        # With no change at all, even a guess is what it is.
        guessed = abstained[:, None] & (counts == 0)
        lows, highs = (np.where(guessed, prediction[:, None], ends) for ends in (lows, highs))
        return [
            Interval(low=low, high=high, budget=int(budget), **shared)
            for budget, low, high in zip(counts, lows.T, highs.T, strict=True)
        ]

    def certify(self, X: Rows, low: Any = None, high: Any = None) -> Certificate:
        """How many changes keep each prediction from `low` to `high`; -1 if it is outside now.

        Each limit is a number, one number a query, or None for no limit on that side.
        """
        rows = self.read_rows(X)
        lows, highs = limits_for(low, high, count_rows(rows))
        medians, radii = self.withstand(rows, lows, highs)
        prediction, abstained = self._guess(medians)
        radii = np.where(abstained, 0, radii)
        radii = np.where((lows <= prediction) & (prediction <= highs), radii, -1)
        return Certificate(
            prediction=prediction, radius=radii, abstained=abstained, **self._statement(X)
        )

    def bracket(self, X: Rows, budgets: Ints) -> tuple[Floats, Floats, Floats]:
        """Medians (NaN where nothing votes), and their lows and highs, queries by budgets."""
        raise NotImplementedError

    def withstand(self, X: Rows, low: Floats, high: Floats) -> tuple[Floats, Ints]:
        """Medians, and their radii for staying within the limits."""
        raise NotImplementedError

    def _read_targets(self, y: Any, contributors: Hashes | None) -> Array:
        values = read_values(y, self.cell_schema())
        known = np.sort(values[~np.isnan(values)])
        self.typical_ = known[(len(known) - 1) // 2] if len(known) else np.nan
        return values

    def cell_schema(self) -> Schema:
        return Schema()

    def _guess(self, medians: Floats) -> tuple[Floats, Bools]:
        abstained = np.isnan(medians)
        return np.where(abstained, self.typical_, medians), abstained


def limits_for(low: Any, high: Any, n_queries: int) -> tuple[Floats, Floats]:
    """A low and a high limit for each query, from numbers, arrays or None."""
    if low is None and high is None:
        raise InputError("give low, high or both; for the range at a budget, use interval.")
    limits = []
    for limit, absent in (low, -np.inf), (high, np.inf):
        given = np.asarray(absent if limit is None else unmasked(limit), dtype=np.float64)
        if given.shape not in ((), (n_queries,)) or np.isnan(given).any():
            raise InputError("a limit must be a number, or one number for each query.")
        limits.append(np.broadcast_to(given, n_queries))
    if (limits[0] > limits[1]).any():
        raise InputError("low must not be above high.")
    return limits[0], limits[1]
