"""A table of canonical cells, from whatever the user has."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import accumulate
from typing import Any, TypeVar

import narwhals as nw
import numpy as np
import pyarrow as pa
from scipy import sparse

from unswayed.arrays import Array, Bools, Floats, Ints, Native
from unswayed.compute import blocks, in_threads
from unswayed.errors import InputError, suggest
from unswayed.tables.cells import (
    NOT_TEXT,
    Cells,
    as_strings,
    name_order,
    read_cells,
    read_names,
    tidy_name,
)
from unswayed.tables.choices import Cap
from unswayed.tables.schema import Doubt, Part, Schema

MAX_COLUMNS = 20_000
_COLUMNS_AT_ONCE, _FEWEST_ROWS_FOR_THREADS = 8, 100_000
Result = TypeVar("Result")


@dataclass(frozen=True)
class Table:
    """Rows of cells that are each a number, text or missing.

    Attributes:
        names: The columns' names, or None if they are known by position.
        numbers: Rows by columns; NaN where a cell is not a number. A column of vectors alone may
            keep its 32 bits, so compute with `floats`.
        codes: Rows by columns; a place in `texts`, or -1 where a cell is not text.
        texts: Each column's distinct texts in byte order, one column after another.
        doubts: Remarks on cells that could have been read another way.
        marks: For a column's place, each cell's mark, if any has one.
        features, parts, caps: If it was spread from other columns: their names, how they came
            apart, and how safe that choice is.
    """

    names: tuple[str, ...] | None
    numbers: Floats
    codes: Ints
    texts: pa.Array
    doubts: tuple[Doubt, ...] = ()
    marks: dict[int, Array] = field(default_factory=dict)
    features: tuple[str, ...] = ()
    parts: tuple[Part, ...] = ()
    caps: tuple[Cap, ...] = ()

    def __len__(self) -> int:
        return len(self.numbers)

    @property
    def shape(self) -> tuple[int, ...]:
        return self.numbers.shape

    @property
    def floats(self) -> Floats:
        return np.ascontiguousarray(self.numbers, np.float64)

    def has_features(self) -> Bools:
        """Which rows have a cell that is not missing."""
        return np.asarray((~np.isnan(self.numbers) | (self.codes != NOT_TEXT)).any(axis=1))

    def columns_of_text(self) -> str:
        """A few of the columns that are mostly text, for a message."""
        places = np.flatnonzero((self.codes[:1000] != NOT_TEXT).mean(axis=0) > 0.5)[:5]
        return ", ".join(repr(self.names[place] if self.names else int(place)) for place in places)

    def __getitem__(self, rows: Any) -> "Table":
        marks = {column: own[rows] for column, own in self.marks.items()}
        return replace(self, numbers=self.numbers[rows], codes=self.codes[rows], marks=marks)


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


def columns_by_name(X: Native) -> list[Any]:
    """The columns in the order of their names, if they have any."""
    names, columns = columns_of(X)
    pairs = sorted(zip(names or (), columns, strict=False), key=lambda pair: name_order(pair[0]))
    return [column for _, column in pairs] or columns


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


def read_table(
    X: Native,
    schema: Schema,
    wanted: Sequence[str] | None = None,
    build: Callable[[tuple[str, ...] | None, Sequence[Any], Schema], Table] | None = None,
) -> Table:
    """Canonical cells of X. If X names its columns, `wanted` picks and orders them.

    `build` takes the place of `table_of`. A matrix of numbers needs neither, unless it is `wanted`
    as named columns.
    """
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
        and not (schema.categories or (wanted and build))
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
    return (build or table_of)(names, columns, schema)


def check_width(n_columns: int) -> None:
    if n_columns > MAX_COLUMNS:
        raise InputError(f"the table has {n_columns:,} columns; the limit is {MAX_COLUMNS:,}.")


def by_column(work: Callable[[int], Result], n_columns: int, n_rows: int) -> Iterator[Result]:
    """Long columns in threads, a few at a time."""
    for some in blocks(n_columns, _COLUMNS_AT_ONCE):
        places = range(n_columns)[some]
        yield from (
            in_threads(work, places, "Reading")
            if n_rows > _FEWEST_ROWS_FOR_THREADS
            else map(work, places)
        )


def numbered(count: int) -> tuple[str, ...]:
    """The names of columns that have none."""
    return tuple(str(place + 1) for place in range(count))


def table_of(names: tuple[str, ...] | None, columns: Sequence[Any], schema: Schema) -> Table:
    """Canonical cells of columns of one length. Any may be `Cells`, even of a matrix of numbers."""
    read = [column.numbers if isinstance(column, Cells) else None for column in columns]
    widths = [1 if own is None or own.ndim == 1 else own.shape[1] for own in read]
    shown = names or numbered(sum(widths))
    categories = {find_column(name, shown, "the table") for name in schema.categories}
    n_rows = len(columns[0] if read[0] is None else read[0]) if columns else 0
    whole = read[0] if len(read) == 1 and widths[0] > 1 else None
    numbers = np.empty((n_rows, len(shown))) if whole is None else whole
    codes = np.broadcast_to(np.int32(NOT_TEXT), numbers.shape)
    texts, doubts, marks, n_texts = [as_strings([])], [], {}, 0

    def cells_of(at: int) -> Cells:
        is_category = starts[at] in categories and not isinstance(columns[at], Cells)
        return (
            _as_category(read_names(columns[at], schema))
            if is_category
            else read_cells(columns[at], schema)
        )

    starts = list(accumulate(widths, initial=0))
    for cells, place, width in zip(
        by_column(cells_of, len(columns), n_rows), starts, widths, strict=False
    ):
        if whole is None:
            numbers[:, place : place + width] = cells.numbers.reshape(n_rows, width)
        if len(cells.texts):
            codes = codes if n_texts else np.array(codes, order="C")
            codes[:, place] = np.where(cells.codes == NOT_TEXT, NOT_TEXT, cells.codes + n_texts)
            texts.append(cells.texts)
            n_texts += len(cells.texts)
        if cells.marks is not None:
            marks[place] = cells.marks
        doubts += [doubt.in_column(shown[place]) for doubt in cells.doubts]
    return Table(names, numbers, codes, pa.concat_arrays(texts), tuple(doubts), marks)


def _as_category(cells: Cells) -> Cells:
    """Turn the numbers into one-word texts."""
    is_number = ~np.isnan(cells.numbers)
    values, value_of_row = np.unique(cells.numbers[is_number], return_inverse=True)
    words = as_strings(value.tobytes().hex() for value in values.astype(">f8").view("V8"))
    codes = np.array(cells.codes)
    codes[is_number] = len(cells.texts) + value_of_row
    return Cells.of_texts(
        np.full(len(codes), np.nan), codes, pa.concat_arrays([cells.texts, words])
    )
