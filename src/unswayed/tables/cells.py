"""One column of anything to canonical cells: each a number, text, or missing.

A cell is read by itself and never by its neighbours, so no row can change how another is read.
"""

import math
import re
import unicodedata
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from functools import lru_cache
from numbers import Real
from typing import Any

import joblib
import narwhals as nw
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from unswayed.arrays import Array, Floats, Ints
from unswayed.errors import InputError
from unswayed.tables.dates import MAYBE_DATE, days_in, days_of, days_since_1970, read_date
from unswayed.tables.numbers import (
    MAYBE_AMOUNT,
    TWO_WAYS,
    doubtful_number,
    matches,
    read_numbers,
    read_plain_numbers,
)
from unswayed.tables.schema import Doubt, Schema

#: Longer text is cut short, so that one cell cannot exhaust time or memory.
MAX_CELL_LENGTH = 10_000
NOT_TEXT = -1
#: Marks on a cell, of what its number or its absence no longer shows. Other cells have 0.
DATE, DECIMAL_COMMA, THOUSANDS_COMMA, MISFIT = range(1, 5)
MISSING_WORDS = ("", "na", "n/a", "nan", "<na>", "nat", "null", "?", "#n/a")
_MISSING_FEATURES = pa.array([*MISSING_WORDS, "none", "-", "#div/0!", "#value!", "#ref!", "#num!"])
_TRUTH_WORDS = pa.array(["false", "true"])
_WHOLE = re.compile(r"\+?(-?)0*([0-9]{1,100})(?:\.0*)?")
_MOST_NESTING = 20
_MOST_BYTES_TO_REMEMBER = 100
_NO_TEXTS = pa.array([], pa.large_string())
_TICKS_A_SECOND = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}


@dataclass(frozen=True)
class Cells:
    """`numbers` is NaN where a cell is not one; `codes` points into the sorted `texts`."""

    numbers: Floats
    codes: Ints
    texts: pa.Array
    doubts: tuple[Doubt, ...] = ()
    marks: Array | None = None

    @classmethod
    def of_numbers(cls, numbers: Floats) -> "Cells":
        return cls(numbers, np.broadcast_to(np.int32(NOT_TEXT), len(numbers)), _NO_TEXTS)

    @classmethod
    def of_texts(cls, numbers: Floats, codes: Ints, texts: pa.Array) -> "Cells":
        """From texts in any order, which may repeat or go unused."""
        distinct = texts.take(np.unique(codes[codes != NOT_TEXT])).unique().sort()
        recode = np.append(pc.index_in(texts, distinct).fill_null(NOT_TEXT), NOT_TEXT)
        return cls(numbers, recode[codes], distinct)


def tidy_name(name: object) -> str:
    """A column name without the differences that people do not mean."""
    return " ".join(unicodedata.normalize("NFKC", str(name)).casefold().replace("_", " ").split())


@lru_cache(maxsize=2**15)
def name_order(name: str) -> tuple[list[Any], str]:
    """Sorts columns whatever their letter case, with x2 before x10."""
    pieces = re.split(r"([0-9]{1,30})", tidy_name(name))
    return [int(piece) if place % 2 else piece for place, piece in enumerate(pieces)], name


def tidy_text(strings: pa.Array) -> pa.Array:
    """Text in lower case, in one Unicode form, with single spaces."""
    strings = pc.utf8_slice_codeunits(
        strings, 0, 100 * MAX_CELL_LENGTH
    )  # NFKC can grow it 18-fold.
    strings = pc.utf8_lower(pc.utf8_normalize(strings, "NFKC"))
    strings = pc.replace_substring_regex(
        strings, r"[\s\pZ\x00\x{feff}]{2,}|[\t-\r\x00\x{feff}]", " "
    )
    return pc.utf8_slice_codeunits(pc.utf8_trim_whitespace(strings), 0, MAX_CELL_LENGTH)


def as_column(values: Any) -> pa.Array | Array:
    """A series, array or list as an Arrow array, or a NumPy one of numbers, times or objects."""
    if isinstance(values, pa.Array | pa.ChunkedArray):
        return plain_arrow(values)
    if isinstance(values, np.ma.MaskedArray):
        return np.where(np.ma.getmaskarray(values), np.array(None), as_objects(values.data))
    # Not through Arrow, which calls a column of objects text after a look at its first rows.
    if isinstance(getattr(values, "dtype", None), np.dtype):
        values = values if isinstance(values, np.ndarray) else np.asarray(values)
        return values if values.dtype.kind in "biufmMO" else values.astype(object)
    series = nw.from_native(values, series_only=True, pass_through=True)
    if isinstance(series, nw.Series):
        # Polars hands Arrow the addresses of its objects.
        with suppress(pa.ArrowException, TypeError, ValueError):
            if series.dtype != nw.Object:
                return as_column(series.to_arrow())
        return as_column(series.to_list())
    return np.fromiter(values, dtype=object)


