"""A set of rows under a metric.

A pair's *key* is its distance, squared for the Euclidean metric, summed in float64 in a fixed
order that is the same for dense and sparse rows. `Space.rough` estimates keys by matrix products.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from unswayed.arrays import Array, Floats, Ints, Matrix
from unswayed.compute import kernel, loose_kernel
from unswayed.errors import require_choice
from unswayed.products import (
    add_sparse_product,
    as_dense,
    dense_product,
    only_columns,
    rounding_factor,
    squared_lengths,
    transposed,
)

METRICS = ("euclidean", "cosine", "manhattan")
EUCLIDEAN, COSINE, MANHATTAN = range(3)
# Rows longer than this could overflow an estimate, and are always measured exactly.
_WILD = 1e30
_NEAR_OVERFLOW = 1e37
_TINY = 1e-30


@dataclass(frozen=True)
class Estimate:
    """Queries by rows, in float32. A key k is within `floor + slope * k` of the true one."""

    keys: Array
    floor: Floats
    slope: Floats

    def error_up_to(self, key: Floats | float) -> Floats:
        """Bounds the error of each query's rows whose key is within a few errors of `key` or less."""
        error = (self.floor + self.slope * key) / (1 - 4 * np.minimum(self.slope, 0.2))
        return np.where((key < _NEAR_OVERFLOW) & (self.slope < 0.2), error, np.inf)


