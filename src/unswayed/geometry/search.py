"""The nearest rows in order, and the rows within a distance. Ties go to the earlier row."""

from dataclasses import dataclass

import numpy as np

from unswayed.arrays import Array, Bools, Floats, Ints, Matrix
from unswayed.compute import blocks, kernel
from unswayed.geometry.space import Estimate, Space

_KEYS_IN_A_BLOCK = 2**25
_KEYS_IN_CACHE = 2**19
_PAST_THE_END = np.uint64(2**64 - 1)


def queries_in_a_block(space: Space) -> int:
    return int(np.clip(_KEYS_IN_A_BLOCK // (len(space) * (1 + space.sparse)), 8, 1024))


def cached_blocks(n_queries: int, space: Space) -> list[slice]:
    """Groups of a block's queries whose keys fit in the processor's cache together."""
    return blocks(n_queries, _KEYS_IN_CACHE // len(space))


@dataclass
class Rankings:
    """For some queries, all rows that could be among the `length` nearest, in estimated order.

    An entry is a complex number, so that NumPy sorts by key and then by row: its real part is the
    key, and its imaginary part is twice the row, plus one once the key is exact.
    """

    space: Space
    X: Matrix
    queries: Ints
    length: int
    entries: Array
    sizes: Ints
    errors: Floats

    @classmethod
    def of(
        cls, space: Space, X: Matrix, estimate: Estimate, queries: Ints, length: int
    ) -> "Rankings":
        length = min(length, len(space))
        keys = estimate.keys[queries]
        last = np.partition(keys, length - 1, axis=1)[:, length - 1].astype(np.float64)
        errors = Estimate(keys, estimate.floor[queries], estimate.slope[queries]).error_up_to(last)
        with np.errstate(over="ignore"):
            limits = np.nextafter((last + 2 * errors).astype(np.float32), np.float32(np.inf))
        near = np.flatnonzero(keys <= limits[:, None])
        starts = np.searchsorted(near, np.arange(len(keys) + 1) * len(space))
        packed, sizes = _pack(keys.view(np.uint32), near, starts), np.diff(starts)
        packed.sort(axis=1)
        return cls(space, X, queries, length, _unpack(packed, sizes), sizes, errors)

    @property
    def whole(self) -> bool:
        return self.length == len(self.space)

    @property
    def rows(self) -> Ints:
        return self.entries.imag[:, : self.length].astype(np.int64) >> 1

    def settle(self, marked: Bools) -> None:
        """Replace the marked entries' keys by exact ones, and restore the order."""
        rankings, places = np.divmod(np.flatnonzero(marked), marked.shape[1])
        rows = self.entries.imag[rankings, places].astype(np.int64) >> 1
        self.entries.real[rankings, places] = self.space.exact(self.X, self.queries[rankings], rows)
        self.entries.imag[rankings, places] = 2 * rows + 1
        # A merge sort is quick on rankings that are nearly in order.
        self.entries.sort(axis=1, kind="stable")

    def settle_all(self) -> "Rankings":
        self.settle(np.arange(self.entries.shape[1]) < self.sizes[:, None])
        return self


@kernel
def _pack(bits: Array, near: Ints, starts: Ints) -> Array:
    """Each near key with its row, as one integer. Non-negative floats sort as their bits do."""
    packed = np.full((len(bits), np.max(starts[1:] - starts[:-1])), _PAST_THE_END)
    for line in range(len(bits)):
        for place in range(starts[line + 1] - starts[line]):
            row = np.uint64(near[starts[line] + place] - line * bits.shape[1])
            packed[line, place] = np.uint64(bits[line, row]) << np.uint64(32) | row
    return packed


@kernel
def _unpack(packed: Array, sizes: Ints) -> Array:
    entries = np.full(packed.shape, complex(np.inf, np.inf))
    for line in range(len(packed)):
        for place in range(sizes[line]):
            key = np.uint32(packed[line, place] >> np.uint64(32)).view(np.float32)
            entries[line, place] = complex(key, 2.0 * (packed[line, place] & np.uint64(2**32 - 1)))
    return entries


@kernel
def widest_doubt(keys: Floats, error: float) -> int:
    """At least as many rows as can have crossed the end of any one window, in a line of keys."""
    reach = 1
    while True:
        crowded = False
        near, far = keys[: max(len(keys) - reach, 0)], keys[reach:]
        for place in range(len(near)):
            crowded |= far[place] <= near[place] + 2 * error
        if not crowded:
            return reach - 1
        reach = reach * 3 // 2 + 1


@kernel
def doubt_at(entries: Array, error: float, window: int) -> tuple[int, int, int]:
    """How many rows of a window may be wrong, and the span of entries that could be at fault.

    A row can be on the wrong side only if it is within two errors of the other side. Two rows
    whose keys are both exact are in the right order already.
    """
    if window == 0 or window >= len(entries):
        return 0, 0, 0
    first = end = window
    inexact = 0
    while first > 0 and entries[first - 1].real + 2 * error >= entries[window].real:
        first -= 1
        inexact += 1 - (int(entries[first].imag) & 1)
    while end < len(entries) and entries[end].real <= entries[window - 1].real + 2 * error:
        inexact += 1 - (int(entries[end].imag) & 1)
        end += 1
    return min(inexact, window - first, end - window), first, end


def within(space: Space, X: Matrix, estimate: Estimate, queries: slice, distance: float) -> Bools:
    """Some of a block's queries by all rows: whether the row is within the distance."""
    limit, keys = space.key_of(distance), estimate.keys[queries]
    with np.errstate(all="ignore"):
        errors = estimate.error_up_to(limit)[queries]
        inside, doubtful = _sides(keys, limit - errors, limit + errors)
    rankings, rows = np.divmod(np.flatnonzero(doubtful), len(space))
    inside[rankings, rows] = space.exact(X, rankings + queries.start, rows) <= limit
    return inside


@kernel
def _sides(keys: Array, lows: Floats, highs: Floats) -> tuple[Bools, Bools]:
    inside, doubtful = np.empty(keys.shape, np.bool_), np.empty(keys.shape, np.bool_)
    for line in range(len(keys)):
        for row in range(keys.shape[1]):
            inside[line, row] = keys[line, row] < lows[line]
            doubtful[line, row] = not (
                keys[line, row] < lows[line] or keys[line, row] > highs[line]
            )
    return inside, doubtful
