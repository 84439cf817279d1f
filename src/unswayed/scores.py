"""Certified accuracy and its relatives, from results and the truth."""

import math
from dataclasses import dataclass

import numpy as np

from unswayed.arrays import Bools, Floats, Ints
from unswayed.errors import InputError
from unswayed.results import Interval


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
