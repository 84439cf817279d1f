"""Regression by the lower median, reduced to a vote on two labels (Hammoudeh and Lowd 2023).

The lower median is at most a limit exactly when the votes at or below the limit are at least as
many as those above it: a plurality in which "below" (0) wins ties against "above" (1). So every
regressor thresholds its votes and calls a classifier's bound, and is exact whenever that is.
Votes are floats here, and NaN is an abstention.
"""

from collections.abc import Callable
from functools import partial
from itertools import count
from typing import NamedTuple

import numpy as np

from unswayed.arrays import Floats, Ints
from unswayed.bounds.plurality import ABSTAIN

#: A classifier's bound on the closed labels 0 and 1, giving (winners, radii). It takes each
#: voter's side, each voter's cost or None, and a radius that would be enough (0 for no such limit).
TwoLabelBound = Callable[[Ints, Ints | None, int], tuple[Ints, Ints]]


class Ballots(NamedTuple):
    """Queries by voters by steps: the range of each vote after 0, 1, ... changes to the voter's rows.

    After more changes than there are steps, a voter may say anything.
    """

    lows: Floats
    highs: Floats

    @classmethod
    def of(cls, votes: Floats) -> "Ballots":
        return cls(votes[:, :, None], votes[:, :, None])


def median_range(votes: Floats, shifts: Ints) -> Floats:
    """For each query and shift, the vote that many places above the lower median.

    Past the ends it is infinite, and at shift 0 it is NaN if nothing voted. For independent voters
    this is `search_range` in closed form: r changed votes keep the median from shift -r to r.
    """
    ordered = np.sort(votes, axis=1)
    cast = np.count_nonzero(~np.isnan(ordered), axis=1, keepdims=True)
    places = (cast - 1) // 2 + shifts
    found = np.take_along_axis(ordered, np.clip(places, 0, votes.shape[1] - 1), axis=1)
    past_the_end = ((places < 0) | (places >= cast)) & (shifts != 0)
    return np.where(past_the_end, np.copysign(np.inf, shifts), found)


def lower_median(votes: Floats) -> Floats:
    return median_range(votes, np.zeros(1, np.int64))[:, 0]


def radius_within(ballots: Ballots, low: Floats, high: Floats, bound: TwoLabelBound) -> Ints:
    """How many changes keep the lower median from `low` to `high`; -1 if it may be outside now."""
    radii = np.full(len(low), np.iinfo(np.int64).max)
    unlimited = np.isneginf(low) & np.isposinf(high)
    for ends, limits, upper in (ballots.highs, high, True), (ballots.lows, low, False):
        # An absent limit cannot be crossed, and so must not bind.
        asked = np.flatnonzero((limits != (np.inf if upper else -np.inf)) | unlimited)
        if len(asked):
            radii[asked] = np.minimum(
                radii[asked], _side_radius(ends[asked], limits[asked], upper, bound, 0)
            )
    return radii


def search_range(
    ballots: Ballots, medians: Floats, budgets: Ints, bound: TwoLabelBound
) -> tuple[Floats, Floats]:
    """Queries by budgets: the tightest low and high that the bound certifies.

    Every end that is returned was itself checked by the bound.
    """
    found = []
    for ends, sign in (ballots.lows, -1), (ballots.highs, 1):
        # Outermost last, so that both sides look for the first candidate that holds.
        candidates = np.sort(sign * ends.reshape(len(ends), -1), axis=1)
        inner = np.count_nonzero(candidates < sign * medians[:, None], axis=1)
        finite = np.count_nonzero(candidates < np.inf, axis=1)
        search = partial(_first_that_holds, ends, sign, candidates, inner, finite, bound)
        found.append(sign * np.column_stack([search(int(budget)) for budget in budgets]))
    return found[0], found[1]


def _first_that_holds(
    ends: Floats,
    sign: int,
    candidates: Floats,
    first: Ints,
    end: Ints,
    bound: TwoLabelBound,
    budget: int,
) -> Floats:
    """The radius grows by about one a candidate, so most probes interpolate; every third bisects."""
    first, end, found = first.copy(), end.copy(), np.full(len(ends), np.inf)
    before, after = np.full(len(ends), -1), end - first
    for probe in count():
        if not len(asked := np.flatnonzero(first < end)):
            break
        share = (budget - before[asked] - 0.5) / np.maximum(after[asked] - before[asked], 1)
        width = end[asked] - first[asked]
        steps = (
            width // 2 if probe % 3 == 2 else np.minimum(share * width, width - 1).astype(np.int64)
        )
        places = first[asked] + steps
        limits = candidates[asked, places]
        radii = _side_radius(ends[asked], sign * limits, sign > 0, bound, budget)
        holds = radii >= budget
        good, bad = asked[holds], asked[~holds]
        found[good], end[good], after[good] = limits[holds], places[holds], radii[holds]
        first[bad], before[bad] = places[~holds] + 1, radii[~holds]
    return found


def _side_radius(
    ends: Floats, limits: Floats, upper: bool, bound: TwoLabelBound, enough: int
) -> Ints:
    inside = ends <= limits[:, None, None] if upper else ends >= limits[:, None, None]
    sides = np.where(np.isnan(ends[:, :, 0]), ABSTAIN, inside[:, :, 0] != upper).astype(np.int32)
    costs = np.maximum(inside.sum(axis=2), 1) if ends.shape[2] > 1 else None
    winners, radii = bound(sides, costs, enough)
    return np.where(winners == int(not upper), radii, -1)
