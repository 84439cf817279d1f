"""Regression by the lower median, reduced to a vote on two labels (Hammoudeh and Lowd 2023).

Votes are floats here, and NaN is an abstention.
"""

from collections.abc import Callable

import numpy as np

from unswayed.arrays import Floats, Ints
from unswayed.bounds.plurality import ABSTAIN

#: A classifier's bound on the closed labels 0 and 1: votes to (winners, radii).
TwoLabelBound = Callable[[Ints], tuple[Ints, Ints]]


def median_range(votes: Floats, shifts: Ints) -> Floats:
    """For each query and shift, the vote that many places above the lower median.

    Past the ends it is infinite, and at shift 0 it is NaN if nothing voted. If r voters change,
    the median stays between shifts -r and r: those r can neither outnumber the votes at or below
    the upper one, nor those at or above the lower one. Moving the r outermost votes reaches either.
    """
    ordered = np.sort(votes, axis=1)
    cast = np.count_nonzero(~np.isnan(ordered), axis=1, keepdims=True)
    places = (cast - 1) // 2 + shifts
    found = np.take_along_axis(ordered, np.clip(places, 0, votes.shape[1] - 1), axis=1)
    past_the_end = ((places < 0) | (places >= cast)) & (shifts != 0)
    return np.where(past_the_end, np.copysign(np.inf, shifts), found)


def radius_within(votes: Floats, low: Floats, high: Floats, bound: TwoLabelBound) -> Ints:
    """How many changes keep the lower median from `low` to `high`; -1 if it is outside now.

    The lower median is at most a limit exactly when the votes at or below it are at least as many
    as those above: a plurality in which "below" wins ties. So each limit is one call to the
    classifier's bound, and the radius is exact whenever that bound is.
    """
    radii = []
    for above, inside in (votes > high[:, None], 0), (votes >= low[:, None], 1):
        winners, radius = bound(np.where(np.isnan(votes), ABSTAIN, above).astype(np.int32))
        radii.append(np.where(winners == inside, radius, -1))
    under_high, over_low = radii
    # An absent limit cannot be crossed, and so must not bind.
    under_high = np.where(np.isposinf(high), np.maximum(under_high, over_low), under_high)
    over_low = np.where(np.isneginf(low), np.maximum(under_high, over_low), over_low)
    return np.asarray(np.minimum(under_high, over_low))
