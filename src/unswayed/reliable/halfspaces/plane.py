"""Halfplanes, exactly: every line that is within a budget of mistakes is listed once.

The halfplanes that label the rows alike form a convex cell, whose corners are lines through two
rows. Some halfplane of a cell gives a query a label exactly when one of its corners has the query
strictly on that label's side. So the fewest mistakes for a label are the least cost of a line with
the query on that side, where a line costs as much as its cheapest cell. Each cell at a corner is
met by turning the line a little about one of its rows, and then sliding it off that row.
"""

from collections.abc import Iterator
from fractions import Fraction
from itertools import count, product

import numpy as np

from unswayed.arrays import Bools, Floats, Ints
from unswayed.compute import blocks, in_threads, kernel
from unswayed.reliable.halfspaces.exact import Weights
from unswayed.reliable.halfspaces.orientation import area_error, side

# Three points with no rows give every cell corners, even if all the rows are on one line.
_SPARE = np.array([[0.0, 0.0], [1.0, 0.0], [0.0, 1.0]])
_BLOCK = 256


class Lines:
    """Attributes:
    ends: Lines by (from, to): places in `points`. Label 1 is on the left.
    costs: Their mistakes, in increasing order.
    """

    def __init__(self, points: Floats, codes: Ints, budget: int, telling: Bools) -> None:
        """`telling` marks rows that most good lines get wrong. It changes only the speed."""
        distinct, place_of_row = np.unique(
            np.vstack([_in_the_plane(points), _SPARE]).view(complex), return_inverse=True
        )
        place_of_row = place_of_row.ravel()[: len(points)]
        counts = np.bincount(2 * place_of_row + codes, minlength=2 * len(distinct)).reshape(-1, 2)
        rank = np.random.default_rng(0).random(len(distinct))
        rank[place_of_row[telling]] = -1
        order = np.argsort(rank)
        self.points, counts = distinct[order].view(float).reshape(-1, 2), counts[order]
        self.budget = budget
        found = np.vstack(
            list(
                in_threads(
                    lambda pivots: _lines(self.points, counts, pivots.start, pivots.stop, budget),
                    blocks(len(order), _BLOCK),
                    "Listing lines",
                )
            )
        )
        found = found[np.argsort(found[:, 2], kind="stable")]
        found = found[np.sort(np.unique(found[:, 0] << 32 | found[:, 1], return_index=True)[1])]
        self.ends, self.costs = found[:, :2], found[:, 2].copy()

    def fewest(self, queries: Floats) -> Ints:
        """Queries by labels: the fewest mistakes, or one more than the budget."""
        lines, queries = self._within(self.budget), _in_the_plane(queries)
        parts = in_threads(
            lambda block: _fewest(lines, self.costs, queries[block], self.budget + 1),
            blocks(len(queries), 4 * _BLOCK),
            "Certifying",
        )
        return np.vstack(list(parts))

    def distances(self, queries: Floats, budget: int, duals: Floats) -> Floats:
        """To the nearest line. `duals` is what a unit move can add to each line's signed area."""
        return _nearest(self._within(budget), duals, _in_the_plane(queries))

    def normals(self, budget: int) -> Floats:
        """The sizes of the two weights of each line."""
        lines = self._within(budget)
        with np.errstate(over="ignore"):
            return np.abs(lines[:, 2:] - lines[:, :2])[:, ::-1]

    def near_the_best(self) -> Iterator[Weights]:
        """Ever closer halfplanes round the best line; sooner or later one has its cost."""
        ends = [tuple(map(Fraction, self.points[end])) for end in self.ends[0]]
        dx, dy = (stop - start for start, stop in zip(*ends, strict=True))
        for power in count(4):
            small = Fraction(1, 2**2**power)
            for (x, y), turn, slide in product(ends, (small, -small), (small**2, -(small**2))):
                across, up = turn * dx - dy, turn * dy + dx
                yield across, up, slide - across * x - up * y

    def _within(self, budget: int) -> Floats:
        return self.points[self.ends[self.costs <= budget]].reshape(-1, 4)


def _in_the_plane(points: Floats) -> Floats:
    return np.asarray(np.hstack([points, np.zeros((len(points), 2 - points.shape[1]))]) + 0.0)


