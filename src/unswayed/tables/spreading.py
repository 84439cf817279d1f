"""The table that a default model learns from: each column in its parts, and all in name order."""

from collections.abc import Iterator, Sequence, Sized
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa

from unswayed.arrays import Hashes
from unswayed.errors import InputError
from unswayed.tables.amounts import read_amounts
from unswayed.tables.cells import (
    MISFIT,
    NOT_TEXT,
    Cells,
    as_column,
    as_strings,
    name_order,
    read_cells,
)
from unswayed.tables.nested import Column, children, read_vectors, rows_by_key
from unswayed.tables.parts import Survey
from unswayed.tables.schema import Layout, Part, Schema
from unswayed.tables.table import Table, by_column, check_width, numbered, table_of
from unswayed.tables.units import BARE, CURRENCIES
from unswayed.threats import Threat

#: A name for each column of the cells, which may be a matrix.
Leaf = tuple[list[str], Any]


def training_table(
    names: tuple[str, ...] | None,
    columns: Sequence[Any],
    schema: Schema,
    threat: Threat,
    owners: Hashes | None,
) -> tuple[Table, list[str]]:
    """The table, which knows its parts and their cap; and notes on what was left out."""
    n_rows, given = len(columns[0]) if columns else 0, columns
    columns = list(by_column(lambda at: as_column(given[at]), len(given), n_rows))
    if owners is not None and len(owners) != n_rows:
        raise InputError(f"X has {n_rows} rows, but groups has {len(owners)}.")
    survey = Survey(n_rows, threat, owners)
    survey.of_table(names or numbered(len(columns)), columns, schema)
    table = spread(names, columns, schema, tuple(survey.parts))
    return replace(table, caps=tuple(survey.caps)), survey.notes


def query_table(
    names: tuple[str, ...] | None, columns: Sequence[Any], schema: Schema, like: Layout
) -> Table:
    """The training rows' features, read as those were."""
    return (
        spread(names, columns, schema, like.parts)
        if like.edition > 1
        else table_of(names, columns, schema)
    )


def spread(
    names: tuple[str, ...] | None, columns: Sequence[Any], schema: Schema, parts: tuple[Part, ...]
) -> Table:
    """Once the parts are fixed, each cell is again read by itself."""
    own: dict[str, list[Part]] = {}
    for part in parts:
        own.setdefault(part.path[0], []).append(part)
    check_width(count_columns(columns, parts))
    leaves: list[Leaf] = []
    for name, column in zip(names or numbered(len(columns)), columns, strict=True):
        leaves += (
            _leaves(as_column(column), own[name], 1, schema) if name in own else [([name], column)]
        )
    leaves.sort(key=lambda leaf: name_order(leaf[0][0]))
    flat = tuple(name for leaf in leaves for name in leaf[0])
    table = table_of(flat, [leaf[1] for leaf in leaves], schema)
    return replace(table, names=names and flat, features=names or (), parts=parts)


def count_columns(whole: Sized, parts: tuple[Part, ...]) -> int:
    """How many columns these become."""
    widths = (part.length or 1 + len(part.units) * (len(part.units) > 1) for part in parts)
    return len(whole) - len({part.path[0] for part in parts}) + sum(widths)


def _leaves(column: Column, parts: list[Part], depth: int, schema: Schema) -> Iterator[Leaf]:
    name = ".".join(parts[0].path[:depth])
    if len(parts[0].path) > depth:
        keys = list(dict.fromkeys(part.path[depth] for part in parts))
        misfits = _misfits(column, rows_by_key(column)[0])
        for key, child in zip(keys, children(column, keys), strict=True):
            own = [part for part in parts if part.path[depth] == key]
            for names, cells in _leaves(child, own, depth + 1, schema):
                if misfits is not None:
                    cells = read_cells(cells, schema)
                    cells = replace(
                        cells, marks=np.maximum(misfits, 0 if cells.marks is None else cells.marks)
                    )
                yield names, cells
    elif parts[0].length:
        vectors = read_vectors(column)
        fitting = vectors.rows[np.isin(vectors.lengths, [part.length for part in parts])]
        for part in parts:
            cells = Cells.of_numbers(vectors.matrix(len(column), part.length))
            names = [f"{name}[{place}]" for place in range(part.length)]
            yield names, replace(cells, marks=_misfits(column, fitting))
    elif parts[0].units:
        yield from _by_unit(name, column, parts[0].units, schema)
    else:
        yield [name], column


def _misfits(column: Column, fitting: Any) -> Any:
    """Marks for the cells that hold something, but not what their column does. They read as missing."""
    others = np.delete(np.arange(len(column)), fitting)
    if not len(others):
        return None
    rest = read_cells(column.take(others), Schema())
    empty = np.append(np.isin(rest.texts.to_pylist(), ("[]", "{}")), True)[rest.codes]
    marks = np.zeros(len(column), np.int8)
    marks[others[~(empty & np.isnan(rest.numbers))]] = MISFIT
    return marks if marks.any() else None


def _by_unit(name: str, column: Column, units: tuple[str, ...], schema: Schema) -> Iterator[Leaf]:
    """One unit keeps the column, and several get one each. An amount in any other is text."""
    amounts, count = read_amounts(column, schema), len(column)
    others = np.delete(np.arange(count), amounts.rows)
    rest = read_cells(column.take(others), schema)
    bases = [*amounts.bases, BARE]
    if units[0] in CURRENCIES.values() and len(units) == 1:
        bases = [base or units[0] for base in bases]
    numbers, codes, marks = (
        np.empty(count),
        np.full(count, len(bases) - 1),
        np.zeros(count, np.int8),
    )
    numbers[amounts.rows], numbers[others], codes[amounts.rows] = (
        amounts.numbers,
        rest.numbers,
        amounts.codes,
    )
    for rows, own in (amounts.rows, amounts.marks), (others, rest.marks):
        marks[rows] = 0 if own is None else own
    places = np.array([units.index(base) if base in units else -1 for base in bases])[codes]
    strays = np.flatnonzero(~np.isnan(numbers) & (places < 0))
    stray_texts = as_strings(f"{numbers[row]:.12g} {bases[codes[row]]}".strip() for row in strays)
    texts = pa.concat_arrays(
        [rest.texts, stray_texts, as_strings(unit or "number" for unit in units)]
    )
    text_of_row = np.where(
        np.isnan(numbers) | (len(units) == 1), NOT_TEXT, len(texts) - len(units) + places
    )
    text_of_row[others[rest.codes != NOT_TEXT]] = rest.codes[rest.codes != NOT_TEXT]
    text_of_row[strays] = len(rest.texts) + np.arange(len(strays))
    each = [np.where(places == place, numbers, np.nan) for place in range(len(units))]
    cells = Cells.of_texts(
        each.pop() if len(units) == 1 else np.full(count, np.nan), text_of_row, texts
    )
    yield (
        [name],
        replace(cells, marks=marks if marks.any() else None, doubts=amounts.doubts + rest.doubts),
    )
    for unit, own in zip(units, each, strict=False):
        yield [f"{name} ({unit or 'number'})"], Cells.of_numbers(own)
