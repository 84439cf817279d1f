"""The row hash: a function of one row's canonical cells, the same on every platform.

A row's hash is the sum, modulo 2**64, of its cells' hashes. A zero adds nothing, so dense and
sparse rows agree. The constants here are part of every certificate and must never change.
"""

import numpy as np
import pyarrow as pa
import xxhash
from scipy import sparse

from unswayed.arrays import Array, Hashes, Ints, Native
from unswayed.compute import blocks, in_threads, kernel
from unswayed.tables.cells import NOT_TEXT
from unswayed.tables.schema import Schema
from unswayed.tables.table import Table, columns_by_name, row_width, table_of

GOLDEN = np.uint64(0x9E3779B97F4A7C15)
_MISSING = np.uint64(0x7FF8000000000000)


@kernel
def mix(value: np.uint64) -> np.uint64:
    """Scramble 64 bits, with the finaliser of SplitMix64 (Steele, Lea, Flood 2014)."""
    value = (value ^ (value >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    value = (value ^ (value >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return value ^ (value >> np.uint64(31))


@kernel
def salted(value: np.uint64, salt: int) -> np.uint64:
    """A hash of the value that is unrelated from one salt to the next."""
    return mix(value + np.uint64(salt + 1) * GOLDEN)


@kernel
def salt_each(values: Hashes, salts: Ints) -> Hashes:
    result = np.empty_like(values)
    for place in range(len(values)):
        result[place] = salted(values[place], salts[place])
    return result


def hash_texts(texts: pa.Array) -> Hashes:
    encoded = texts.cast(pa.large_binary()).to_pylist()
    return np.fromiter(map(xxhash.xxh3_64_intdigest, encoded), np.uint64, len(encoded))


def hash_rows(X: Native) -> Hashes:
    """One hash a row, by the values in it and the positions of their columns, in name order."""
    if sparse.issparse(X):
        X = sparse.csr_array(X, dtype=np.float64, copy=True)
        X.sum_duplicates()
        return _hash_sparse(X.data, X.indices, X.indptr)
    if isinstance(X, np.ndarray) and X.dtype.kind in "biuf":
        return _hash_numbers(np.asarray(X).reshape(len(X), -1))
    if isinstance(X, list | tuple) and len(set(widths := list(map(row_width, X)))) > 1:
        hashes = np.empty(len(X), np.uint64)
        for width in set(widths):
            rows = np.flatnonzero(np.equal(widths, width))
            hashes[rows] = hash_rows([X[row] for row in rows])
        return hashes
    if isinstance(X, list | tuple) and X and row_width(X[0]) == 0:
        return np.zeros(len(X), np.uint64)
    table = X if isinstance(X, Table) else table_of(None, columns_by_name(X), Schema())
    hashes = _hash_numbers(table.numbers)
    if len(table.texts):
        _add_texts(hashes, np.ascontiguousarray(table.codes), hash_texts(table.texts))
    return hashes


def _hash_numbers(numbers: Array) -> Hashes:
    def hash_block(block: slice) -> Hashes:
        return _hash_dense(np.ascontiguousarray(numbers[block], dtype=np.float64))

    pieces = blocks(len(numbers), 2**17 // max(numbers.shape[1], 1))
    return np.concatenate([np.empty(0, np.uint64), *in_threads(hash_block, pieces, "Hashing")])


@kernel
def _hash_number(value: float, column: int) -> np.uint64:
    bits = _MISSING if value != value else np.float64(value).view(np.uint64)
    return salted(bits, column) * np.uint64(value != 0)


@kernel
def _hash_dense(numbers: Array) -> Hashes:
    hashes = np.empty(len(numbers), np.uint64)
    for row in range(len(numbers)):
        total = np.uint64(0)
        for column in range(numbers.shape[1]):
            total += _hash_number(numbers[row, column], column)
        hashes[row] = total
    return hashes


@kernel
def _hash_sparse(values: Array, columns: Ints, starts: Ints) -> Hashes:
    hashes = np.zeros(len(starts) - 1, np.uint64)
    for row in range(len(hashes)):
        for place in range(starts[row], starts[row + 1]):
            hashes[row] += _hash_number(values[place], columns[place])
    return hashes


@kernel
def _add_texts(hashes: Hashes, codes: Ints, text_hashes: Hashes) -> None:
    for row in range(len(codes)):
        for column in range(codes.shape[1]):
            if codes[row, column] != NOT_TEXT:
                hashes[row] += salted(text_hashes[codes[row, column]], column)
