"""Cells that hold a list of numbers or an object, typed or written out. Each is read by itself."""

import ast
import json
import re
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal
from numbers import Real
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from unswayed.arrays import Array, Floats, Ints
from unswayed.compute import blocks
from unswayed.tables.cells import as_objects, plain_arrow, strings_in, tidy_name
from unswayed.tables.numbers import matches
from unswayed.tables.rows import without_negative_zeros

#: A column as `as_column` gives it.
Column = Any
_NUMBER = r"(?:np\.\w+\()?[-+]?(?:(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?|nan|null|none|inf|infinity)\)?"
_NUMBERS = rf"\s*{_NUMBER}(?:(?:\s*,\s*|\s+){_NUMBER})*\s*,?\s*"
_CALL, _END_OF_CALL = r"(?:tensor|array)\(", r"(?:,\s*dtype=[\w.]+)?\)"
_LIST = (
    rf"(?i)^\s*(?:[\[{{]\[?{_NUMBERS}\]?[\]}}]|{_CALL}\[\[?{_NUMBERS}\]?\]{_END_OF_CALL}|"
    rf"\({_NUMBER}(?:, {_NUMBER})+\))\s*$"
)
_CUT_LIST = r"^\s*\[[-+\d\s.,e]*\s\.\.\.[-+\d\s.,e]*\]\s*$"
_MOST_BRACKETS, _LONGEST_PYTHON = 100, 100_000
_LEAST_BYTES_OF_A_FILE = 33
_CELLS_IN_A_BLOCK = 2**20
_PLAIN_TYPES: frozenset[type] = frozenset(
    {str, float, int, bool, type(None), list, dict, np.ndarray}
)
LIST_TYPES = (pa.ListType, pa.LargeListType, pa.FixedSizeListType)


