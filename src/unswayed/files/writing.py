"""Write results: whole or not at all, and with text that stays text."""

import csv
import gzip
import json
import math
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from unswayed.errors import InputError
from unswayed.files.access import format_of
from unswayed.files.destinations import EXACT_FORMATS, replacing
from unswayed.tables.targets import storage_type

_MOST_SHEET_ROWS = 2**20
_NOT_XML = re.compile(r"[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")
_FORMULA = re.compile(r"\s*[-=+@]|[\t\r]")
_NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|\.\d+)([eE][-+]?\d+)?")


Columns = Mapping[str, list[Any]]


def write_table(path: Path, columns: Columns, private: bool = False) -> None:
    """Write columns of plain Python values, in the format that the name asks for."""
    with table_writer(path, columns, private) as write:
        write(columns)


@contextmanager
def mixed_writer(path: Path, examples: Columns, name: str) -> Iterator[Callable[[Columns], None]]:
    """`table_writer` for Parquet, where one column may get cells of other types than its examples'.

    Those must not change the type of the rest. They are left blank, and if there are any, a last
    column has all of the cells as text.
    """
    held: dict[str, list[Any]] = {column: [] for column in examples}

    def hold(columns: Columns) -> None:
        for column, cells in columns.items():
            held[column] += cells

    yield hold
    cells, own = held[name], storage_type(examples[name][0])
    held[name] = [cell if storage_type(cell) == own else None for cell in cells]
    if held[name].count(None) > cells.count(None):
        held[f"{name}_text"], examples = _as_text(cells), {**examples, f"{name}_text": [""]}
    with table_writer(path, examples) as write:
        write(held)


@contextmanager
def table_writer(
    path: Path, examples: Columns, private: bool = False
) -> Iterator[Callable[[Columns], None]]:
    """A function that adds rows. `examples` has the columns, with every type that each can hold."""
    kind = format_of(path)
    with replacing(path, private) as scratch:
        if kind == ".parquet":
            types = {name: _type_of(cells) for name, cells in examples.items()}
            schema = pa.schema({name: own or pa.string() for name, own in types.items()})
            with pq.ParquetWriter(scratch, schema) as parquet:
                yield lambda columns: parquet.write_table(
                    pa.table(
                        {n: c if types[n] else _as_text(c) for n, c in columns.items()}, schema
                    )
                )
            return
        if kind == ".xlsx":
            with _workbook_writer(scratch, list(examples)) as write:
                yield write
            return
        opener = gzip.open if path.suffix.lower() == ".gz" else open
        with opener(scratch, "wt", encoding="utf-8", newline="") as text:
            if kind in EXACT_FORMATS:
                yield lambda columns: text.writelines(
                    to_json(dict(zip(columns, row, strict=True))) + "\n"
                    for row in zip(*columns.values(), strict=True)
                )
                return
            # A cell is quoted for holding the characters of the line ending, so it has both at first.
            lines = SimpleNamespace(write=lambda line: text.write(line[:-2] + "\n"))
            writer = csv.writer(lines, delimiter="\t" if kind == ".tsv" else ",")
            writer.writerow(map(_inert, examples))
            yield lambda columns: writer.writerows(
                zip(*(map(_inert, cells) for cells in columns.values()), strict=True)
            )


@contextmanager
def _workbook_writer(path: Path, names: list[str]) -> Iterator[Callable[[Columns], None]]:
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell

    book, rows = Workbook(write_only=True), count(1)
    sheet = book.create_sheet()

    def stored(value: Any) -> Any:
        # A sheet has no infinity, and keeps 15 digits of a whole number.
        most = {bool: 2, int: 10**15, float: math.inf}.get(type(value))
        if value is None or (most and abs(value) < most):
            return value
        text = _NOT_XML.sub(lambda found: f"_x{ord(found[0]):04X}_", str(value))
        cell = WriteOnlyCell(sheet, text)
        cell.data_type = "s"  # Or "=1+1" would be a formula.
        return cell

    def write(columns: Columns) -> None:
        for cells in zip(*columns.values(), strict=True):
            if next(rows) > _MOST_SHEET_ROWS:
                raise InputError(
                    f"a sheet holds {_MOST_SHEET_ROWS:,} rows; write .csv or .parquet."
                )
            sheet.append(list(map(stored, cells)))

    try:
        write({name: [name] for name in names})
        yield write
    finally:  # Saving also removes the library's own scratch file.
        book.save(path)


def write_arrays(path: Path, arrays: Mapping[str, Any]) -> None:
    with replacing(path, private=True) as scratch, scratch.open("wb") as file:
        np.savez_compressed(file, allow_pickle=False, **arrays)


def to_json(value: Any, indent: int | None = None) -> str:
    """Strict JSON, in which a number that is not finite is null."""
    return json.dumps(_finite(value), indent=indent, default=str)


def _finite(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _finite(part) for key, part in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_finite, value))
    return None if isinstance(value, float) and not math.isfinite(value) else value


def _inert(cell: object) -> object:
    """Text that a spreadsheet would run as a formula gets an apostrophe in front."""
    risky = isinstance(cell, str) and _FORMULA.match(cell) and not _NUMBER.fullmatch(cell)
    return f"'{cell}" if risky else cell


def _type_of(cells: list[Any]) -> pa.DataType | None:
    """A Parquet column has one type; None if these are mixed."""
    try:
        kind = pa.array(cells).type
    except (pa.ArrowException, OverflowError):
        return None
    # Arrow would fit the precision to the longest cell.
    return pa.decimal128(38, kind.scale) if pa.types.is_decimal128(kind) else kind


def _as_text(cells: list[Any]) -> list[str | None]:
    return [None if cell is None else str(cell) for cell in cells]
