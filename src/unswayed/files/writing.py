"""Write results: whole or not at all, and with text that stays text."""

import csv
import gzip
import json
import math
import os
import re
import secrets
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from unswayed.errors import InputError
from unswayed.files.samples import format_of

EXACT_FORMATS = (".parquet", ".jsonl", ".ndjson")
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
    if format_of(path) not in formats:
        raise InputError(
            f"cannot write {path}: its name must end in {', '.join(filter(None, formats))}."
        )
    if not path.parent.is_dir():
        raise InputError(f"cannot write {path}: the folder {path.parent} does not exist.")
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


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A scratch path that takes the place of `path` only once it is fully written."""
    try:
        if path.exists() and not path.is_file():  # A pipe or device cannot be replaced.
            yield path
            return
        final = path.resolve()
        scratch = final.with_name(f".{final.name[:100]}.{secrets.token_hex(4)}.part")
        try:
            scratch.touch(final.stat().st_mode if final.exists() else 0o666)
            yield scratch
            with scratch.open("r+b") as written:
                os.fsync(written.fileno())
            scratch.replace(final)
        finally:
            scratch.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror or error}.") from None


def write_table(path: Path, columns: Mapping[str, list[Any]]) -> None:
    """Write columns of plain Python values, in the format that the name asks for."""
    kind, rows = format_of(path), zip(*columns.values(), strict=True)
    with replacing(path) as scratch:
        if kind == ".parquet":
            pq.write_table(
                pa.table({name: _typed(cells) for name, cells in columns.items()}), scratch
            )
            return
        opener = gzip.open if path.suffix.lower() == ".gz" else open
        with opener(scratch, "wt", encoding="utf-8", newline="") as text:
            if kind in EXACT_FORMATS:
                text.writelines(
                    to_json(dict(zip(columns, row, strict=True))) + "\n" for row in rows
                )
                return
            writer = csv.writer(
                text, delimiter="\t" if kind == ".tsv" else ",", lineterminator="\n"
            )
            writer.writerow(map(_inert, columns))
            writer.writerows(map(_inert, row) for row in rows)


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


def _typed(cells: list[Any]) -> pa.Array:
    try:
        return pa.array(cells)
    except (pa.ArrowException, OverflowError):  # A Parquet column has one type; these are mixed.
        return pa.array([None if cell is None else str(cell) for cell in cells])