def plain_arrow(column: pa.Array | pa.ChunkedArray) -> pa.Array:
    """One array with no dictionary, whose text is valid UTF-8 and may pass 2 GB."""
    if isinstance(column, pa.ChunkedArray):
        chunks = [plain_arrow(chunk) for chunk in column.chunks or [pa.array([], column.type)]]
        return chunks[0] if len(chunks) == 1 else pa.concat_arrays(chunks)
    if pa.types.is_dictionary(column.type):
        return plain_arrow(column.dictionary).take(column.indices)
    if column.type in (pa.binary(), pa.binary_view()):
        return column.cast(pa.large_binary())
    if column.type not in (pa.string(), pa.large_string(), pa.string_view()):
        return column
    try:
        column.validate(full=True)
    except pa.ArrowInvalid:
        cells = column.cast(pa.large_binary()).to_pylist()
        return as_strings(None if cell is None else cell.decode(errors="replace") for cell in cells)
    return column.cast(pa.large_string())


def strings_in(column: pa.Array | Array) -> pa.Array | None:
    """The cells that are text, with null for the others; None if there can be none."""
    if isinstance(column, pa.Array):
        return column if column.type == pa.large_string() else None
    if column.dtype != object or not any(isinstance(cell, str) for cell in column):
        return None
    return as_strings(cell if isinstance(cell, str) else None for cell in column)


def may_hold_more(column: pa.Array | Array) -> bool:
    """A quick test, false for most columns, for cells that are more than a number or plain text."""
    if isinstance(column, pa.Array) and column.type != pa.large_string():
        kind = column.type
        return (
            not pa.types.is_primitive(kind) or pa.types.is_time(kind) or pa.types.is_duration(kind)
        )
    if isinstance(column, np.ndarray):
        if column.dtype != object:
            return column.dtype.kind == "m"
        kinds = set(map(type, column)) - {float, int, bool, type(None), date, datetime}
        if kinds != {str}:
            return bool(kinds)
        column = as_strings({cell for cell in column if type(cell) is str})
    text = np.frombuffer(column.buffers()[2] or b"", np.uint8)
    # Numbers, dates and their separators are all within these bytes.
    if not len(text) or ord(")") < text.min() <= text.max() <= ord("9"):
        return False
    return bool(
        matches(column, rf"{MAYBE_AMOUNT}|^\s*(?:[\[{{(]|tensor\(|array\(|data:image/)").any()
    )