class Space:
    """Finite rows, dense or CSR. Under the cosine metric a row of zeros is at distance 1 from all."""

    def __init__(self, rows: Matrix, metric: str, placed: bool = False) -> None:
        self.metric = METRICS.index(require_choice("metric", metric, METRICS))
        self.sparse = sparse.issparse(rows)
        self.rows = rows if placed else self.place(rows)
        self._sizes = self._sizes_of(self.rows)
        self._wild = np.flatnonzero(~(self._sizes < _WILD))
        if self.sparse:
            self._used = np.unique(self.rows.indices)
            self._by_feature = sparse.csr_array(only_columns(self.rows, self._used).T)
            return
        # This looks at all rows, but it can change only the speed.
        sample = self.rows[:: len(self.rows) // 500 + 1].astype(np.float64)
        with np.errstate(all="ignore"):
            spread = np.median(squared_lengths(sample - np.median(sample, axis=0)))
            far_out = not np.median(squared_lengths(sample)) <= 100 * spread
            self._by_feature = transposed(self.rows, np.float64 if far_out else np.float32)

    def __len__(self) -> int:
        return int(self.rows.shape[0])

    def place(self, X: Matrix) -> Matrix:
        """Rows or queries in the form that the other methods take."""
        X = sparse.csr_array(X) if self.sparse else as_dense(X, X.dtype)
        if self.metric != COSINE:
            return X
        X = X.copy()
        values, starts = (
            (X.data, X.indptr) if self.sparse else (X.ravel(), np.arange(len(X) + 1) * X.shape[1])
        )
        _to_unit_length(values, starts.astype(np.int64))
        return X

    def key_of(self, distance: float) -> float:
        """The largest key of a pair within this distance."""
        if self.metric != EUCLIDEAN:
            return distance
        key = distance * distance
        while np.isfinite(key) and np.sqrt(np.nextafter(key, np.inf)) <= distance:
            key = float(np.nextafter(key, np.inf))
        return key

    def distance_of(self, keys: Floats) -> Floats:
        return np.sqrt(keys) if self.metric == EUCLIDEAN else keys

    def rough(self, X: Matrix) -> Estimate:
        """2|x||z| <= 3|x|^2 + |x - z|^2, so a product's error is bounded without looking at z."""
        sizes = self._sizes_of(X)
        with np.errstate(all="ignore"):
            sums, terms = self._sparse_sums(X) if self.sparse else self._dense_sums(X)
            keys = sums if sums.dtype == np.float32 else np.empty(sums.shape, np.float32)
            base, by_row, scale = sizes, self._sizes, -2.0
            if self.metric == COSINE:
                base, by_row, scale = np.ones_like(sizes), np.zeros(len(self)), -1.0
            elif self.metric == MANHATTAN and not self.sparse:
                base, by_row, scale = np.zeros_like(sizes), np.zeros(len(self)), 1.0
            _combine(keys, sums, base, by_row, scale)
            if len(self._wild):
                queries, rows = np.indices((X.shape[0], len(self._wild))).reshape(2, -1)
                keys[queries, self._wild[rows]] = self.exact(X, queries, self._wild[rows])
        # Zeros add nothing to a product's error, but the exact key sums over every feature.
        factor = rounding_factor(terms, sums.dtype) + 3 * rounding_factor(X.shape[1], np.float64)
        floor = np.where(sizes < _WILD, (3 * sizes + _TINY) * factor + _TINY, np.inf)
        return Estimate(keys, floor, factor + 2.0**-23)

    def exact(self, X: Matrix, queries: Ints, rows: Ints) -> Floats:
        """The keys of these pairs."""
        if not self.sparse:
            return _dense_keys(X, self.rows, queries, rows, self.metric)
        own = (self.rows.data, self.rows.indices, self.rows.indptr)
        return _sparse_keys(X.data, X.indices, X.indptr, *own, queries, rows, self.metric)

    def _sizes_of(self, X: Matrix) -> Floats:
        if self.metric != MANHATTAN:
            return squared_lengths(X)
        with np.errstate(all="ignore"):
            return np.asarray(abs(X.astype(np.float64)).sum(axis=1))

    def _dense_sums(self, X: Floats) -> tuple[Array, Ints]:
        X = X.astype(self._by_feature.dtype, copy=False)
        if self.metric == MANHATTAN:
            return _absolute_differences(X, self._by_feature), np.full(len(X), X.shape[1])
        return dense_product(X, self._by_feature), np.count_nonzero(X, axis=1)

    def _sparse_sums(self, X: Matrix) -> tuple[Array, Ints]:
        sums, X = np.zeros((X.shape[0], len(self))), only_columns(X, self._used)
        if self.metric == MANHATTAN:
            right = (self._by_feature.data, self._by_feature.indices, self._by_feature.indptr)
            _add_overlaps(sums, X.data, X.indices, X.indptr, *right)
        else:
            add_sparse_product(sums, X, self._by_feature)
        return sums, np.diff(X.indptr)


@kernel
def _to_unit_length(values: Array, starts: Ints) -> None:
    for row in range(len(starts) - 1):
        own, largest, total = values[starts[row] : starts[row + 1]], 0.0, 0.0
        for value in own:
            largest = max(largest, abs(value))
        if largest > 0:
            for value in own:
                total += (value / largest) ** 2
            for place in range(len(own)):
                own[place] = own[place] / largest / np.sqrt(total)


@kernel
def _combine(keys: Array, sums: Array, by_query: Floats, by_row: Floats, scale: float) -> None:
    for query in range(len(keys)):
        own, out = sums[query], keys[query]
        for row in range(len(out)):
            key = by_query[query] + by_row[row] + scale * own[row]
            out[row] = key if key > 0 else 0.0


@loose_kernel
def _absolute_differences(X: Array, by_feature: Array) -> Array:
    sums = np.zeros((len(X), by_feature.shape[1]), X.dtype)
    for start in range(0, by_feature.shape[1], 512):
        for query in range(len(X)):
            out = sums[query, start : start + 512]
            for feature in range(X.shape[1]):
                own, others = X[query, feature], by_feature[feature, start : start + 512]
                for row in range(len(out)):
                    out[row] += abs(own - others[row])
    return sums


@kernel
def _add_overlaps(
    out: Floats,
    values: Array,
    columns: Ints,
    starts: Ints,
    row_values: Array,
    rows: Ints,
    row_starts: Ints,
) -> None:
    """|x - z| = |x| + |z| - 2 min(|x|, |z|) where the signs agree, and |x| + |z| elsewhere."""
    for query in range(len(out)):
        for place in range(starts[query], starts[query + 1]):
            value, column = values[place], columns[place]
            for other in range(row_starts[column], row_starts[column + 1]):
                if (value > 0) == (row_values[other] > 0):
                    out[query, rows[other]] += min(abs(value), abs(row_values[other]))


@kernel
def _term(own: float, other: float, metric: int) -> float:
    own, other = np.float64(own), np.float64(other)
    if metric == COSINE:
        return own * other
    return (own - other) ** 2 if metric == EUCLIDEAN else abs(own - other)


@kernel
def _key(first: float, second: float, third: float, fourth: float, metric: int) -> float:
    """From four running sums, over the features that leave each remainder when divided by 4."""
    total = (first + second) + (third + fourth)
    return max(1 - total, 0.0) if metric == COSINE else total


@kernel
def _dense_keys(X: Array, Z: Array, queries: Ints, rows: Ints, metric: int) -> Floats:
    keys, whole = np.empty(len(queries)), X.shape[1] // 4 * 4
    for pair in range(len(keys)):
        own, other = X[queries[pair]], Z[rows[pair]]
        first = second = third = fourth = 0.0
        for quarter in range(whole // 4):
            place = 4 * quarter
            first += _term(own[place], other[place], metric)
            second += _term(own[place + 1], other[place + 1], metric)
            third += _term(own[place + 2], other[place + 2], metric)
            fourth += _term(own[place + 3], other[place + 3], metric)
        first += _term(own[whole], other[whole], metric) if whole < len(own) else 0.0
        second += _term(own[whole + 1], other[whole + 1], metric) if whole + 1 < len(own) else 0.0
        third += _term(own[whole + 2], other[whole + 2], metric) if whole + 2 < len(own) else 0.0
        keys[pair] = _key(first, second, third, fourth, metric)
    return keys


@kernel
def _sparse_keys(
    values: Array,
    columns: Ints,
    starts: Ints,
    row_values: Array,
    row_columns: Ints,
    row_starts: Ints,
    queries: Ints,
    rows: Ints,
    metric: int,
) -> Floats:
    keys, sums = np.empty(len(queries)), np.empty(4)
    for pair in range(len(keys)):
        left, left_end = starts[queries[pair]], starts[queries[pair] + 1]
        right, right_end = row_starts[rows[pair]], row_starts[rows[pair] + 1]
        sums[0] = sums[1] = sums[2] = sums[3] = 0.0
        while left < left_end or right < right_end:
            left_column = columns[left] if left < left_end else 2**62
            right_column = row_columns[right] if right < right_end else 2**62
            column = min(left_column, right_column)
            own = np.float64(values[left]) if left_column == column else 0.0
            other = np.float64(row_values[right]) if right_column == column else 0.0
            sums[column % 4] += _term(own, other, metric)
            left += left_column == column
            right += right_column == column
        keys[pair] = _key(sums[0], sums[1], sums[2], sums[3], metric)
    return keys
