"""The rows that an attacker can submit, in the learner's units."""

from typing import NamedTuple

import numpy as np

from unswayed.arrays import Floats, Ints
from unswayed.compute import kernel

NUMBERS, CATEGORY, WORDS = range(3)


class Region(NamedTuple):
    """A box, cut into blocks of features.

    In a CATEGORY block one feature is 1 and the rest are 0. In a WORDS block the counts, times
    their `lengths`, add up to at most 1. The functions below take the convex hull of all this.

    Attributes:
        steps: The spacing of a feature's values, counted from `low`; 0 if it is continuous.
        starts: Where each block begins, and the last ends.
    """

    low: Floats
    high: Floats
    steps: Floats
    lengths: Floats
    starts: Ints
    kinds: Ints

    def spans(self, weights: Floats) -> Floats:
        """Each feature's part in the largest product with the weights less the smallest."""
        return weights * (extreme(self, weights) - extreme(self, -weights))

    def least_margin(self, model: Floats) -> float:
        """The smallest margin of any row with either label. The model ends with its intercept."""
        weights, intercept = model[:-1], model[-1]
        lowest, highest = (extreme(self, sign * weights) @ weights for sign in (-1.0, 1.0))
        return float(min(lowest + intercept, -highest - intercept))

    def realise(self, point: Floats, count: int) -> Floats:
        """Valid rows whose mean is near the point, each rounded at a different place."""
        golden = np.arange(len(point)) * (np.sqrt(5) - 1) / 2
        offsets = (((np.arange(count) + 0.5) / count)[:, None] + golden * (count > 1)) % 1
        spacing = np.where(self.steps > 0, self.steps, 1.0)
        whole = self.low + np.floor((point - self.low) / spacing + offsets) * spacing
        rows = np.clip(np.where(self.steps > 0, whole, point), self.low, self.high)
        for start, stop, kind in zip(self.starts, self.starts[1:], self.kinds, strict=False):
            block = rows[:, start:stop]
            if kind == CATEGORY:
                chosen = np.searchsorted(np.cumsum(point[start:stop])[:-1], offsets[:, start])
                block[:] = chosen[:, None] == np.arange(stop - start)
            elif kind == WORDS:
                order = np.argsort(-point[start:stop], kind="stable")
                used = np.cumsum(block[:, order] * self.lengths[start:stop][order], axis=1)
                block[:, order] *= used <= 1
        return np.asarray(rows)


@kernel
def extreme(region: Region, direction: Floats) -> Floats:
    """The point with the largest product with the direction."""
    point = np.where(direction > 0, region.high, region.low)
    for block, kind in enumerate(region.kinds):
        span = slice(region.starts[block], region.starts[block + 1])
        own, lengths = point[span], region.lengths[span]
        if kind == CATEGORY:
            own[:] = 0.0
            own[np.argmax(direction[span])] = 1.0
        elif kind == WORDS and (own * lengths).sum() > 1:
            room, wanted = 1.0, np.flatnonzero(own)
            for word in wanted[np.argsort(-direction[span][wanted] / lengths[wanted])]:
                own[word] = min(own[word], max(room, 0.0) / lengths[word])
                room -= own[word] * lengths[word]
    return point


@kernel
def nearest(region: Region, point: Floats) -> Floats:
    """The nearest point of the region."""
    found = np.minimum(np.maximum(point, region.low), region.high)
    for block, kind in enumerate(region.kinds):
        span = slice(region.starts[block], region.starts[block + 1])
        if kind == CATEGORY:
            ranked = np.sort(point[span])[::-1]
            level = ((np.cumsum(ranked) - 1) / np.arange(1, len(ranked) + 1)).max()
            found[span] = np.maximum(point[span] - level, 0.0)
        elif kind == WORDS and (found[span] * region.lengths[span]).sum() > 1:
            _shorten(found[span], point[span], region.high[span], region.lengths[span])
    return found


@kernel
def _shorten(out: Floats, counts: Floats, most: Floats, lengths: Floats) -> None:
    """Bisect on the price of a character."""
    low, high = 0.0, (counts / lengths).max()
    for _ in range(40):
        price, used = (low + high) / 2, 0.0
        for word in range(len(out)):
            used += min(max(counts[word] - price * lengths[word], 0.0), most[word]) * lengths[word]
        low, high = (price, high) if used > 1 else (low, price)
    out[:] = np.minimum(np.maximum(counts - high * lengths, 0.0), most)


@kernel
def nearest_within(region: Region, point: Floats, normal: Floats, limit: float) -> Floats:
    """The nearest point of the region whose product with `normal` is at most `limit`, if any is."""
    found = nearest(region, point)
    excess = (found * normal).sum() - limit
    if excess <= 0:
        return found
    low, high = 0.0, excess / max((normal * normal).sum(), 1e-300)
    for _ in range(12):
        if (nearest(region, point - high * normal) * normal).sum() <= limit:
            break
        low, high = high, 4 * high
    for _ in range(10):
        middle = (low + high) / 2
        outside = (nearest(region, point - middle * normal) * normal).sum() > limit
        low, high = (middle, high) if outside else (low, middle)
    return nearest(region, point - high * normal)


@kernel
def extreme_above(
    region: Region, direction: Floats, normal: Floats, limit: float, most_price: float
) -> Floats:
    """Like `extreme`, but paying up to `most_price` a unit for a product with `normal` below `limit`."""
    low, high = 0.0, most_price
    below, above = extreme(region, direction), extreme(region, direction + high * normal)
    if (below * normal).sum() >= limit:
        return below
    if (above * normal).sum() <= limit:
        return above
    for _ in range(12):
        price = (low + high) / 2
        point = extreme(region, direction + price * normal)
        if (point * normal).sum() < limit:
            low, below = price, point
        else:
            high, above = price, point
    share = (limit - (below * normal).sum()) / ((above - below) * normal).sum()
    return np.asarray(below + min(share, 1.0) * (above - below))
