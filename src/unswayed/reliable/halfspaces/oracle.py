"""The hypothesis class of halfspaces."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from unswayed.arrays import Array, Floats, Ints, Rows
from unswayed.compute import blocks, in_threads, one_blas_thread
from unswayed.errors import InputError, require_count
from unswayed.reliable.convex import distances_from_steps, steps_by_bisection
from unswayed.reliable.halfspaces.exact import Weights, lifted, signs
from unswayed.reliable.halfspaces.packing import Packing
from unswayed.reliable.halfspaces.plane import Lines
from unswayed.reliable.halfspaces.search import search
from unswayed.reliable.numeric import Feature, NumericOracle

MAX_FEATURES = 100
#: The plane is exact up to this budget, and this many rows times the budget.
MOST_PLANE_BUDGET, MOST_PLANE_WORK = 1_000, 30_000_000
_MOST_WORK_TO_REFUTE = 2_000_000
_FEW_ROWS = 400
_DUAL_NORM: dict[str, Callable[..., Floats]] = {"l1": np.max, "l2": np.hypot.reduce, "linf": np.sum}


@dataclass(frozen=True)
class Halfspaces:
    """Linear rules between two labels: exact on one or two features, and by proven bounds on more.

    Args:
        features: The columns that the rule may use; all, unless set.
        search: Branches to try on each query that the bounds leave open. Enough make it exact,
            but for rows that are in conflict or not by less than rounding.
    """

    features: Sequence[Feature] | None = None
    search: int = 0

    def __str__(self) -> str:
        return "a halfspace"

    def prepare(self, X: Rows, y: Array) -> "HalfspaceOracle":
        return HalfspaceOracle(X, y, self.features, require_count("search", self.search, 0))


class HalfspaceOracle(NumericOracle):
    def __init__(self, X: Rows, y: Array, features: Sequence[Feature] | None, limit: int) -> None:
        super().__init__(X, y, features, most_labels=2)
        if (width := self.points.shape[1]) > MAX_FEATURES:
            raise InputError(
                f"halfspaces take at most {MAX_FEATURES} features, not {width:,}; "
                "for images and embeddings, use a margin."
            )
        self.limit = limit
        self._lines: Lines | None = None

    @cached_property
    def packing(self) -> Packing:
        with one_blas_thread():
            return Packing(self.points, self.codes)

    def lines(self, budget: int) -> Lines | None:
        """The lines within the budget, or a larger one, if the rows are in the plane."""
        n_rows, width = self.points.shape
        budget = min(max(budget, 0), n_rows)
        if width > 2 or budget > MOST_PLANE_BUDGET or n_rows * budget > MOST_PLANE_WORK:
            return None
        if self._lines is None or self._lines.budget < budget:
            telling = np.zeros(n_rows, bool)
            if n_rows > _FEW_ROWS:
                telling[self.packing.order] = self.packing.wrong(self.packing.weights)
            self._lines = Lines(self.points, self.codes, budget, telling)
        return self._lines

    def bounds_overall(self, budget: int) -> tuple[int, int]:
        lines = self.lines(budget)
        refuted = lines and not len(lines.costs)
        if refuted and len(self.points) * self.packing.n_wrong <= _MOST_WORK_TO_REFUTE:
            lines = self.lines(self.packing.n_wrong) or lines
        if lines and len(lines.costs):
            return int(lines.costs[0]), int(lines.costs[0])
        packing = self.packing
        lower = budget + 1 if lines else len(packing.conflicts(budget)[0])
        if self.limit and lower <= budget < packing.n_wrong:
            lower, weights = search(packing, packing.vectors[:0], budget, self.limit)
            packing.weights = weights or packing.weights
            packing.n_wrong = int(packing.wrong(packing.weights).sum())
        return lower, packing.n_wrong

    def witness(self, budget: int) -> Weights:
        """A halfspace within the budget, given that one was found."""
        packing, lines = self.packing, self.lines(budget)
        if lines is None or packing.n_wrong <= budget:
            return packing.weights
        width = self.points.shape[1]
        near = ((*weights[:width], weights[2]) for weights in lines.near_the_best())
        return next(weights for weights in near if packing.wrong(weights).sum() <= budget)

    def bounds_at(self, queries: Floats, budget: int) -> tuple[Ints, Ints]:
        constant = np.bincount(self.codes, minlength=2)[::-1]
        lines = self.lines(budget)
        if lines and len(lines.costs):
            fewest = lines.fewest(queries)
            upper = np.where(fewest <= lines.budget, fewest, constant)
            # Cut at the budget, so that the answer does not depend on what was asked before.
            return np.minimum(fewest, max(budget, 0) + 1), upper
        packing, rows = self.packing, np.arange(len(queries))
        said = self.best_at(queries, budget)
        lower = np.full(
            (len(queries), 2), budget + 1 if lines else len(packing.conflicts(budget)[0])
        )
        upper = np.tile(constant, (len(queries), 1))
        upper[rows, said] = packing.n_wrong
        if packing.n_wrong <= budget:
            lower[rows, 1 - said], found = self._against(queries, said, budget, both=True)
            upper[rows, 1 - said] = np.minimum(upper[rows, 1 - said], found)
        return lower, upper

    def best_at(self, queries: Floats, budget: int) -> Ints:
        weights = self.packing.weights
        if (lines := self.lines(budget)) and len(lines.costs):
            return np.asarray(lines.fewest(queries).argmin(axis=1))
        return (signs(lifted(queries, np.ones(len(queries), int)), weights) > 0).astype(np.int64)

    def forcing(self, query: Floats, code: int, budget: int) -> list[Ints]:
        """Conflicts of the query's rival label, which share no row with those of the rows alone."""
        shared, free = self.packing.conflicts(budget)
        rival = lifted(query[None], np.array([1 - code]))
        return self.packing.pack(rival, free.copy(), min(budget, len(free)) + 1 - len(shared))[0]

    def steps_at(self, queries: Floats, codes: Ints, budget: int) -> Floats:
        if lines := self.lines(budget):
            by_axis = lines.normals(budget).T[: queries.shape[1]]
            return np.column_stack([lines.distances(queries, budget, dual) for dual in by_axis])

        def holds(points: Floats, rows: Ints) -> Array:
            return self._against(points, codes[rows], budget, both=False)[0] > budget

        return steps_by_bisection(holds, queries, self.packing.whiten.scale)

    def distances(self, X: Rows, budget: int, norm: str) -> Floats:
        own_budget = budget - self.n_foreign
        if lines := self.lines(own_budget):
            normals = lines.normals(own_budget)[:, : self.points.shape[1]]
            return lines.distances(self.read(X), own_budget, _DUAL_NORM[norm](normals, axis=1))
        return distances_from_steps(self.steps(X, budget), norm)

    def _against(self, queries: Floats, codes: Ints, budget: int, both: bool) -> tuple[Ints, Ints]:
        """The bounds for the other label; the upper one only if `both`."""
        packing = self.packing
        n_shared = len(packing.conflicts(budget)[0])

        def bound(row: int) -> tuple[int, int]:
            lower = n_shared + len(self.forcing(queries[row], codes[row], budget))
            upper, rival = len(self.points), lifted(queries[row][None], 1 - codes[row][None])
            if both and lower <= budget and (weights := packing.cheapest(rival, budget)):
                upper = int(packing.wrong(weights).sum())
            if self.limit and lower <= budget < upper:
                searched, weights = search(packing, rival, budget, self.limit)
                lower = max(lower, searched)
                upper = int(packing.wrong(weights).sum()) if weights else upper
            return lower, upper

        parts = in_threads(
            lambda block: [bound(row) for row in range(block.start, block.stop)],
            blocks(len(queries), 16),
            "Certifying",
        )
        lower, upper = np.array([pair for part in parts for pair in part], int).reshape(-1, 2).T
        return lower, upper
