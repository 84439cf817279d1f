"""Complexity as one over a margin, for embeddings and images."""

import numpy as np
from sklearn.utils.validation import validate_data

from unswayed.arrays import Floats, Ints, Matrix, Native, Rows
from unswayed.bounds.matching import Graph, rematch
from unswayed.compute import even_blocks, in_threads, kernel, thread_count
from unswayed.errors import InputError, require_choice
from unswayed.geometry.pairs import close_pairs
from unswayed.geometry.search import Rankings, cached_blocks, queries_in_a_block
from unswayed.geometry.space import Space
from unswayed.products import rounding_factor
from unswayed.reliable.base import RegularisedClassifier
from unswayed.tables.rows import number_matrix, query_matrix

_UNDERFLOW = 1e-150
_GROWTH = 3


class _Margin(RegularisedClassifier):
    def __init__(self, budget: int = 0, metric: str = "euclidean") -> None:
        self.budget = budget
        self.metric = metric

    def _fit(self, X: Rows, codes: Ints) -> None:
        require_choice("metric", self.metric, ("euclidean", "manhattan"))
        X = number_matrix(_flat(X))
        with np.errstate(invalid="ignore"):
            finite = np.flatnonzero(np.isfinite((X * 0).sum(axis=1)))
        if not len(finite):
            raise InputError("no training row has a number in every feature.")
        self._space = Space(X if len(finite) == len(codes) else X[finite], self.metric)
        self._codes, self._spare = codes[finite], min(self._budget, len(finite))

    def _complexities(self, X: Rows) -> Floats:
        space = self._space
        if len(getattr(X, "shape", ())) == 2:
            validate_data(self, X, reset=False, skip_check_array=True)
        queries = space.place(query_matrix(_flat(X), space.rows.shape[1]))
        spans = even_blocks(queries.shape[0], queries_in_a_block(space), thread_count(None))
        keys = np.vstack(list(in_threads(lambda s: self._keys(queries[s]), spans, "Certifying")))
        # A margin is rounded up, so that a complexity is rounded down.
        rounding = 1 + rounding_factor(space.rows.shape[1], np.float64)
        return np.asarray(1 / (space.distance_of(keys) * rounding + _UNDERFLOW))

    def _keys(self, queries: Matrix) -> Floats:
        """The widest margins. Among 2b + 1 rows, every label but the commonest has b + 1 rivals."""
        space, estimate, parts = self._space, self._space.rough(queries), []
        for span in cached_blocks(queries.shape[0], space):
            own = np.arange(span.start, span.stop)
            near = Rankings.of(space, queries, estimate, own, 2 * self._spare + 1).settle_all()
            commonest = np.array([np.bincount(line).argmax() for line in self._codes[near.rows]])
            np.putmask(estimate.keys[span], self._codes == commonest[:, None], np.inf)
            far = Rankings.of(space, queries, estimate, own, self._spare + 1)
            # If it has too few rivals, the commonest label's own rows fill the line.
            far.length = far.entries.shape[1]
            far.sizes = np.minimum(far.sizes, len(space) - np.bincount(self._codes)[commonest])
            far.entries[np.arange(far.length) >= far.sizes[:, None]] = complex(np.inf, 0)
            far.settle_all()
            rows, keys = _nearest_rivals(
                (near.rows, near.entries.real[:, : near.length].copy()),
                (far.rows, far.entries.real.copy()),
                commonest,
                self._codes,
                (len(self._labels) + 1, self._spare + 1),
            )
            parts.append(self._margins(rows, keys))
        return np.vstack(parts)

    def _margins(self, rows: Ints, keys: Floats) -> Floats:
        """Queries by labels, from the b + 1 nearest rows with any other label."""
        raise NotImplementedError


class LocalMarginClassifier(_Margin):
    """Correct if the true label is the same all over a ball of radius 1 / c_high round the query.

        >>> X = np.array([[0.0], [1.0], [2.0], [8.0], [9.0]])
        >>> result = LocalMarginClassifier(budget=1).fit(X, list("aaabb")).certify([[1.0]])
        >>> result.prediction[0], (1 / result.c_low).round(9), (1 / result.c_high).round(9)
        ('a', array([8.]), array([1.]))

    A rule with one label all over a ball gets every other label in it wrong, so with b mistakes
    the ball ends at the (b + 1)-th nearest such row.

    Args:
        metric: "euclidean" or "manhattan".
    """

    def _margins(self, rows: Ints, keys: Floats) -> Floats:
        return keys[:, :, -1]