def read_cells(values: Any, schema: Schema, *, dates: bool = True) -> Cells:
    """The canonical cells of one column. Dates become days since 1970; true and false, 1 and 0."""
    if isinstance(values, Cells):
        return values
    column = as_column(values)
    if isinstance(column, np.ndarray):
        if column.dtype.kind == "O":
            return _read_objects(column, schema, dates)
        if column.dtype.kind not in "mM":
            return _numeric(column)
        column = pa.array(column.astype(f"{column.dtype.kind}8[us]"))
    kind = column.type
    if pa.types.is_large_string(kind):
        return _read_strings(column, schema, dates)
    if pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_boolean(kind):
        return _numeric(column.cast(pa.float64(), safe=False))
    if pa.types.is_date(kind):
        return _dated(_numeric(column.cast(pa.date32()).cast(pa.int32())))
    if pa.types.is_timestamp(kind) or pa.types.is_duration(kind):
        ticks, rate = column.cast(pa.int64()), _TICKS_A_SECOND[kind.unit]
        seconds, part = np.divmod(np.asarray(ticks.fill_null(0)), rate)
        cells = _numeric(np.where(ticks.is_null(), np.nan, days_of(seconds, part * 10**6 // rate)))
        return _dated(cells) if pa.types.is_timestamp(kind) else cells
    return _read_objects(python_values(column), schema, dates)


def python_values(column: pa.Array | Array) -> Iterable[Any]:
    """A column's cells as Python values. A time too large for Python is missing."""

    def value(cell: pa.Scalar) -> object:
        try:
            return cell.as_py()
        except (OverflowError, ValueError):
            return None

    if isinstance(column, np.ndarray):
        # NumPy turns nanoseconds into bare integers.
        return column.astype(f"{column.dtype.kind}8[us]") if column.dtype.kind in "mM" else column
    try:
        return list(column.to_pylist())
    except (OverflowError, ValueError):
        return map(value, column)


def as_objects(values: Any) -> Array:
    """A column as a NumPy array of Python values."""
    cells = python_values(as_column(values))
    return cells.astype(object) if isinstance(cells, np.ndarray) else np.fromiter(cells, object)


def is_missing(value: object) -> bool:
    """Whether a Python value is one of the libraries' missing values."""
    if type(value) in (str, int):
        return False
    if value is None or type(value).__name__ in ("NAType", "NaTType", "MaskedConstant"):
        return True
    if isinstance(value, Decimal):
        return value.is_nan()
    inexact = isinstance(value, float | np.floating | np.datetime64 | np.timedelta64)
    return inexact and bool(value != value)


def as_strings(texts: Iterable[str | None]) -> pa.Array:
    """Python strings for Arrow, which refuses the lone surrogates that JSON allows."""
    encoded = [None if text is None else text.encode(errors="replace") for text in texts]
    return pa.array(encoded, pa.large_string())


def _numeric(values: Any) -> Cells:
    return Cells.of_numbers(np.asarray(values, dtype=np.float64) + 0.0)  # -0.0 becomes 0.0


def _dated(cells: Cells) -> Cells:
    return replace(cells, marks=np.int8(DATE) * ~np.isnan(cells.numbers))


def _read_objects(values: Iterable[object], schema: Schema, dates: bool) -> Cells:
    kinds = set(map(type, values := list(values)))
    if kinds <= {float, type(None)}:
        return _numeric(values)
    plain = [value if type(value) in (str, float) else _number_or_text(value) for value in values]
    numbers = np.array([value if type(value) is float else math.nan for value in plain]) + 0.0
    strings = as_strings(value if isinstance(value, str) else None for value in plain)
    cells = _read_strings(strings, schema, dates)
    numbers = np.where(np.isnan(numbers), cells.numbers, numbers)
    marks = cells.marks
    if any(issubclass(kind, date | np.datetime64) for kind in kinds):
        is_date = [isinstance(value, date | np.datetime64) for value in values] & ~np.isnan(numbers)
        marks = np.where(is_date, DATE, 0 if marks is None else marks).astype(np.int8)
    return replace(cells, numbers=numbers, marks=marks)


def _number_or_text(value: object, depth: int = 0) -> float | str:
    if is_missing(value):
        return math.nan
    if isinstance(value, np.datetime64 | np.timedelta64):
        value = value.astype(f"{value.dtype.char}8[us]").item()
    match value:
        case Real() | Decimal() | np.bool_():
            try:
                return float(value)
            except OverflowError:
                return -math.inf if value < 0 else math.inf
        case datetime():
            return days_since_1970(value)
        case date():
            return days_since_1970(datetime.combine(value, time()))
        case timedelta():
            return days_in(value)
        case str() | time():
            return str(value)
        case bytes():
            return value.decode(errors="replace")
        case np.ndarray():
            return _number_or_text(value.tolist(), depth)
        case list() | tuple():
            parts = value if depth < _MOST_NESTING else ()
            return f"[{' '.join(str(_number_or_text(part, depth + 1)) for part in parts)}]"
        case dict():
            return _number_or_text(sorted(value.items(), key=lambda item: str(item[0])), depth)
    # Other objects may print their address, which differs from run to run.
    return str(joblib.hash(value))


def _read_strings(strings: pa.Array, schema: Schema, dates: bool) -> Cells:
    if len(strings) == 1 and strings.nbytes <= _MOST_BYTES_TO_REMEMBER:
        return _read_one(strings[0].as_py(), schema.decimal, schema.date_order, dates)
    return _read_many(strings, schema, dates)


@lru_cache(maxsize=2**14)
def _read_one(text: str | None, decimal: str, date_order: str | None, dates: bool) -> Cells:
    """Single queries repeat their categories, and reading a column has a large fixed cost."""
    return _read_many(as_strings([text]), Schema(decimal, date_order), dates)


def _read_many(strings: pa.Array, schema: Schema, dates: bool) -> Cells:
    encoded = strings.fill_null("").dictionary_encode()
    spellings, spelling_of_row = encoded.dictionary, np.asarray(encoded.indices)
    numbers = read_plain_numbers(spellings, schema.decimal)
    rest = np.flatnonzero(np.isnan(numbers))
    tidied = tidy_text(spellings.take(rest))
    found = read_numbers(tidied, schema.decimal)
    truths = np.asarray(pc.index_in(tidied, _TRUTH_WORDS), dtype=np.float64)
    found = np.where(np.isnan(found), truths, found)

    doubts, marks, undated = [], np.zeros(len(spellings), np.int8), np.isnan(found)
    if not undated.all():
        comma = THOUSANDS_COMMA if schema.decimal == "." else DECIMAL_COMMA
        marks[rest[matches(tidied, TWO_WAYS.format(mark=","))]] = comma
    if example := doubtful_number(spellings, schema.decimal):
        taken = read_numbers(pa.array([example]), schema.decimal)[0]
        what = f"{example!r} could have a decimal or a thousands mark, and was read as {taken:g}"
        doubts.append(Doubt(what, "decimal", (".", ",")))
    if dates and (example := _fill_in_dates(tidied, found, schema.date_order)):
        what = (
            f"dates like {example!r} could be day-first or month-first, so only the year was read"
        )
        doubts.append(Doubt(what, "date_order", ("dmy", "mdy")))
    numbers[rest], marks[rest[undated & ~np.isnan(found)]] = found, DATE
    is_text = np.isnan(found) & ~np.asarray(pc.is_in(tidied, _MISSING_FEATURES))
    texts = tidied.filter(is_text).unique().sort()
    codes = np.full(len(spellings), NOT_TEXT, dtype=np.int32)
    codes[rest[is_text]] = pc.index_in(tidied.filter(is_text), texts)
    own = marks[spelling_of_row] if marks.any() else None
    return Cells(numbers[spelling_of_row] + 0.0, codes[spelling_of_row], texts, tuple(doubts), own)


def _fill_in_dates(tidied: pa.Array, numbers: Floats, order: str | None) -> str | None:
    """Write the dates into `numbers`, and return one that is ambiguous, if any is."""
    ambiguous = None
    places = np.flatnonzero(np.isnan(numbers) & matches(tidied, MAYBE_DATE))
    for place, text in zip(places, tidied.take(places).to_pylist(), strict=True):
        if found := read_date(text, order):
            numbers[place] = found.days
            ambiguous = ambiguous or (text if found.ambiguous else None)
    return ambiguous


def refuse_rounded(column: pa.Array | Array, what: str, owners: Array | None = None) -> None:
    """Identifiers in a column of floats have lost their last digits, if they are long.

    With `owners`, it takes most of them, so that one cannot stop the job by writing most rows.
    """
    is_float = (
        column.dtype.kind == "f"
        if isinstance(column, np.ndarray)
        else pa.types.is_floating(column.type)
    )
    if not is_float:
        return
    is_long = np.abs(np.asarray(column, np.float64)) > 2**53
    if owners is None:
        n_long, count = int(is_long.sum()), len(is_long)
    else:
        n_long, count = len(np.unique(owners[is_long])), len(np.unique(owners))
    if 2 * n_long > count:
        raise InputError(
            f"{what} are long numbers stored as floats, which merges them. Read them as text or "
            "whole numbers; in pandas, with dtype='Int64'."
        )


def read_names(values: Any, schema: Schema) -> Cells:
    """`read_cells` for identifiers: a whole number too long for a float stays exact, as text."""
    column = as_column(values)
    cells = read_cells(column, schema)
    long = np.flatnonzero(np.abs(cells.numbers) >= 2**53)
    written = [
        str(cell).strip() if type(cell) is not int or cell.bit_length() < 400 else ""
        for cell in as_objects(column.take(long))
    ]
    whole = [_WHOLE.fullmatch(text) for text in written]
    long = long[np.array([found is not None for found in whole], bool)]
    if not len(long):
        return cells
    numbers, codes = np.array(cells.numbers), np.array(cells.codes)
    numbers[long], codes[long] = np.nan, len(cells.texts) + np.arange(len(long))
    digits = as_strings(found[1] + found[2] for found in whole if found)
    return Cells.of_texts(numbers, codes, pa.concat_arrays([cells.texts, digits]))
