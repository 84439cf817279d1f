"""Cells that are a number with a unit, a time of day or a duration. Each is read by itself."""

import re
from dataclasses import dataclass
from datetime import time, timedelta
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from unswayed.arrays import Array, Floats, Ints
from unswayed.tables.cells import read_cells, strings_in, tidy_text
from unswayed.tables.dates import days_of
from unswayed.tables.numbers import MAYBE_AMOUNT, MONEY, matches
from unswayed.tables.schema import Doubt, Schema
from unswayed.tables.units import TIME, Unit, find_unit

_UNIT = r" ?[a-zμ°$€£¥][a-z/. ]{0,15}[23]?"
_ONE_AMOUNT = (
    rf"^(?P<sign>[-+−(]?)(?P<money>{MONEY})? ?(?P<number>[-−]?(?:[\d.,][\d.,' ]*)?\d)"
    rf"(?P<unit>{_UNIT})?(?P<end>[-)]?)$"
)
_CLOCK = (
    r"^(?:(?P<days>-?\d{1,9}) days?,? \+?)?(?P<sign>-?)(?P<hours>\d{1,6}):(?P<minutes>[0-5]\d)"
    r"(?::(?P<seconds>[0-5]\d)(?:[.,](?P<part>\d{1,9}))?)? ?(?:(?P<half>[ap])\.?m\.?|z|utc)?$"
)
_OTHER_SPELLINGS = (
    (r"^(\d:\d\d\.\d+)$", r"0\1"),  # A lap time.
    (r"^(\d\d:\d\d\.\d+)$", r"0:\1"),
    (r"^(\d\d?:\d\d:[\d.]+) ?[-+]\d\d(?::?\d\d)?$", r"\1"),
    (r"^(\d\d?) ?([ap]\.?m\.?)$", r"\1:00 \2"),
    (r"^(\d+)' ?([\d.]+)\"$", r"\1 ft \2 in"),
)
_TERM = r"(\d+(?:\.\d+)?) ?([a-z]+),? ?"
_ISO_DURATION = r"^p(\d+d)?(t([\d.]+[hms])+)?$"
_NONE = -1


@dataclass(frozen=True)
class Amounts:
    """The rows that hold an amount, each in a base unit: its place in `bases`."""

    rows: Ints
    numbers: Floats
    codes: Ints
    bases: list[str]
    marks: Array | None = None
    doubts: tuple[Doubt, ...] = ()


def read_amounts(column: pa.Array | Array, schema: Schema) -> Amounts:
    """`column` is as `as_column` gives it. Times are in days, as dates are."""
    if isinstance(column, np.ndarray) and column.dtype.kind == "O":
        if {time, timedelta} & {base for kind in set(map(type, column)) for base in kind.__mro__}:
            column = np.fromiter(map(_written, column), object, len(column))
    elif _is_time(column):
        numbers = _days_of_times(column, schema)
        rows = np.flatnonzero(~np.isnan(numbers))
        return Amounts(rows, numbers[rows], np.zeros(len(rows), int), [TIME])
    strings = strings_in(column)
    rows = np.empty(0, int) if strings is None else np.flatnonzero(matches(strings, MAYBE_AMOUNT))
    if strings is None or not len(rows):
        return Amounts(rows, np.empty(0), rows, [])
    encoded = strings.take(rows).dictionary_encode()
    own, at = _read_spellings(tidy_text(encoded.dictionary), schema), np.asarray(encoded.indices)
    rows, at = (each[~np.isnan(own.numbers[at])] for each in (rows, at))
    marks = None if own.marks is None else own.marks[at]
    return Amounts(rows, own.numbers[at], own.codes[at], own.bases, marks, own.doubts)


def _is_time(column: Any) -> bool:
    if isinstance(column, np.ndarray):
        return bool(column.dtype.kind == "m")
    return bool(pa.types.is_time(column.type) or pa.types.is_duration(column.type))


def _days_of_times(column: Any, schema: Schema) -> Floats:
    if isinstance(column, pa.Array) and pa.types.is_time(column.type):
        ticks = column.view(pa.int32() if column.type.bit_width == 32 else pa.int64())
        column = ticks.cast(pa.int64()).cast(pa.duration(column.type.unit))
    return read_cells(column, schema).numbers


