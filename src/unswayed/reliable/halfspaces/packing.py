"""Bounds on a halfspace's mistakes in any dimension.

Lower: no halfspace gets all of a conflict right, so k conflicts that share no row force k
mistakes. A vector that the halfspace is taken to get right, such as the query with the rival
label, may be in all of them. Every conflict is confirmed exactly, or with a proven error bound.
Upper: the mistakes, counted exactly, of a halfspace that was found.
"""

from fractions import Fraction

import numpy as np

from unswayed.arrays import Bools, Floats, Ints
from unswayed.reliable.halfspaces.exact import (
    Weights,
    conflict_among,
    lifted,
    signs,
    surely_conflict,
)
from unswayed.reliable.halfspaces.guess import Whitening, few_mistakes
from unswayed.reliable.halfspaces.sweep import NOBODY, sweep

_ATTEMPTS = 6
_FEW_DIMENSIONS = 12


class Packing:
    """Rows are known by their place in `order`, which runs from the best halfspace's far side.

    Attributes:
        weights: The best halfspace found, with `n_wrong` mistakes.
    """

    def __init__(self, points: Floats, codes: Ints) -> None:
        self.whiten, vectors = Whitening(points), lifted(points, codes)
        rows = self.whiten(vectors)
        # In an order of their own, so that shuffling the table changes nothing.
        canonical = np.lexsort(vectors.T)
        self._guess = few_mistakes(rows[canonical])
        margins = rows @ self._guess
        self.order = canonical[np.argsort(-margins[canonical], kind="stable")]
        self.vectors, self.rows = vectors[self.order], rows[self.order]
        self._depths = -margins[self.order]
        self.suspects = self._depths >= 0
        zeros = (Fraction(0),) * points.shape[1]
        candidates = [self.whiten.undo(self._guess), (*zeros, Fraction(1)), (*zeros, Fraction(-1))]
        self.weights = min(candidates, key=lambda weights: self.wrong(weights).sum())
        self.n_wrong = int(self.wrong(self.weights).sum())
        self._conflicts: dict[int, tuple[list[Ints], Bools]] = {}

    def wrong(self, weights: Weights) -> Bools:
        return signs(self.vectors, weights) <= 0

    def conflicts(self, budget: int) -> tuple[list[Ints], Bools]:
        """Conflicts among the rows alone, until they pass the budget, and the rows in none."""
        need = min(budget + 1, self.n_wrong)
        if need not in self._conflicts:
            sets: list[Ints] = []
            free = ~self.suspects
            # One suspect a set, as two together would count for one.
            for suspect in np.flatnonzero(self.suspects)[::-1]:
                if len(sets) >= need or self._hopeless(suspect, len(sets)):
                    break
                found = self.pack(self.vectors[suspect][None], free, 1)[0]
                sets += [np.append(rows, suspect) for rows in found]
            free[:] = True
            for rows in sets:
                free[rows] = False
            sets += self.pack(self.vectors[:0], free, need - len(sets))[0]
            self._conflicts[need] = sets, free
        return self._conflicts[need]

    def pack(self, fixed: Floats, free: Bools, need: int) -> tuple[list[Ints], Floats]:
        """Up to `need` confirmed conflicts, whose rows stop being free, and the last halfspace tried.

        A set with no rows means that the fixed vectors conflict by themselves.
        """
        near, weights = self.whiten(fixed), self._guess
        sets: list[Ints] = []
        start = np.searchsorted(self._depths, (near @ self._guess).min(initial=0)) * bool(
            len(fixed)
        )
        for _ in range(_ATTEMPTS if need > 0 else 0):
            found, weights = sweep(self.rows, free, near, start, need - len(sets), False)
            # Integers are slow in many dimensions, and not worth it for a count that falls short.
            short = len(fixed) == 1 and len(sets) + len(found) < need
            if short and fixed.shape[1] > _FEW_DIMENSIONS:
                free[found[(found[:, -1] == NOBODY)[:, None] & (found >= 0)]] = True
                found = found[found[:, -1] != NOBODY]
            confirmed = self._confirm(found, fixed, free)
            sets += confirmed
            if len(confirmed) == len(found):
                break
        return sets, weights

    def cheapest(self, fixed: Floats, budget: int) -> Weights | None:
        """A halfspace that gets the fixed vectors right, and as many rows as it can."""
        free, enough = np.ones(len(self.rows), bool), min(2 * budget + 8, len(self.rows) + 1)
        found = sweep(self.rows, free, self.whiten(fixed), 0, enough, True)[1]
        weights = self.whiten.undo(found)
        return weights if (signs(fixed, weights) > 0).all() else None

    def _hopeless(self, suspect: int, n_sets: int) -> bool:
        """Whether so many suspects were in no conflict that the rest are not worth trying."""
        return bool(len(self.rows) - suspect - n_sets > 20 + n_sets // 10)

    def _confirm(self, found: Ints, fixed: Floats, free: Bools) -> list[Ints]:
        vectors = self.vectors[np.maximum(found, 0)]
        is_fixed = (found < 0) & (found != NOBODY)
        vectors[is_fixed] = fixed[-1 - found[is_fixed]]
        sure = (found[:, -1] != NOBODY) & surely_conflict(vectors)
        sets = []
        for members, own, is_sure in zip(found, vectors, sure, strict=True):
            rows = members[members >= 0]
            if not is_sure:
                exact = members[conflict_among(own[members != NOBODY])]
                # Of a set that fails, one row stays out, so that it is not found again.
                free[np.sort(rows)[:-1]] = True
                if not len(exact):
                    continue
                rows = exact[exact >= 0]
                free[rows] = False
            sets.append(rows)
        return sets