@kernel
def _lines(points: Floats, counts: Ints, start: int, stop: int, budget: int) -> Ints:
    """(from, to, cost) of the lines within the budget through each of these points.

    Mistakes on some rows are a lower bound, which dismisses most points after a few of them.
    """
    found = [(0, 0, 0)][:0]
    for pivot in range(start, stop):
        size = 2 * budget + 32
        while True:
            size = len(points) if 2 * size > len(points) else size
            lines = _turn(points, counts, pivot, size, budget)
            if size == len(points) or not len(lines):
                break
            size *= 3
        found.extend(lines)
    table = np.empty((len(found), 3), np.int64)
    for place, line in enumerate(found):
        table[place] = line
    return table


@kernel
def _turn(
    points: Floats, counts: Ints, pivot: int, size: int, budget: int
) -> list[tuple[int, int, int]]:
    """Turn a line half round the pivot, counting mistakes on the first `size` points."""
    x, y = points[pivot]
    others = np.flatnonzero(np.arange(size) != pivot)
    ahead = np.empty(size, np.int64)
    wrong = total = 0
    for other in others:
        above = points[other, 1] > y or (points[other, 1] == y and points[other, 0] > x)
        ahead[other] = 1 if above else -1
        wrong += counts[other, 0 if above else 1]
        total += counts[other, 0] + counts[other, 1]
    others = _by_angle(points, ahead, x, y, others)
    at_pivot, lines, place = counts[pivot].min(), [(0, 0, 0)][:0], 0
    while place < len(others):
        first, before = others[place], wrong
        while place < len(others) and _order(points, ahead, x, y, first, others[place]) == 0:
            other = others[place]
            wrong += ahead[other] * (counts[other, 1] - counts[other, 0])
            place += 1
        tail, head = (pivot, first) if ahead[first] > 0 else (first, pivot)
        if at_pivot + min(before, wrong) <= budget:
            lines.append((tail, head, at_pivot + min(before, wrong)))
        if at_pivot + total - max(before, wrong) <= budget:
            lines.append((head, tail, at_pivot + total - max(before, wrong)))
    return lines


@kernel
def _order(points: Floats, ahead: Ints, x: float, y: float, one: int, other: int) -> int:
    """Positive if the turning line meets `one` first."""
    turn = side(x, y, points[one, 0], points[one, 1], points[other, 0], points[other, 1])
    return int(turn * ahead[one] * ahead[other])


@kernel
def _by_angle(points: Floats, ahead: Ints, x: float, y: float, items: Ints) -> Ints:
    """A merge sort, since no rounded key gives the exact order."""
    merged, width = np.empty_like(items), 1
    while width < len(items):
        for start in range(0, len(items), 2 * width):
            middle, stop = min(start + width, len(items)), min(start + 2 * width, len(items))
            left, right = start, middle
            for place in range(start, stop):
                from_left = right == stop or (
                    left < middle and _order(points, ahead, x, y, items[left], items[right]) >= 0
                )
                merged[place] = items[left if from_left else right]
                left, right = left + from_left, right + 1 - from_left
        items, merged, width = merged, items, 2 * width
    return items


@kernel
def _fewest(lines: Floats, costs: Ints, queries: Floats, beyond: int) -> Ints:
    fewest = np.full((len(queries), 2), beyond)
    for query in range(len(queries)):
        x, y, seen = queries[query, 0], queries[query, 1], 0
        for line in range(len(lines)):
            where = side(lines[line, 0], lines[line, 1], lines[line, 2], lines[line, 3], x, y)
            if where != 0 and where != seen:
                fewest[query, int(where > 0)] = costs[line]
                if seen:
                    break
                seen = where
    return fewest


@kernel
def _nearest(lines: Floats, duals: Floats, queries: Floats) -> Floats:
    nearest = np.full(len(queries), np.inf)
    for query in range(len(queries)):
        x, y = queries[query, 0], queries[query, 1]
        for line in np.flatnonzero(duals):
            ax, ay, bx, by = lines[line, 0], lines[line, 1], lines[line, 2], lines[line, 3]
            first, second = (bx - ax) * (y - ay), (by - ay) * (x - ax)
            distance = (abs(first - second) - 2 * area_error(first, second)) / duals[line]
            nearest[query] = min(nearest[query], min(distance, 1e300) if distance > 1e-300 else 0.0)
    return np.asarray(nearest * (1 - 1e-14))
