"""Inner products of rows, and how far floating point can be from the truth."""

from typing import Any

import numpy as np
from numpy.typing import DTypeLike
from scipy import sparse

from unswayed.arrays import Array, Floats, Ints, Matrix, starts_of
from unswayed.compute import blocks, kernel

# Lengths are padded to cover underflow, and count as infinite where float32 could overflow.
_LEAST_LENGTH = 1e-15
_MOST_LENGTH = 1e18
_RARE = 0.06
_LEAST_ROWS_TO_SPLIT = 64


def as_dense(X: Matrix, precision: DTypeLike) -> Array:
    return np.ascontiguousarray(X.toarray() if sparse.issparse(X) else X, dtype=precision)


def only_columns(X: Matrix, columns: Ints) -> Matrix:
    """`X[:, columns]` for a CSR matrix and sorted columns, in time that ignores X's width."""
    places = np.searchsorted(columns, X.indices)
    kept = np.append(columns, -1)[places] == X.indices
    parts = X.data[kept], places[kept], starts_of(kept.astype(np.int64))[X.indptr]
    return sparse.csr_array(parts, shape=(X.shape[0], len(columns)))


def transposed(X: Array, precision: DTypeLike) -> Array:
    """A copy with the axes swapped, made in strips, which is several times as fast."""
    swapped = np.empty(X.shape[::-1], precision)
    for strip in blocks(len(X), 128):
        swapped[:, strip] = X[strip].T
    return swapped


def rounding_factor(terms: Any, precision: Any) -> Any:
    """Bounds, as a multiple of |x||w|, the gap between any two ways of computing x.w.

    A sum of n products, in any order, errs by at most n*u/(1 - n*u) times the sum of their sizes
    (Higham 2002, section 3.1). One way is in `precision`, the other in float64; eight more terms
    pay for casting the inputs, adding an intercept and rounding the bound itself. Terms that are
    exactly zero do not count. `terms` may be an array.
    """
    error = (terms + 8) * (float(np.finfo(precision).eps) + float(np.finfo(np.float64).eps)) / 2
    return np.where(error < 0.5, error / (1 - np.minimum(error, 0.5)), np.inf)[()]


def safe_lengths(squared: Floats) -> Floats:
    """Lengths to use with `rounding_factor`, from their squares."""
    lengths = np.sqrt(squared) + _LEAST_LENGTH
    return np.where(lengths < _MOST_LENGTH, lengths, np.inf)


def squared_lengths(X: Matrix) -> Floats:
    """Each row's sum of squares, added up in float64 in a fixed order."""
    if sparse.issparse(X):
        return _sums_of_squares(X.data, X.indptr.astype(np.int64))
    return _sums_of_squares(np.ascontiguousarray(X).reshape(-1), np.arange(len(X) + 1) * X.shape[1])


@kernel
def _sums_of_squares(values: Floats, starts: Ints) -> Floats:
    sums = np.empty(len(starts) - 1)
    for row in range(len(sums)):
        own = values[starts[row] : starts[row + 1]]
        sums[row] = dot_in_order(own, own)
    return sums


@kernel
def dot_in_order(left: Floats, right: Floats) -> float:
    """A float64 inner product in a fixed order: four running sums, which overlap in time."""
    first = second = third = fourth = 0.0
    whole = len(left) // 4 * 4
    for quarter in range(whole // 4):
        place = 4 * quarter
        first += np.float64(left[place]) * right[place]
        second += np.float64(left[place + 1]) * right[place + 1]
        third += np.float64(left[place + 2]) * right[place + 2]
        fourth += np.float64(left[place + 3]) * right[place + 3]
    for place in range(whole, len(left)):
        first += np.float64(left[place]) * right[place]
    return (first + second) + (third + fourth)


def dense_product(X: Array, by_feature: Array) -> Array:
    """`X @ by_feature`, in any order. Features that are nearly always zero bypass BLAS."""
    common = np.count_nonzero(X, axis=0) > _RARE * len(X)
    if common.mean() > 0.85 or len(X) < _LEAST_ROWS_TO_SPLIT:
        return np.asarray(X @ by_feature)
    product: Array = X[:, common] @ by_feature[common]
    _add_rare(product, X, np.flatnonzero(~common), by_feature)
    return product


@kernel
def _add_rare(product: Array, X: Array, features: Ints, by_feature: Array) -> None:
    for row in range(len(X)):
        out = product[row]
        for feature in features:
            value, others = X[row, feature], by_feature[feature]
            if value != 0:
                for column in range(len(out)):
                    out[column] += value * others[column]


def add_sparse_product(out: Floats, left: Matrix, right: Matrix) -> None:
    """`out += left @ right` for CSR matrices, each sum in the order of the left row's columns."""
    _add_product(out, left.data, left.indices, left.indptr, right.data, right.indices, right.indptr)


@kernel
def _add_product(
    out: Floats,
    values: Floats,
    columns: Ints,
    starts: Ints,
    right_values: Floats,
    right_columns: Ints,
    right_starts: Ints,
) -> None:
    for row in range(len(out)):
        sums = out[row]
        for place in range(starts[row], starts[row + 1]):
            value, column = np.float64(values[place]), columns[place]
            for other in range(
                np.uint64(right_starts[column]), np.uint64(right_starts[column + 1])
            ):
                sums[np.uint64(right_columns[other])] += value * right_values[other]
