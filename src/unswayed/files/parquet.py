"""Parquet, in one file or a folder of them. Its schema is its header."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from unswayed.errors import InputError
from unswayed.files.sheet import Request, Sheet, header_names

SUFFIXES = (".parquet", ".pq")
#: The most that one process reads at once.
MAX_CELLS, MAX_BYTES = 10**9, 16 * 2**30
_PANDAS_INDEX = re.compile(r"__index_level_\d+__")


def parquet_files(path: Path) -> list[Path]:
    """The file itself, or those directly in a folder, in order of name."""
    if not path.is_dir():
        return [path]
    found = (file for file in path.iterdir() if file.suffix.lower() in SUFFIXES)
    return sorted(file for file in found if file.name[0] not in "._")


@contextmanager
def opened(path: Path) -> Iterator[Any]:
    try:
        with path.open("rb") as file:
            yield pq.ParquetFile(file)
    except pa.ArrowException as error:
        raise InputError(f"{path} is not readable Parquet ({error}).") from None


def read_header(files: Sequence[Path]) -> tuple[tuple[str, ...], list[Any]]:
    """The columns' names, and each file's metadata."""
    schemas, metadata = [], []
    for path in files:
        with opened(path) as file:
            schemas.append(file.schema_arrow.names)
            metadata.append(file.metadata)
        if schemas[-1] != schemas[0]:
            raise InputError(f"{path} has other columns than {files[0]}, or another order of them.")
    return header_names(
        [_PANDAS_INDEX.sub("", name) for name in schemas[0]], str(files[0])
    ), metadata


def read_columns(
    files: Sequence[Path], places: Sequence[int], row_groups: Sequence[int] | None = None
) -> list[Any]:
    """These columns of all the files, end to end."""
    tables = []
    for path in files:
        with opened(path) as file:
            names = [file.schema_arrow.names[place] for place in places]
            table = (
                file.read(names) if row_groups is None else file.read_row_groups(row_groups, names)
            )
            tables.append(table.select(names))
    return [_joined([table.column(place) for table in tables]) for place in range(len(places))]


def read_parquet(path: Path, request: Request) -> Iterator[Sheet]:
    files = parquet_files(path)
    names, metadata = read_header(files)
    n_rows = sum(one.num_rows for one in metadata)
    if request.block is None or not n_rows:
        groups = (one.row_group(g) for one in metadata for g in range(one.num_row_groups))
        if n_rows * len(names) > MAX_CELLS or sum(g.total_byte_size for g in groups) > MAX_BYTES:
            raise InputError(
                f"{path} is past the limit for one process, {MAX_CELLS:,} cells or "
                f"{MAX_BYTES // 2**30} GiB; classify and regress take it with --scheduler."
            )
        yield Sheet(names, read_columns(files, range(len(names))))
        return
    for one in files:
        with opened(one) as file:
            for batch in file.iter_batches(request.block):
                yield Sheet(names, batch.columns[: len(names)])


def _joined(parts: list[Any]) -> Any:
    """Files may give one column different types; each cell then keeps its own."""
    if len({part.type for part in parts}) > 1:
        return [cell for part in parts for cell in part.to_pylist()]
    return pa.chunked_array([chunk for part in parts for chunk in part.chunks], parts[0].type)
