"""Certified accuracy and its relatives, from results and the truth."""

import math
from dataclasses import dataclass

import numpy as np

from unswayed.arrays import Array, Bools, Floats, Ints
from unswayed.errors import InputError
from unswayed.results import Interval

#: A class that should have this many of the queries has none by chance one time in twenty.
_ENOUGH_TO_EXPECT = 3
_ENOUGH_FOR_TWO_CLASSES = 20


@dataclass(frozen=True)
class Tolerance:
    """How far a number may be from another and still count: an amount, or a share of the other."""

    amount: float
    relative: bool = False

    @classmethod
    def parse(cls, text: str) -> "Tolerance":
        """From "15%" or "3"."""
        relative = text.strip().endswith("%")
        try:
            amount = float(text.strip().removesuffix("%"))
        except ValueError:
            amount = math.nan
        if not 0 <= amount < math.inf:
            raise InputError(f"a tolerance is an amount like 3 or a share like 15%, not {text!r}.")
        return cls(amount / 100 if relative else amount, relative)

    def __str__(self) -> str:
        return f"{self.amount * 100:g}%" if self.relative else f"{self.amount:g}"

    def around(self, centre: Floats) -> tuple[Floats, Floats]:
        slack = self.amount * np.abs(centre) if self.relative else self.amount
        return centre - slack, centre + slack

    def needed(self, result: Interval) -> Floats:
        """The least amount, in this one's terms, at which each prediction would be steady."""
        reach = np.maximum(result.high - result.prediction, result.prediction - result.low)
        with np.errstate(all="ignore"):
            return np.where(
                reach > 0, reach / (np.abs(result.prediction) if self.relative else 1), 0
            )

    def holds(self, low: Floats, high: Floats, centre: Floats) -> Bools:
        """Whether all of each range is within the tolerance of its centre."""
        floor, ceiling = self.around(centre)
        return (floor <= low) & (high <= ceiling)


def steady(result: Interval, tolerance: Tolerance | None) -> Bools:
    """Which predictions can move by at most the tolerance or, without one, stay bounded."""
    if tolerance is None:
        return np.asarray(np.isfinite(result.low) & np.isfinite(result.high))
    return tolerance.holds(result.low, result.high, result.prediction)


def share(hits: Bools) -> float | None:
    return float(hits.mean()) if len(hits) else None


def balanced_share(hits: Bools, classes: Ints) -> float:
    """The mean, over the classes that occur, of each one's share of hits."""
    sizes = np.bincount(classes)
    return float((np.bincount(classes, hits)[sizes > 0] / sizes[sizes > 0]).mean())


def median_radius(radius: Ints, right: Bools, counts: Ints | None = None) -> float:
    """The median radius, with a wrong prediction counted as -1. Each stands for `counts` queries."""
    radii = np.where(right, radius, -1)
    order = np.argsort(radii)
    up_to = np.cumsum(np.ones_like(order) if counts is None else counts[order])
    middle = np.searchsorted(up_to, [(up_to[-1] - 1) // 2, up_to[-1] // 2], side="right")
    return float(radii[order[middle]].mean())


def certified_by_class(certified: Array, predicted: Array, due: Array) -> Floats:
    """Each class's certified predictions, over its predictions or those `due` to it if more.

    Without `due`, a model that never names a rare class would lose nothing by it. NaN for a class
    that has neither.
    """
    sizes = np.maximum(predicted, due)
    return np.where(sizes > 0, certified / np.maximum(sizes, 1), np.nan)


def expected_classes(training_counts: Ints, predicted: Array) -> Bools:
    """For queries with no labels: the classes that should be predicted at least once."""
    n_queries = predicted.sum()
    expected = training_counts * n_queries >= _ENOUGH_TO_EXPECT * training_counts.sum()
    if np.count_nonzero(predicted) == 1 and n_queries >= _ENOUGH_FOR_TWO_CLASSES:
        expected[np.where(predicted > 0, -1, training_counts).argmax()] = True
    return np.asarray(expected & (training_counts > 0))
