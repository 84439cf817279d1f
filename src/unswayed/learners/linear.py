"""Scoring linear submodels, with dense or sparse weights."""

import numpy as np
from scipy import sparse

from unswayed.arrays import Floats, Ints, Matrix, Rows
from unswayed.compute import kernel
from unswayed.learners.scoring import Rough, copy_exact
from unswayed.products import (
    add_sparse_product,
    as_dense,
    dense_product,
    dot_in_order,
    rounding_factor,
    safe_lengths,
    squared_lengths,
)
from unswayed.tables.rows import query_matrix


def largest_by_model(by_slot: Floats, slot_starts: Ints) -> Floats:
    """The largest of each submodel's non-negative values; 0 if it has no slot."""
    largest = np.zeros(len(slot_starts) - 1)
    np.maximum.at(largest, np.repeat(np.arange(len(largest)), np.diff(slot_starts)), by_slot)
    return largest


class DenseLinear:
    """Weights (slots by features) and intercepts, scored by BLAS in the weights' precision."""

    is_linear = True

    def __init__(self, weights: Floats, intercepts: Floats, slot_starts: Ints) -> None:
        self.weights, self.intercepts, self.slot_starts = weights, intercepts, slot_starts
        self.width = max(weights.shape)
        self._lengths = largest_by_model(safe_lengths(squared_lengths(weights)), slot_starts)
        self._offsets = largest_by_model(safe_lengths(intercepts**2), slot_starts)
        # The intercept rides along as the weight of a last feature that is always 1.
        self._by_feature = np.empty((weights.shape[1] + 1, len(weights)), dtype=weights.dtype)
        self._by_feature[:-1], self._by_feature[-1] = weights.T, intercepts

    def prepare(self, X: Rows) -> Matrix:
        return query_matrix(X, self.weights.shape[1])

    def rough(self, X: Matrix) -> Rough:
        dense = as_dense(X, X.dtype)
        padded = np.ones((len(dense), dense.shape[1] + 1), dtype=self.weights.dtype)
        with np.errstate(all="ignore"):
            padded[:, :-1] = dense
            scores = dense_product(padded, self._by_feature)
        factor = rounding_factor(np.count_nonzero(padded, axis=1).max(), self.weights.dtype)
        lengths = safe_lengths(squared_lengths(dense))
        return Rough(scores, lengths, factor * self._lengths, factor * self._offsets)

    def refine(self, X: Matrix, scores: Floats, queries: Ints, models: Ints) -> Floats:
        exact = np.empty((len(queries), np.diff(self.slot_starts).max()))
        dense = as_dense(X, np.float64)
        _sum_in_order(
            exact, dense, queries, models, self.weights, self.intercepts, self.slot_starts
        )
        return exact


@kernel
def _sum_in_order(
    out: Floats,
    X: Floats,
    queries: Ints,
    models: Ints,
    weights: Floats,
    intercepts: Floats,
    slot_starts: Ints,
) -> None:
    for pair in range(len(queries)):
        row, first = X[queries[pair]], slot_starts[models[pair]]
        for slot in range(first, slot_starts[models[pair] + 1]):
            out[pair, slot - first] = intercepts[slot] + dot_in_order(row, weights[slot])


class SparseLinear:
    """Sparse weights (slots by features) and intercepts, summed in a fixed order throughout."""

    is_linear = True

    def __init__(self, weights: Matrix, intercepts: Floats, slot_starts: Ints) -> None:
        self.weights, self.intercepts, self.slot_starts = weights, intercepts, slot_starts
        self.width = weights.shape[0]
        self._by_feature = sparse.csr_array(weights.T)

    def prepare(self, X: Rows) -> Matrix:
        return sparse.csr_array(query_matrix(X, self.weights.shape[1]))

    def rough(self, X: Matrix) -> Rough:
        scores = np.tile(self.intercepts, (X.shape[0], 1))
        add_sparse_product(scores, X, self._by_feature)
        return Rough.exactly(scores, len(self.slot_starts) - 1)

    def refine(self, X: Matrix, scores: Floats, queries: Ints, models: Ints) -> Floats:
        return copy_exact(scores, queries, models, self.slot_starts)
