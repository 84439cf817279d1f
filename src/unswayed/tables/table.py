"""A table of canonical cells, from whatever the user has."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import narwhals as nw
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from unswayed.arrays import Bools, Floats, Ints, Native
from unswayed.errors import InputError, suggest
from unswayed.tables.cells import NOT_TEXT, Cells, as_strings, read_cells, tidy_name
from unswayed.tables.schema import Doubt, Schema

MAX_COLUMNS = 20_000


@dataclass(frozen=True)
class Table:
    """Rows of cells that are each a number, text or missing.

    Attributes:
        names: The columns' names, or None if they are known by position.
        numbers: Rows by columns; NaN where a cell is not a number.
        codes: Rows by columns; a place in `texts`, or -1 where a cell is not text.
        texts: Each column's distinct texts in byte order, one column after another.
        doubts: Remarks on cells that could have been read another way.
    """

    names: tuple[str, ...] | None
    numbers: Floats
    codes: Ints
    texts: pa.Array
    doubts: tuple[Doubt, ...] = ()

    def __len__(self) -> int:
        return len(self.numbers)

    @property
    def shape(self) -> tuple[int, ...]:
        return self.numbers.shape

    def has_features(self) -> Bools:
        """Which rows have a cell that is not missing."""
        return np.asarray((~np.isnan(self.numbers) | (self.codes != NOT_TEXT)).any(axis=1))

    def columns_of_text(self) -> str:
        """A few of the columns that are mostly text, for a message."""
        places = np.flatnonzero((self.codes[:1000] != NOT_TEXT).mean(axis=0) > 0.5)[:5]
        return ", ".join(repr(self.names[place] if self.names else int(place)) for place in places)

    def __getitem__(self, rows: Any) -> "Table":
        return replace(self, numbers=self.numbers[rows], codes=self.codes[rows])


def row_width(row: object) -> int:
    """The number of cells in one item of a list of rows, or -1 if it is a bare value."""
    is_row = isinstance(row, list | tuple) or (isinstance(row, np.ndarray) and row.ndim > 0)
    return len(row) if is_row else -1  # type: ignore[arg-type]


def columns_of(X: Native) -> tuple[tuple[str, ...] | None, list[Any]]:
    """The names, if it has any, and the columns of a frame, an array or a list of rows."""
    frame = nw.from_native(X, eager_only=True, pass_through=True)
    if isinstance(frame, nw.DataFrame):
        named = any(isinstance(name, str) for name in frame.columns)
        if frame.implementation.is_pandas():  # Far quicker than through the wrapper.
            columns = [column for _, column in frame.to_native().items()]
        else:
            columns = [column.to_native() for column in frame.iter_columns()]
        return (tuple(map(str, frame.columns)) if named else None), columns
    if isinstance(X, list | tuple):
        if len(widths := set(map(row_width, X))) > 1:
            raise InputError("the rows of X must all have the same number of cells.")
        if widths <= {-1}:
            return None, [X]
        return None, [list(column) for column in zip(*X, strict=True)]
    if isinstance(X, np.ndarray) and X.ndim > 1:
        cells = X if isinstance(X, np.ma.MaskedArray) else np.asarray(X)
        return None, list(cells.reshape(len(X), int(np.prod(X.shape[1:]))).T)
    return None, [X]


def find_column(wanted: str, names: Sequence[str], where: str) -> int:
    """The place of the column with this name, whatever its letter case or spacing."""
    if wanted in names:
        return names.index(wanted)
    tidied = [tidy_name(name) for name in names]
    if tidy_name(wanted) not in tidied:
        raise InputError(f"{where} has no column {wanted!r}.{suggest(wanted, names)}")
    if tidied.count(tidy_name(wanted)) > 1:
        raise InputError(f"{where} has several columns that could be {wanted!r}.")
    return tidied.index(tidy_name(wanted))


def find_columns(wanted: Sequence[str], names: Sequence[str], where: str) -> list[int]:
    """The places of these columns, each of which must be a column of its own."""
    exact = {name: place for place, name in enumerate(names)}
    places = [exact[name] if name in exact else find_column(name, names, where) for name in wanted]
    if len(set(places)) < len(places):
        absent = next(
            n for n, p in zip(wanted, places, strict=True) if n not in exact and places.count(p) > 1
        )
        raise InputError(f"{where} has no column {absent!r}.")
    return places


def read_table(X: Native, schema: Schema, wanted: Sequence[str] | None = None) -> Table:
    """Canonical cells of X. If X names its columns, `wanted` picks and orders them."""
    if isinstance(X, Table):
        return X
    shape = getattr(X, "shape", ())
    if wanted is None and len(shape) > 1:
        check_width(int(np.prod(shape[1:])))
    if sparse.issparse(X):
        X = X.toarray()
    if (
        isinstance(X, np.ndarray)
        and X.dtype.kind in "biuf"
        and X.ndim > 1
        and not schema.categories
    ):
        numbers = np.add(
            X.reshape(len(X), int(np.prod(shape[1:]))), 0.0, dtype=np.float64, order="C"
        )
        return Table(
            None,
            np.asarray(numbers),
            np.broadcast_to(np.int32(NOT_TEXT), numbers.shape),
            as_strings([]),
        )
    if isinstance(X, list | tuple) and all(isinstance(row, dict) for row in X) and X:
        raise InputError("X is a list of records, whose keys any row could change; pass a frame.")
    names, columns = columns_of(X)
    if wanted is not None and names is not None:
        columns = [columns[place] for place in find_columns(wanted, names, "X")]
        names = tuple(wanted)
    return table_of(names, columns, schema)


def check_width(n_columns: int) -> None:
    if n_columns > MAX_COLUMNS:
        raise InputError(f"the table has {n_columns:,} columns; the limit is {MAX_COLUMNS:,}.")


def table_of(names: tuple[str, ...] | None, columns: Sequence[Any], schema: Schema) -> Table:
    """Canonical cells of columns that are all the same length."""
    shown = names or tuple(str(place + 1) for place in range(len(columns)))
    categories = {find_column(name, shown, "the table") for name in schema.categories}
    shape = (len(columns[0]) if columns else 0, len(columns))
    numbers, codes = np.empty(shape), np.full(shape, NOT_TEXT, dtype=np.int32)
    texts, doubts, n_texts = [pa.array([], pa.large_string())], [], 0
    for place, column in enumerate(columns):
        cells = read_cells(column, schema)
        if place in categories:
            cells = _as_category(cells)
        numbers[:, place] = cells.numbers
        if len(cells.texts):
            codes[:, place] = np.where(cells.codes == NOT_TEXT, NOT_TEXT, cells.codes + n_texts)
            texts.append(cells.texts)
            n_texts += len(cells.texts)
        doubts += [doubt.in_column(shown[place]) for doubt in cells.doubts]
    return Table(names, numbers, codes, pa.concat_arrays(texts), tuple(doubts))


def _as_category(cells: Cells) -> Cells:
    """Turn the numbers into one-word texts."""
    is_number = ~np.isnan(cells.numbers)
    values, value_of_row = np.unique(cells.numbers[is_number], return_inverse=True)
    words = as_strings(value.tobytes().hex() for value in values.astype(">f8").view("V8"))
    texts = pa.concat_arrays([cells.texts, words])
    codes = np.array(cells.codes)
    codes[is_number] = len(cells.texts) + value_of_row
    distinct = texts.unique().sort()
    recode = np.append(pc.index_in(texts, distinct), NOT_TEXT)
    return Cells(np.full(len(codes), np.nan), recode[codes], distinct)