def _written(cell: object) -> object:
    if isinstance(cell, timedelta):
        hours, seconds = divmod(cell.seconds, 3600)
        return (
            f"{cell.days} days {hours}:{seconds // 60:02}:{seconds % 60:02}.{cell.microseconds:06}"
        )
    return str(cell.replace(tzinfo=None)) if isinstance(cell, time) else cell


def _read_spellings(texts: pa.Array, schema: Schema) -> Amounts:
    for pattern, replacement in _OTHER_SPELLINGS:
        texts = pc.replace_substring_regex(texts, pattern, replacement)
    found = _groups(texts, _ONE_AMOUNT)
    joined = (("sign", "number", "end"), ("money", "unit"))
    digits, spellings = (
        pc.binary_join_element_wise(*(found[name] for name in names), pa.scalar("", texts.type))
        for names in joined
    )
    cells, spelled = read_cells(digits, schema, dates=False), spellings.dictionary_encode()
    units = [find_unit(spelling) for spelling in spelled.dictionary.to_pylist()]
    code_of = {TIME: 0}
    table = [
        (code_of.setdefault(unit.base, len(code_of)), *unit[1:]) if unit else (_NONE, np.nan, 0)
        for unit in units
    ]
    codes, sizes, offsets = np.array(table, float)[np.asarray(spelled.indices)].T
    with np.errstate(over="ignore"):
        numbers = (cells.numbers + offsets) * sizes
    numbers[codes == 0] = days_of(numbers[codes == 0], 0.0)
    clocks = _read_clocks(texts)
    is_clock = ~np.isnan(clocks)
    numbers[is_clock], codes[is_clock] = clocks[is_clock], 0
    sums = np.flatnonzero(matches(texts, rf"^({_TERM}){{2,}}$|{_ISO_DURATION}") & np.isnan(numbers))
    for place, text in zip(sums, texts.take(sums).to_pylist(), strict=True):
        if total := _sum_of_terms(text):
            numbers[place] = total.size
            codes[place] = code_of.setdefault(total.base, len(code_of))
    every = np.arange(len(texts))
    return Amounts(
        every, numbers + 0.0, codes.astype(int), list(code_of), cells.marks, cells.doubts
    )


def _groups(texts: pa.Array, pattern: str) -> dict[str, pa.Array]:
    """Each named group of a regular expression; empty where it does not match."""
    found = pc.extract_regex(texts, pattern)
    parts = zip(found.type, found.flatten(), strict=True)
    return {field.name: part.fill_null("") for field, part in parts}


def _read_clocks(texts: pa.Array) -> Floats:
    """Two numbers around a colon are hours and minutes."""
    found = _groups(texts, _CLOCK)
    found["part"] = pc.utf8_slice_codeunits(pc.utf8_rpad(found["part"], 6, "0"), 0, 6)
    days, hours, minutes, seconds, part = (
        np.asarray(pc.utf8_lpad(found[name], 1, "0").cast(pa.float64()))
        for name in ("days", "hours", "minutes", "seconds", "part")
    )
    hours = np.where(
        matches(found["half"], "."), hours % 12 + 12 * matches(found["half"], "p"), hours
    )
    sign = np.where(matches(found["sign"], "-"), -1, 1)
    total = days_of(days * 86_400 + sign * (hours * 3600 + minutes * 60 + seconds), sign * part)
    return np.where(matches(found["hours"], "."), total, np.nan)


def _sum_of_terms(text: str) -> Unit | None:
    """Such as "1h 30m", "5 ft 11 in" or "pt90s", as a size in its base unit."""
    terms = re.findall(_TERM, text.replace("dt", "d"))
    is_time = text[0] == "p" or any((find_unit(word) or Unit("")).base == TIME for _, word in terms)
    units = [find_unit("min" if word == "m" and is_time else word) for _, word in terms]
    known = [unit for unit in units if unit]
    if len(known) < len(units) or len({unit.base for unit in known}) != 1:
        return None
    total = sum(float(number) * unit.size for (number, _), unit in zip(terms, known, strict=True))
    return Unit(known[0].base, days_of(total, 0.0) if is_time else total)
