"""Write results: whole or not at all, and with text that stays text."""

import csv
import gzip
import json
import math
import os
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from unswayed.errors import InputError
from unswayed.files.access import format_of, replacing

EXACT_FORMATS = (".parquet", ".jsonl", ".ndjson")
ANY_FORMAT = ("*",)
PAGE_FORMATS = (".html", ".htm")
_TABLE_FORMATS = (".csv", ".tsv", ".txt", "", *EXACT_FORMATS)
_FORMULA = re.compile(r"\s*[-=+@]|[\t\r]")
_NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|\.\d+)([eE][-+]?\d+)?")


def check_output(
    path: Path, inputs: Iterable[Path], formats: Sequence[str] = _TABLE_FORMATS
) -> None:
    """Refuse a destination before the work is done, not after."""
    if path.is_dir():
        raise InputError(f"{path} is a folder; name a file to write.")
    if formats != ANY_FORMAT and format_of(path) not in formats:
        raise InputError(
            f"cannot write {path}: its name must end in {', '.join(filter(None, formats))}."
        )
    if not path.parent.is_dir():
        raise InputError(f"cannot write {path}: the folder {path.parent} does not exist.")
    is_stdout = False
    with suppress(OSError, ValueError):  # Standard output may be no file at all.
        is_stdout = path.is_file() and os.path.samestat(path.stat(), os.fstat(sys.stdout.fileno()))
    if is_stdout:
        raise InputError(f"{path} is also where standard output goes, and would be overwritten.")
    if path.exists() and any(source.exists() and path.samefile(source) for source in inputs):
        raise InputError(f"{path} is one of the inputs, and would be overwritten.")


def check_outputs(
    inputs: Sequence[Path], *outputs: tuple[Path | None, Sequence[str] | None]
) -> None:
    """Each output is a path, if it was asked for, and its formats, if it is not a table."""
    asked = [(path, formats or _TABLE_FORMATS) for path, formats in outputs if path is not None]
    for place, (path, formats) in enumerate(asked):
        check_output(path, inputs, formats)
        if any(path.resolve() == earlier.resolve() for earlier, _ in asked[:place]):
            raise InputError(f"{path} is named for two outputs.")


Columns = Mapping[str, list[Any]]


def write_table(path: Path, columns: Columns) -> None:
    """Write columns of plain Python values, in the format that the name asks for."""
    with table_writer(path, columns) as write:
        write(columns)


@contextmanager
def table_writer(path: Path, examples: Columns) -> Iterator[Callable[[Columns], None]]:
    """A function that adds rows. `examples` has the columns, with every type that each can hold."""
    kind = format_of(path)
    with replacing(path) as scratch:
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
        opener = gzip.open if path.suffix.lower() == ".gz" else open
        with opener(scratch, "wt", encoding="utf-8", newline="") as text:
            if kind in EXACT_FORMATS:
                yield lambda columns: text.writelines(
                    to_json(dict(zip(columns, row, strict=True))) + "\n"
                    for row in zip(*columns.values(), strict=True)
                )
                return
            writer = csv.writer(
                text, delimiter="\t" if kind == ".tsv" else ",", lineterminator="\n"
            )
            writer.writerow(map(_inert, examples))
            yield lambda columns: writer.writerows(
                zip(*(map(_inert, cells) for cells in columns.values()), strict=True)
            )


def write_arrays(path: Path, arrays: Mapping[str, Any]) -> None:
    with replacing(path) as scratch, scratch.open("wb") as file:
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
        return pa.array(cells).type
    except (pa.ArrowException, OverflowError):
        return None


def _as_text(cells: list[Any]) -> list[str | None]:
    return [None if cell is None else str(cell) for cell in cells]
