"""Scoring kernel submodels: weighted sums of Gaussian bumps on the training rows."""

import math

import numpy as np

from unswayed.arrays import Floats, Ints, Matrix, Rows
from unswayed.compute import kernel
from unswayed.learners.linear import largest_by_model
from unswayed.learners.scoring import Rough
from unswayed.products import as_dense, rounding_factor, safe_lengths, squared_lengths
from unswayed.tables.rows import query_matrix


class RadialScorer:
    """`weights` is a CSR matrix of slots by centres; a submodel's slots share their centres.

    The centres should be float64: in float32 so many votes are in doubt that it is slower.
    """

    holdings = "every training row's features"

    def __init__(self, centres: Floats, weights: Matrix, gamma: float, slot_starts: Ints) -> None:
        self.centres, self.gamma, self.slot_starts = centres, gamma, slot_starts
        self.weights = weights = weights.astype(np.float64)
        self.width = max(weights.shape)
        self._squares = squared_lengths(centres)

        # A bump errs by at most gamma times the error of its squared distance, which is at most
        # 2 * factor * (|x|^2 + |centre|^2), plus a little for exp and for the weighted sum.
        lengths = np.diff(weights.indptr)
        reach = largest_by_model(safe_lengths(self._squares)[weights.indices], weights.indptr) ** 2
        slope = 2 * gamma * rounding_factor(centres.shape[1], centres.dtype)
        summing = rounding_factor(16 + lengths, centres.dtype)
        with np.errstate(all="ignore"):
            mass = safe_lengths(abs(weights).sum(axis=1, dtype=np.float64) ** 2)
            self._by_model = largest_by_model(mass * slope, slot_starts)
            self._fixed = largest_by_model(mass * (slope * reach + summing), slot_starts)

    def prepare(self, X: Rows) -> Matrix:
        return query_matrix(X, self.centres.shape[1])

    def rough(self, X: Matrix) -> Rough:
        squares = squared_lengths(X)
        with np.errstate(all="ignore"):
            bumps = self.centres @ as_dense(X, self.centres.dtype).T
            _to_exponents(bumps, self._squares, squares, self.gamma)
            scores = np.ascontiguousarray((self.weights @ np.exp(bumps, out=bumps)).T)
        return Rough(scores, safe_lengths(squares) ** 2, self._by_model, self._fixed)

    def refine(self, X: Matrix, scores: Floats, queries: Ints, models: Ints) -> Floats:
        exact = np.zeros((len(queries), np.diff(self.slot_starts).max()))
        weights = (self.weights.data, self.weights.indices, self.weights.indptr)
        pairs = (as_dense(X, np.float64), queries, models)
        _sum_in_order(exact, *pairs, self.centres, self.gamma, self.slot_starts, *weights)
        return exact


@kernel
def _to_exponents(products: Floats, by_centre: Floats, by_query: Floats, gamma: float) -> None:
    for centre in range(len(products)):
        for query in range(products.shape[1]):
            distance = by_centre[centre] + by_query[query] - 2 * products[centre, query]
            # The floor keeps exp clear of subnormal numbers, which are very slow.
            products[centre, query] = max(min(-gamma * distance, 0.0), -60.0)


@kernel
def _sum_in_order(
    out: Floats,
    X: Floats,
    queries: Ints,
    models: Ints,
    centres: Floats,
    gamma: float,
    slot_starts: Ints,
    weights: Floats,
    centre_of_weight: Ints,
    weight_starts: Ints,
) -> None:
    for pair in range(len(queries)):
        row, first, end = X[queries[pair]], slot_starts[models[pair]], slot_starts[models[pair] + 1]
        if first == end:
            continue
        for place in range(weight_starts[first + 1] - weight_starts[first]):
            centre = centres[centre_of_weight[weight_starts[first] + place]]
            distance = 0.0
            for feature in range(len(row)):
                distance += (row[feature] - centre[feature]) ** 2
            bump = math.exp(-gamma * distance)
            for slot in range(first, end):
                out[pair, slot - first] += bump * weights[weight_starts[slot] + place]
