"""Exact neighbour radii from estimated distances, measuring only the rows that could matter."""

import numpy as np

from unswayed.arrays import Array, Bools, Floats, Ints, Matrix
from unswayed.bounds.neighbours import Rule, line_winner, window_cost, window_costs
from unswayed.bounds.plurality import ABSTAIN
from unswayed.compute import kernel
from unswayed.geometry.search import Rankings, doubt_at, widest_doubt
from unswayed.geometry.space import Estimate, Space


def certify_rankings(
    space: Space, labels: Ints, rule: Rule, X: Matrix, estimate: Estimate, queries: Ints
) -> tuple[Ints, Ints]:
    """The winners and radii that the exact order of all rows would give."""
    winners, radii = np.empty((2, len(queries)), np.int64)
    pending, length = np.arange(len(queries)), rule.first_length()
    while len(pending):
        rankings = Rankings.of(space, X, estimate, queries[pending], length)
        while True:
            state = (
                rankings.entries,
                rankings.sizes,
                rankings.errors,
                rankings.length,
                rankings.whole,
            )
            winners[pending], radii[pending], too_short, marked = _examine(*state, labels, rule)
            if not marked.any():
                break
            rankings.settle(marked)
        pending, length = pending[too_short], 4 * length
    return winners, radii


@kernel
def _examine(
    entries: Array, sizes: Ints, errors: Floats, length: int, whole: bool, labels: Ints, rule: Rule
) -> tuple[Ints, Ints, Bools, Bools]:
    """Certify the rankings as they stand, and mark the entries whose exact keys could alter that.

    The answer is final once no window in doubt could cost as little as the cheapest one does. A
    wrong winner would make some window cost nothing, so that is covered too.
    """
    winners, radii = np.empty(len(entries), np.int64), np.zeros(len(entries), np.int64)
    too_short, marked = np.zeros(len(entries), np.bool_), np.zeros(entries.shape, np.bool_)
    line, keys = np.empty(length, np.int32), np.empty(entries.shape[1])
    for query in range(len(entries)):
        own, error = entries[query, : sizes[query]], errors[query]
        for place in range(len(own)):
            keys[place] = own[place].real
        for place in range(length):
            line[place] = labels[int(own[place].imag) >> 1]
        winners[query], looked_at = line_winner(line, rule)
        too_short[query] = rule.by_class and not whole
        # A line's end always matters: what lies beyond is judged by what lies within.
        _mark(marked[query], own, *doubt_at(own, error, length))
        if winners[query] == ABSTAIN:
            _mark(marked[query], own, *doubt_at(own, error, looked_at))
            continue
        costs, owns, rivals, floor = window_costs(line, whole, rule, winners[query])
        least, widest = costs.min(), widest_doubt(keys[: len(own)], error)
        radii[query], too_short[query] = least - 1, floor < least
        done = 0
        for window in range(length):
            if (
                window_cost(owns[window] - widest, rivals[window] + widest, window, False, rule)
                > least
            ):
                continue
            if window < done:  # Its rows are being measured, and it will be looked at again.
                continue
            wrong, first, end = doubt_at(own, error, window)
            if (
                window_cost(owns[window] - wrong, rivals[window] + wrong, window, False, rule)
                <= least
            ):
                _mark(marked[query], own, wrong, first, end)
                done = end if wrong else done
    return winners, radii, too_short, marked


@kernel
def _mark(marked: Bools, entries: Array, wrong: int, first: int, end: int) -> None:
    # A few rows more on each side usually save another round.
    for place in range(max(first - 4, 0), min(end + 4, len(entries)) if wrong else 0):
        marked[place] = not int(entries[place].imag) & 1