class GlobalMarginClassifier(_Margin):
    """Correct if no two points with different true labels are within 1 / c_high of each other.

    The points are the good training rows and the query. A rule with margin r gets wrong each row of
    another label within r of the query, and one of each remaining pair of different labels
    within r. That count is exact for two labels, and a lower bound for more. The matching that
    gives it is found once, and repaired for each query.

    Args:
        metric: "euclidean" or "manhattan".
    """

    def _fit(self, X: Rows, codes: Ints) -> None:
        super()._fit(X, codes)
        order, size, self._widest = self._sampling_order(), 4 * self._spare + 32, np.inf
        pairs = np.empty((0, 2), np.int64)
        keys: Floats = np.empty(0)
        # The margin of some rows bounds that of all, so few of their pairs need be listed.
        while self._widest > 0:
            rows = order[: size if 2 * size < len(order) else None]
            reach = float(self._space.distance_of(np.array(self._widest)))
            pairs, keys, _ = close_pairs(
                self._space.rows[rows], self._codes[rows], self.metric, reach
            )
            graph, unused = Graph.of(len(rows), pairs, keys), np.empty(0, np.int64)
            found = _widest(graph, graph.matching(), np.sort(keys), unused, keys[:0], self._spare)
            self._widest = min(self._widest, found)
            pairs, keys = rows[pairs[keys < self._widest]], keys[keys < self._widest]
            if len(rows) == len(order):
                break
            size *= _GROWTH
        paired, pairs = np.unique(pairs, return_inverse=True)
        self._node_of_row = np.full(len(order), -1)
        self._node_of_row[paired] = np.arange(len(paired))
        self._graph, self._pair_keys = (
            Graph.of(len(paired), pairs.reshape(-1, 2), keys),
            np.sort(keys),
        )
        self._matching = self._graph.matching()

    def _sampling_order(self) -> Ints:
        """At random, after enough rows of the commonest label and of others to pass the budget."""
        order = np.random.default_rng(0).permutation(len(self._codes))
        common = self._codes[order] == np.bincount(self._codes).argmax()
        rank = np.where(common, np.cumsum(common), np.cumsum(~common))
        return order[np.argsort(rank > 2 * self._spare + 1, kind="stable")]

    def _margins(self, rows: Ints, keys: Floats) -> Floats:
        stored = (self._graph, self._matching, np.require(self._pair_keys, requirements="W"))
        return _each_widest(*stored, self._node_of_row[rows], keys, self._widest)


def _flat(X: Native) -> Native:
    images = isinstance(X, np.ndarray) and X.ndim > 2
    return X.reshape(len(X), -1) if images else X


@kernel
def _nearest_rivals(
    near: tuple[Ints, Floats],
    far: tuple[Ints, Floats],
    commonest: Ints,
    codes: Ints,
    shape: tuple[int, int],
) -> tuple[Ints, Floats]:
    """Queries by labels by rank: the nearest rows with another label, and their keys."""
    rows = np.zeros((len(commonest), *shape), np.int64)
    keys = np.full(rows.shape, np.inf)
    for query in range(len(rows)):
        for label in range(shape[0]):
            line, line_keys = far if label == commonest[query] else near
            rank = 0
            for place in range(line.shape[1]):
                if rank < shape[1] and codes[line[query, place]] != label:
                    rows[query, label, rank] = line[query, place]
                    keys[query, label, rank] = line_keys[query, place]
                    rank += 1
    return rows, keys


@kernel
def _each_widest(
    graph: Graph, matching: Ints, pair_keys: Floats, nodes: Ints, keys: Floats, widest: float
) -> Floats:
    found = np.full(keys.shape[:2], widest)
    for query in range(len(keys)):
        for label in range(keys.shape[1]):
            own, budget = keys[query, label], keys.shape[2] - 1
            near = np.searchsorted(own, widest)
            if near:
                rivals = nodes[query, label, :near], own[:near]
                found[query, label] = min(
                    widest, _widest(graph, matching, pair_keys, *rivals, budget)
                )
    return found


@kernel
def _widest(
    graph: Graph, matching: Ints, pair_keys: Floats, nodes: Ints, keys: Floats, budget: int
) -> float:
    """The least key at which the query's rivals and the pairs cost more than the budget."""
    widest = np.inf
    for candidates in (keys, pair_keys):
        low, high = 0, int(np.searchsorted(candidates, widest))
        while low < high:
            middle = (low + high) // 2
            rivals = nodes[: np.searchsorted(keys, candidates[middle], side="right")]
            removed = np.zeros(len(matching), np.bool_)
            removed[rivals[rivals >= 0]] = True
            if len(rivals) + rematch(graph, matching.copy(), candidates[middle], removed) > budget:
                high, widest = middle, candidates[middle]
            else:
                low = middle + 1
    return widest