@dataclass(frozen=True)
class Vectors:
    """The rows that hold a list of numbers, with its length; and the lists, in runs of rows."""

    rows: Ints
    lengths: Ints
    lists: list[tuple[Ints, Any]]

    def matrix(self, n_rows: int, length: int) -> Floats:
        """Rows by `length`, with NaN where a row has no such list."""
        fitting = np.zeros(n_rows, bool)
        fitting[self.rows[self.lengths == length]] = True
        if fitting.all() and (held := _in_place(self.lists[-1][1], n_rows * length)) is not None:
            return held.reshape(n_rows, length)
        numbers = np.empty((n_rows, length))
        numbers[~fitting] = np.nan
        for rows, lists in self.lists:
            for block in blocks(len(rows), max(_CELLS_IN_A_BLOCK // length, 1)):
                if (wanted := fitting[rows[block]]).any():
                    values = _values_of(lists[block], wanted).reshape(-1, length)
                    numbers[rows[block][wanted]] = values + 0.0  # -0.0 becomes 0.0
        return numbers


def read_vectors(column: Column) -> Vectors:
    found: list[tuple[Ints, Any, Any]] = [(np.empty(0, int), np.empty(0, int), [])]
    if isinstance(column, pa.Array) and _is_list_of_numbers(column.type):
        lengths = np.asarray(pc.list_value_length(column).fill_null(0))
        found.append((np.arange(len(column)), lengths, column))
    elif cells := _cells_of(column, list | tuple | np.ndarray):
        vectors = {row: one for row, cell in cells.items() if (one := _vector(cell)) is not None}
        lengths = np.array(list(map(len, vectors.values())), int)
        found.append((np.array(list(vectors), int), lengths, list(vectors.values())))
    if (strings := strings_in(column)) is not None:
        rows = np.flatnonzero(matches(strings, _LIST))
        lists = strings if len(rows) == len(strings) else strings.take(rows)
        for block in blocks(len(rows), 1024):
            lengths = np.asarray(pc.list_value_length(_split(lists[block])))
            found.append((rows[block], lengths, lists[block]))
    rows, lengths = (np.concatenate([one[at] for one in found]) for at in (0, 1))
    return Vectors(rows[lengths > 0], lengths[lengths > 0], [(one[0], one[2]) for one in found])


def read_objects(column: Column) -> dict[int, dict[Any, Any]]:
    """The cells that are objects, by row."""
    if isinstance(column, pa.Array) and pa.types.is_map(column.type):
        return {row: dict(cell) for row, cell in enumerate(as_objects(column)) if cell is not None}
    found = _cells_of(column, dict)
    if (strings := strings_in(column)) is not None:
        rows = np.flatnonzero(matches(strings, r'^\s*\{\s*["\']'))
        for row, text in zip(rows.tolist(), strings.take(rows).to_pylist(), strict=True):
            if text.count("{") + text.count("[") + text.count("(") <= _MOST_BRACKETS:
                found |= {row: cell} if isinstance(cell := _parsed(text), dict) else {}
    return found


def rows_by_key(column: Column) -> tuple[Ints, dict[str, Any]]:
    """The rows that hold an object, and those that have a value for each key.

    A struct's type has no say, since writers infer it from the cells.
    """
    if is_struct(column):
        fields = zip(column.type, column.flatten(), strict=True)
        filled = {field.name: np.flatnonzero(own.is_valid()) for field, own in fields}
        return np.flatnonzero(column.is_valid()), {
            key: own for key, own in filled.items() if len(own)
        }
    objects, found = read_objects(column), defaultdict(list)
    for row, cell in objects.items():
        for key in {str(key) for key, value in cell.items() if value is not None}:
            found[key].append(row)
    return np.array(list(objects), int), found


def children(column: Column, keys: list[str]) -> list[Column]:
    """The column of each key's values, with None where a cell lacks it."""
    if is_struct(column):
        fields = dict(zip((field.name for field in column.type), column.flatten(), strict=True))
        found = [value_of(fields, key) for key in keys]
        return [pa.nulls(len(column)) if one is None else plain_arrow(one) for one in found]
    objects, rows = read_objects(column), range(len(column))
    return [
        np.fromiter((value_of(objects.get(row, {}), key) for row in rows), object, len(rows))
        for key in keys
    ]


def value_of(cell: dict[Any, Any], key: str) -> Any:
    """By the key's own spelling, or else by another; whatever the order of the keys."""
    if key in cell:
        return cell[key]
    wanted = tidy_name(key)
    alike = sorted((own for own in cell if tidy_name(own) == wanted), key=repr)
    return cell[alike[0]] if alike else None


def is_struct(column: Column) -> bool:
    return isinstance(column, pa.Array) and bool(pa.types.is_struct(column.type))


def unreadable_rows(column: Column) -> dict[str, Ints]:
    """The rows that hold what no reading can make a feature of, by what to do about it."""
    files = [
        row
        for row, cell in _cells_of(column, object, unless=_PLAIN_TYPES).items()
        if hasattr(cell, "getbands") or (isinstance(cell, bytes) and _is_binary(cell))
    ]
    cut: Any = []
    if (strings := strings_in(column)) is not None:
        marked = np.flatnonzero(matches(strings, rf"^data:image/|{_CUT_LIST}"))
        is_file = matches(strings.take(marked), "^data")
        files, cut = [*files, *marked[is_file]], marked[~is_file]
    return {
        "images or other files. Save images in a folder for each class, or leave the column out": np.array(
            files, int
        ),
        "lists with ... for their middle. Save them whole, such as in Parquet": np.array(cut, int),
    }


def _cells_of(column: Column, kind: Any, unless: frozenset[type] = frozenset()) -> dict[int, Any]:
    """The cells of a Python type, by row."""
    if isinstance(column, pa.Array):
        is_whole = (
            column.type == pa.large_binary() if kind is object else pa.types.is_nested(column.type)
        )
        if (
            not is_whole
            or _is_list_of_numbers(column.type)
            or (is_struct(column) and kind is not dict)
        ):
            return {}
        column = as_objects(column)
    if column.dtype != object:
        return {}
    kinds = {own for own in set(map(type, column)) - unless if issubclass(own, kind)}
    return {row: cell for row, cell in enumerate(column) if type(cell) in kinds} if kinds else {}


def _is_list_of_numbers(kind: pa.DataType) -> bool:
    own = getattr(kind, "value_type", pa.null())
    is_number = pa.types.is_floating(own) or pa.types.is_integer(own) or pa.types.is_boolean(own)
    return isinstance(kind, LIST_TYPES) and is_number


def _vector(cell: Any) -> Array | None:
    """A list of lists of one length, such as a batch of one embedding, is read row by row."""
    with suppress(ValueError, OverflowError, TypeError):
        values = (cell if isinstance(cell, np.ndarray) else np.array(cell, object)).ravel()
        if values.dtype.kind in "biuf":
            return np.ma.filled(values.astype(float), np.nan) if np.ma.isMA(values) else values
        if all(issubclass(kind, Real | Decimal | None) for kind in set(map(type, values))):
            return values.astype(np.float64)
    return None


def _split(lists: pa.Array) -> pa.Array:
    bare = pc.replace_substring_regex(lists, rf"(?i){_CALL}|np\.\w+\(|{_END_OF_CALL}", "")
    bare = pc.replace_substring(pc.ascii_trim(bare, " \t\r\n\f[]{},("), ",", " ")
    return pc.ascii_split_whitespace(bare)


def _in_place(lists: Any, count: int) -> Floats | None:
    """Arrow's own floats, if they are all there and need no change."""
    if not (isinstance(lists, pa.Array) and _is_list_of_numbers(lists.type)):
        return None
    values = np.asarray(lists.flatten())
    is_whole = len(values) == count and values.dtype in (np.float32, np.float64)
    return without_negative_zeros(values) if is_whole else None


def _values_of(lists: Any, wanted: Array) -> Array:
    if isinstance(lists, list):
        return np.concatenate([lists[place] for place in np.flatnonzero(wanted)], dtype=np.float64)
    lists = lists if wanted.all() else lists.filter(wanted)
    if lists.type != pa.large_string():
        return np.asarray(lists.flatten().cast(pa.float64(), safe=False))
    words = pc.replace_substring_regex(lists, r"(?i)null|none", "nan")
    return np.asarray(pc.ascii_ltrim(_split(words).flatten(), "+").cast(pa.float64()))


def _parsed(text: str) -> object:
    """JSON, or Python's way of printing a dict, which pandas writes to CSV."""
    with suppress(ValueError):
        return json.loads(text)
    plain = re.sub(
        r"(?<=[ \[(])(?:np\.\w+(?=\()|(nan)(?=[,\])}]))",
        lambda found: "None" * bool(found[1]),
        text,
    )
    with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError, OverflowError):
        return ast.literal_eval(plain.strip()) if len(text) <= _LONGEST_PYTHON else None
    return None


def _is_binary(cell: bytes) -> bool:
    return len(cell) >= _LEAST_BYTES_OF_A_FILE and b"\0" in cell
