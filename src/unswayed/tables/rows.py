"""Count, pick and compare the rows of the user's X without changing its type."""

from itertools import pairwise
from typing import Any

import joblib
import narwhals as nw
import numpy as np
from scipy import sparse

from unswayed.arrays import Array, Ints, Matrix, Native
from unswayed.errors import InputError
from unswayed.tables.cells import as_column, python_values
from unswayed.tables.table import Table, columns_by_name, find_columns


def indexable(X: Native) -> Native:
    """X as it is, unless its rows cannot be picked."""
    if sparse.issparse(X):
        return X.tocsr()
    if isinstance(X, np.ma.MaskedArray):
        return unmasked(X)
    if X is None or isinstance(X, str | bytes | dict) or getattr(X, "shape", None) == ():
        raise InputError(f"X must hold rows, as an array, frame or list does; got {type(X)}.")
    if nw.dependencies.is_polars_lazyframe(X):
        raise InputError("X is a lazy frame; collect it first.")
    if nw.dependencies.is_pandas_dataframe(X) and not X.columns.is_unique:
        raise InputError("X has several columns of the same name.")
    if isinstance(X, list | tuple | Table | np.ndarray) or _wrap(X) is not None:
        return X
    return np.asarray(X) if hasattr(X, "__array__") else list(X)


def unmasked(values: Any) -> Any:
    """A masked array with NaN or None for its masked cells; anything else as it is."""
    if not isinstance(values, np.ma.MaskedArray):
        return values
    if values.dtype.kind not in "biuf":
        return as_column(values)
    return np.where(np.ma.getmaskarray(values), np.nan, values.data)


def count_rows(X: Native) -> int:
    return int(X.shape[0]) if hasattr(X, "shape") else len(X)


def take_rows(X: Native, rows: Ints | slice) -> Native:
    """These rows, in a container like X's. A pandas index is reset, as it tells of other rows."""
    if isinstance(X, list | tuple):
        return X[rows] if isinstance(rows, slice) else [X[row] for row in rows]
    wrapped = _wrap(X)
    return X[rows] if wrapped is None else nw.maybe_reset_index(wrapped[rows]).to_native()


def without_negative_zeros(X: Native) -> Native:
    """An array of floats with -0.0 as 0.0, so that such rows are copies, as in a sparse matrix."""
    if not (type(X) is np.ndarray and X.dtype in (np.float32, np.float64) and X.size):
        return X
    bits = X.view(f"i{X.itemsize}")
    return X + X.dtype.type(0) if bits.min() == np.iinfo(bits.dtype).min else X


def pixel_levels(X: Native) -> float | None:
    """The value of white, if X looks like images: 1 or 255."""
    if sparse.issparse(X) or X.ndim <= 2 or not 0 <= X.min() <= X.max() <= 255:
        return None
    return 1.0 if X.max() <= 1 else 255.0


def unshared(X: Native) -> Native:
    """X in a form that a learner cannot write through to other learners."""
    if not isinstance(X, np.ndarray):
        return take_rows(X, np.arange(count_rows(X)))
    view = X.view()
    view.flags.writeable = False
    return view


def index_of(X: Native) -> Any:
    """The index of a pandas frame or series; otherwise None."""
    wrapped = _wrap(X)
    return None if wrapped is None else nw.maybe_get_index(wrapped)


def as_matrix(X: Native) -> Matrix | None:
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


def number_matrix(X: Native) -> Matrix:
    """X as a matrix of floats, refused in scikit-learn's words if it cannot be one."""
    matrix = as_matrix(X)
    if matrix is None or not all(matrix.shape):
        from sklearn.utils import check_array

        matrix = as_matrix(check_array(X, "csr", dtype=np.float64, ensure_all_finite=False))
    return matrix


def query_matrix(X: Native, n_features: int) -> Matrix:
    """Queries as finite floats."""
    matrix = number_matrix(X)
    if not np.isfinite(matrix.data if sparse.issparse(matrix) else matrix).all():
        raise InputError("X has NaN or infinity, which this model cannot be asked about.")
    if matrix.shape[1] != n_features:
        raise InputError(f"X has {matrix.shape[1]} features, but {n_features} were fitted.")
    return matrix


def like_rows(rows: Native, X: Native) -> Native:
    """The rows with X's container, columns and types, so that they can be stacked under it."""
    wrapped, model = _wrap(rows), _wrap(X)
    if isinstance(wrapped, nw.DataFrame) and isinstance(model, nw.DataFrame):
        places = find_columns(
            list(map(str, model.columns)), list(map(str, wrapped.columns)), "query"
        )
        renamed = wrapped[:, places].rename(
            {wrapped.columns[p]: n for p, n in zip(places, model.columns, strict=True)}
        )
        return take_rows(stack_rows([take_rows(X, slice(0)), renamed.to_native()]), slice(None))
    if sparse.issparse(X):
        return sparse.csr_array(rows, dtype=X.dtype)
    if isinstance(X, np.ndarray):
        exact = X.dtype.kind not in "fO"
        return np.asarray(
            rows.toarray() if sparse.issparse(rows) else rows, None if exact else X.dtype
        )
    if (model is None) != (wrapped is None):
        raise InputError(f"query must be a {type(X).__name__}, like X.")
    return list(rows) if model is None else rows


def stack_rows(parts: list[Native]) -> Native:
    """Containers of one kind, one after another."""
    if isinstance(parts[0], list | tuple):
        return [row for part in parts for row in part]
    if sparse.issparse(parts[0]):
        return sparse.vstack(parts, format="csr")
    if isinstance(parts[0], np.ndarray):
        return np.concatenate(parts)
    wrapped = [_wrap(part) for part in parts]
    if isinstance(wrapped[0], nw.DataFrame):
        return nw.maybe_reset_index(nw.concat(wrapped)).to_native()
    frame = nw.concat([series.alias("cell").to_frame() for series in wrapped])
    return nw.maybe_reset_index(frame)["cell"].alias(wrapped[0].name).to_native()


def identity_keys(X: Native, rows: Ints) -> list[Array]:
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
        return [_rank([exactly(row) for row in picked])]
    return [_rank_column(as_column(column)) for column in columns_by_name(picked)]


def _wrap(X: Native) -> Any:
    wrapped = nw.from_native(X, eager_only=True, allow_series=True, pass_through=True)
    return wrapped if isinstance(wrapped, nw.DataFrame | nw.Series) else None


def _rank_column(column: Any) -> Ints:
    if isinstance(column, np.ndarray) and column.dtype.kind != "O":
        return _rank_bytes(column)
    return _rank([exactly(value) for value in python_values(column)])


def exactly(value: object) -> str:
    """Text that is the same for two values only if they are the same."""
    if type(value) in (str, int, float, bool, type(None)):
        return repr(value)
    if isinstance(value, list | tuple):
        return f"{type(value).__name__}({','.join(map(exactly, value))})"
    if isinstance(value, dict):
        return f"dict({exactly(list(value.items()))})"
    return str(joblib.hash(value, "sha1"))


def _rank(keys: list[Any]) -> Ints:
    place = {key: rank for rank, key in enumerate(sorted(set(keys)))}
    return np.array([place[key] for key in keys])


def _rank_bytes(values: Array) -> Ints:
    as_bytes = np.ascontiguousarray(values).reshape(len(values), -1).view(np.uint8)
    return np.unique(as_bytes.view(f"V{as_bytes.shape[1]}").ravel(), return_inverse=True)[1]
