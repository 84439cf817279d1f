"""Cryptographic digests of groups of rows, equal only where a learner cannot tell them apart.

The row hash will not do for this: an attacker can make two rows collide.
"""

import hashlib
from collections.abc import Callable, Iterable
from typing import Any

import narwhals as nw
import numpy as np
import pyarrow as pa
from scipy import sparse

from unswayed.arrays import Array, Ints, Native
from unswayed.tables.cells import as_column, python_values
from unswayed.tables.rows import exactly
from unswayed.tables.table import Table, columns_of


def digest(*parts: Array | str | bytes | None) -> bytes:
    """Each part goes in with its type and size, so that no two lists of them run together."""
    total = hashlib.sha256()
    for part in parts:
        if isinstance(part, np.ndarray):
            total.update(f"{part.dtype.str}{part.shape}".encode())
            total.update(np.ascontiguousarray(part).reshape(-1).view(np.uint8).data)
        else:
            total.update(repr(part).encode(errors="backslashreplace"))
    return total.digest()


def digester(X: Native) -> Callable[[Ints], bytes]:
    """A function from some rows of X, in order, to their digest."""
    if sparse.issparse(X):
        kind = f"{type(X).__name__}{X.shape[1]}"

        def of_sparse(rows: Ints) -> bytes:
            part = X[rows]
            return digest(kind, part.data, part.indices.astype("i8"), part.indptr.astype("i8"))

        return of_sparse
    header, columns = _fixed_width(X)
    return lambda rows: digest(header, *(column[rows] for column in columns))


def _fixed_width(X: Native) -> tuple[bytes, list[Any]]:
    """What the rows share, and arrays that say the rest."""
    if isinstance(X, Table):
        texts = _each([*X.texts.to_pylist(), None])
        return b"table", [X.numbers, _Looked(texts, X.codes)]
    if isinstance(X, np.ndarray) and X.dtype.kind != "O":
        return b"array", [X]
    if isinstance(X, list | tuple):
        return digest(type(X).__name__), [_each(X)]
    header, arrays = [str(type(X)), exactly(list(getattr(X, "columns", ())))], []
    for native in columns_of(X)[1]:
        series, column = (
            nw.from_native(native, series_only=True, pass_through=True),
            as_column(native),
        )
        header.append(str(getattr(native, "dtype", "")))
        if isinstance(series, nw.Series) and series.dtype in (nw.Categorical, nw.Enum):
            coded = series.to_arrow()
            for chunk in getattr(coded, "chunks", [coded]):
                header += [str(chunk.type), exactly(chunk.dictionary.to_pylist())]
        if isinstance(column, np.ndarray) and column.dtype.kind != "O":
            arrays.append(column)
        elif isinstance(column, pa.Array) and pa.types.is_temporal(column.type):
            arrays.append(_each(column.view(f"int{column.type.bit_width}").to_pylist()))
        else:
            arrays.append(_each(python_values(column)))
    return digest(*header), arrays


class _Looked:
    """`values[places]`, made only for the rows that are asked for."""

    def __init__(self, values: Array, places: Ints) -> None:
        self.values, self.places = values, places

    def __getitem__(self, rows: Ints) -> Array:
        places = self.places[rows]
        has_text = places >= 0
        return np.append(np.packbits(has_text), self.values[places[has_text]])


def _each(values: Iterable[object]) -> Array:
    known: dict[str, int] = {}
    places = [known.setdefault(exactly(value), len(known)) for value in values]
    digests = b"".join(
        hashlib.sha256(text.encode(errors="backslashreplace")).digest() for text in known
    )
    return np.frombuffer(digests, np.uint8).reshape(-1, 32)[places]
