"""Count, pick and compare the rows of the user's X without changing its type."""

from itertools import pairwise
from typing import Any

import joblib
import narwhals as nw
import numpy as np
from scipy import sparse

from unswayed.arrays import Array, Ints, Matrix, Rows
from unswayed.errors import InputError
from unswayed.tables.cells import as_column, python_values
from unswayed.tables.table import Table, columns_of


def indexable(X: Rows) -> Rows:
    """X as it is, unless its rows cannot be picked."""
    if sparse.issparse(X):
        return X.tocsr()
    if X is None or isinstance(X, str | bytes | dict) or getattr(X, "shape", None) == ():
        raise InputError(f"X must hold rows, as an array, frame or list does; got {type(X)}.")
    if nw.dependencies.is_polars_lazyframe(X):
        raise InputError("X is a lazy frame; collect it first.")
    if nw.dependencies.is_pandas_dataframe(X) and not X.columns.is_unique:
        raise InputError("X has several columns of the same name.")
    if isinstance(X, list | tuple | Table | np.ndarray) or _wrap(X) is not None:
        return X
    return np.asarray(X) if hasattr(X, "__array__") else list(X)


def count_rows(X: Rows) -> int:
    return int(X.shape[0]) if hasattr(X, "shape") else len(X)


def take_rows(X: Rows, rows: Ints | slice) -> Rows:
    """These rows, in a container like X's. A pandas index is reset, as it tells of other rows."""
    if isinstance(X, list | tuple):
        return X[rows] if isinstance(rows, slice) else [X[row] for row in rows]
    wrapped = _wrap(X)
    return X[rows] if wrapped is None else nw.maybe_reset_index(wrapped[rows]).to_native()


def unshared(X: Rows) -> Rows:
    """X in a form that a learner cannot write through to other learners."""
    if not isinstance(X, np.ndarray):
        return take_rows(X, np.arange(count_rows(X)))
    view = X.view()
    view.flags.writeable = False
    return view


def index_of(X: Rows) -> Any:
    """The index of a pandas frame or series; otherwise None."""
    wrapped = _wrap(X)
    return None if wrapped is None else nw.maybe_get_index(wrapped)


def as_matrix(X: Rows) -> Matrix | None:
    """X as a dense or CSR matrix of floats, or None unless its declared type is numbers."""
    if isinstance(wrapped := _wrap(X), nw.DataFrame):
        if not all(kind.is_numeric() or kind == nw.Boolean for kind in wrapped.schema.values()):
            return None
        X = wrapped.to_numpy()
        if X.dtype.kind == "O":
            X = wrapped.select(nw.all().cast(nw.Float64)).to_numpy()
    if not (sparse.issparse(X) or isinstance(X, np.ndarray)):
        return None
    if X.ndim != 2 or X.dtype.kind not in "biuf":
        return None
    precision = np.float32 if X.dtype == np.float32 else np.float64
    if not sparse.issparse(X):
        return np.ascontiguousarray(X, dtype=precision)
    X = sparse.csr_array(X, dtype=precision, copy=True)
    X.sum_duplicates()
    X.eliminate_zeros()
    return X


def identity_keys(X: Rows, rows: Ints) -> list[Array]:
    """Sort keys that are all equal only for rows that a learner cannot tell apart.

    Hashes will not do for this: an attacker can make two rows collide.
    """
    picked = take_rows(X, rows)
    if isinstance(picked, Table):
        return [_rank_bytes(np.where(np.isnan(picked.numbers), np.nan, picked.numbers)),
                _rank_bytes(picked.codes.astype(">i4"))]  # fmt: skip
    if sparse.issparse(picked):
        picked = picked.sorted_indices()
        columns, values = picked.indices.astype(np.int64), picked.data
        spans = pairwise(picked.indptr)
        return [_rank([columns[a:b].tobytes() + values[a:b].tobytes() for a, b in spans])]
    if isinstance(picked, np.ndarray) and picked.dtype.kind in "biuf":
        return [_rank_bytes(picked)]
    if isinstance(picked, list):
        return [_rank([_exactly(row) for row in picked])]
    return [_rank_column(as_column(column)) for column in columns_of(picked)[1]]


def _wrap(X: Rows) -> Any:
    wrapped = nw.from_native(X, eager_only=True, allow_series=True, pass_through=True)
    return wrapped if isinstance(wrapped, nw.DataFrame | nw.Series) else None


def _rank_column(column: Any) -> Ints:
    if isinstance(column, np.ndarray) and column.dtype.kind != "O":
        return _rank_bytes(column)
    return _rank([_exactly(value) for value in python_values(column)])


def _exactly(value: object) -> str:
    """Text that is the same for two values only if they are the same."""
    if type(value) in (str, int, float, bool, type(None)):
        return repr(value)
    if isinstance(value, list | tuple):
        return f"{type(value).__name__}({','.join(map(_exactly, value))})"
    if isinstance(value, dict):
        return f"dict({_exactly(list(value.items()))})"
    return str(joblib.hash(value, "sha1"))


def _rank(keys: list[Any]) -> Ints:
    place = {key: rank for rank, key in enumerate(sorted(set(keys)))}
    return np.array([place[key] for key in keys])


def _rank_bytes(values: Array) -> Ints:
    as_bytes = np.ascontiguousarray(values).reshape(len(values), -1).view(np.uint8)
    return np.unique(as_bytes.view(f"V{as_bytes.shape[1]}").ravel(), return_inverse=True)[1]
