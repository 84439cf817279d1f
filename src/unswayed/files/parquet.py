"""Parquet, in one file or a folder of them. Its schema is its header."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from unswayed.arrays import starts_of
from unswayed.errors import InputError
from unswayed.files.access import files_under
from unswayed.files.sheet import Request, Sheet, header_names
from unswayed.tables.cells import as_strings, plain_arrow, python_values
from unswayed.tables.nested import LIST_TYPES

SUFFIXES = (".parquet", ".pq")
#: The most that one process reads at once.
MAX_CELLS, MAX_BYTES = 10**9, 16 * 2**30
_VECTORS_IN_A_BATCH = 512
_NO_VALUE = "__HIVE_DEFAULT_PARTITION__"
_PART = re.compile(r"\.(parquet|pq)(\.(gzip|gz|snappy|zstd?|brotli|lz4))?$", re.IGNORECASE)
_PANDAS_INDEX = re.compile(r"__index_level_\d+__")


def parquet_files(path: Path) -> list[Path]:
    """The file itself, or all under a folder but for a writer's own, like `_temporary`."""
    if not path.is_dir():
        return [path]
    named = (name for name in files_under(path) if _PART.search(name.name))
    return [
        path / name
        for name in named
        if not any(part[0] == "_" and "=" not in part for part in name.parts)
    ]


@dataclass(frozen=True)
class ParquetPart:
    """One file of a table. `keys` are the columns that its folders stand for, as Hive writes them."""

    path: Path
    keys: dict[str, str | None]

    @classmethod
    def all_in(cls, path: Path) -> list["ParquetPart"]:
        def keys_of(file: Path) -> dict[str, str | None]:
            pairs = (
                folder.split("=", 1)
                for folder in file.relative_to(path).parts[:-1]
                if "=" in folder
            )
            return {unquote(k): None if v == _NO_VALUE else unquote(v) for k, v in pairs}

        return [cls(file.absolute(), keys_of(file)) for file in parquet_files(path)]

    @contextmanager
    def opened(self) -> Iterator[Any]:
        try:
            with self.path.open("rb") as file:
                # In nanoseconds, Spark's old timestamps wrap around after the year 2262.
                yield pq.ParquetFile(
                    file, coerce_int96_timestamp_unit="us", buffer_size=2**20, pre_buffer=False
                )
        except pa.ArrowException as error:
            raise InputError(f"{self.path} is not readable Parquet ({error}).") from None

    def names_in(self, file: Any) -> list[str]:
        own = file.schema_arrow.names
        return [*own, *(key for key in self.keys if key not in own)]

    def columns_of(self, rows: Any, names: Sequence[str]) -> list[pa.Array]:
        def repeated(value: str | None) -> pa.Array:
            return pa.repeat(as_strings([value])[0], rows.num_rows)

        own = set(rows.schema.names)
        return [plain_arrow(rows[n]) if n in own else repeated(self.keys[n]) for n in names]


def read_header(parts: Sequence[ParquetPart]) -> tuple[tuple[str, ...], list[Any]]:
    """The columns' names, and each file's metadata."""
    schemas, metadata = [], []
    for part in parts:
        with part.opened() as file:
            schemas.append(part.names_in(file))
            metadata.append(file.metadata)
        if sorted(schemas[-1]) != sorted(schemas[0]):
            raise InputError(f"{part.path} has other columns than {parts[0].path}.")
    names = [_PANDAS_INDEX.sub("", name) for name in schemas[0]]
    return header_names(names, str(parts[0].path)), metadata


def read_columns(
    parts: Sequence[ParquetPart],
    places: Sequence[int],
    row_groups: Sequence[int] | None = None,
    first: ParquetPart | None = None,
) -> list[Any]:
    """The columns at these places in the `first` file, from all the files, end to end."""
    with (first or parts[0]).opened() as file:
        every = (first or parts[0]).names_in(file)
    names = [every[place] for place in places]
    tables = []
    for part in parts:
        with part.opened() as file:
            groups = range(file.num_row_groups) if row_groups is None else row_groups
            columns = {
                name: own
                for name in names
                if (own := _read_vectors(file, name, groups)) is not None
            }
            rest = [name for name in names if name not in columns]
            columns |= zip(
                rest, part.columns_of(file.read_row_groups(groups, rest), rest), strict=True
            )
            tables.append([columns[name] for name in names])
    return [_joined(pieces) for pieces in zip(*tables, strict=True)]


def _read_vectors(file: Any, name: str, groups: Sequence[int]) -> pa.Array | None:
    """A column of lists of floats, a few rows at a time. Arrow needs four times its size for all."""
    kind = file.schema_arrow.field(name).type if name in file.schema_arrow.names else None
    if not (isinstance(kind, LIST_TYPES) and kind.value_type in (pa.float32(), pa.float64())):
        return None
    chunks = (file.metadata.row_group(g).column(c) for g in groups for c in range(len(file.schema)))
    most = sum(one.num_values for one in chunks if one.path_in_schema.startswith(f"{name}."))
    if most > MAX_CELLS:
        raise InputError(f"column {name!r} holds over {MAX_CELLS:,} numbers, which is the limit.")
    values, lengths, end = np.empty(most, kind.value_type.to_pandas_dtype()), [np.empty(0)], 0
    for batch in file.iter_batches(_VECTORS_IN_A_BATCH, groups, [name], use_threads=False):
        own = np.asarray(batch[name].flatten())
        values[end : end + len(own)], end = own + 0, end + len(own)  # No -0.0.
        lengths.append(np.asarray(pc.list_value_length(batch[name])))
    sizes = np.concatenate(lengths)
    starts = starts_of(np.nan_to_num(sizes).astype(np.int64))
    return pa.LargeListArray.from_arrays(starts, values[:end], mask=pa.array(np.isnan(sizes)))


def read_parquet(path: Path, request: Request) -> Iterator[Sheet]:
    files = ParquetPart.all_in(path)
    if not files:
        raise InputError(f"{path} holds no Parquet file.")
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
    own = None
    for part in files:
        with part.opened() as file:
            own = own or part.names_in(file)[: len(names)]
            for batch in file.iter_batches(request.block):
                yield Sheet(names, part.columns_of(batch, own))


def _joined(parts: Sequence[pa.Array]) -> Any:
    """Files may give one column different types; each cell then keeps its own."""
    if len({part.type for part in parts}) > 1:
        return [cell for part in parts for cell in python_values(part)]
    return pa.chunked_array(parts)
