"""Branch and bound, to narrow the gap between the bounds on a halfspace's mistakes.

Each branch takes one more row to be right, or to be wrong at the cost of a mistake. Either way its
vector is fixed, and so may be in any number of conflicts. The branches cover every halfspace, so
the least bound among those that are left is a lower bound.
"""

import heapq
from itertools import count

import numpy as np

from unswayed.arrays import Floats
from unswayed.reliable.halfspaces.exact import Weights, signs
from unswayed.reliable.halfspaces.packing import Packing


def search(packing: Packing, fixed: Floats, budget: int, limit: int) -> tuple[int, Weights | None]:
    """A lower bound for halfspaces that get `fixed` right, and one within the budget if found."""
    shared, unshared = packing.conflicts(budget)
    ticket = count()
    branches: list[tuple[int, int, tuple[int, ...], tuple[int, ...]]] = [(0, 0, (), ())]
    stuck = budget + 1
    for _ in range(limit):
        if not branches:
            break
        bound, _, right, wrong = heapq.heappop(branches)
        held = np.vstack([fixed, packing.vectors[list(right)], -packing.vectors[list(wrong)]])
        free, sets = unshared.copy(), []
        for rows in shared:
            # A conflict with a row that is paid for already proves nothing more.
            if set(wrong).isdisjoint(rows.tolist()):
                sets.append(rows)
            else:
                free[rows] = True
        free[list(right + wrong)] = False
        found, last = packing.pack(held, free, budget + 1 - len(wrong) - len(sets))
        sets += found
        bound = max(bound, len(wrong) + len(sets))
        if bound > budget or not all(map(len, found)):
            continue
        weights = packing.cheapest(held, budget) or packing.whiten.undo(last)
        mistaken = packing.wrong(weights)
        if mistaken.sum() <= budget and (signs(fixed, weights) > 0).all():
            return min([bound, stuck] + [branch[0] for branch in branches]), weights
        mistaken |= packing.wrong(packing.whiten.undo(last))
        mistaken[list(right + wrong)] = False
        if not mistaken.any():
            stuck = min(stuck, bound)
            continue
        # Rows that the best halfspace gets wrong too say little, so they come last.
        rows = np.flatnonzero(mistaken)
        row = int(rows[np.lexsort((packing.rows[rows] @ last, packing.suspects[rows]))[0]])
        heapq.heappush(branches, (bound, -next(ticket), (*right, row), wrong))
        heapq.heappush(branches, (bound, -next(ticket), right, (*wrong, row)))
    return min([stuck] + [branch[0] for branch in branches]), None
