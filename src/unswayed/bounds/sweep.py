"""Covering programs by dynamic programming, for layouts of narrow spread."""

import numpy as np

from unswayed.arrays import Array, Ints
from unswayed.compute import kernel

_UNREACHED = 2**29


def sweep_size(costs: Ints, offsets: Ints, need: int) -> tuple[float, float]:
    """The number of states, and about how many steps one `sweep` takes."""
    base = float(costs.max()) + 1
    n_states = base ** min(int(offsets.max()), 99)
    return n_states, n_states * base * len(costs) * (need + 30)


@kernel
def sweep(gains: Array, costs: Ints, offsets: Ints, need: int, ends: int) -> int:
    """The fewest changes, going once round the ring of buckets.

    A state is the changes in the last few buckets, as digits with the newest lowest. `ends` fixes
    the state in which the ring closes, and the least over all of those is the exact optimum.

    With `ends` of -1 the ring is cut open instead: a bucket that feeds models on both sides of the
    cut becomes two, each priced by its share of those models. A real attack sets both alike and
    pays the full price, so the result is a lower bound.
    """
    base, span = costs.max() + 1, offsets.max()
    n_states = base**span
    cover = np.zeros(n_states * base, np.int64)
    for digits in range(len(cover)):
        for offset in offsets:
            cover[digits] += digits // base**offset % base
    # The least price, in shares of a change, of each state and each gain or more.
    least = np.full((n_states, need + 1), _UNREACHED, np.int32)
    least[max(ends, 0), 0] = 0
    for bucket in range(-span * (ends < 0), len(gains)):
        served = 0
        for offset in offsets:
            served += ends >= 0 or 0 <= bucket + offset < len(gains)
        before, least = least, np.full((n_states, need + 1), _UNREACHED, np.int32)
        for digits in range(len(cover)):
            old, new = before[digits // base], least[digits % n_states]
            price = np.int32(digits % base * served)
            gain = min(gains[bucket], need) if bucket >= 0 and cover[digits] >= costs[bucket] else 0
            for total in range(gain):
                new[total] = min(new[total], old[0] + price)
            moved = new[gain:]
            for total in range(len(moved)):
                moved[total] = min(moved[total], np.int32(old[total] + price))
    total = least[:, need].min() if ends < 0 else least[ends, need]
    return int((total + len(offsets) - 1) // len(offsets))
