"""Parquet, whose schema is its header."""

import re
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from unswayed.errors import InputError
from unswayed.files.sheet import Request, Sheet, header_names

_PANDAS_INDEX = re.compile(r"__index_level_\d+__")


def read_parquet(path: Path, request: Request) -> Sheet:
    try:
        with path.open("rb") as file:
            table = pq.ParquetFile(file).read()
    except pa.ArrowException as error:
        raise InputError(f"{path} is not readable Parquet ({error}).") from None
    names = header_names([_PANDAS_INDEX.sub("", name) for name in table.column_names], str(path))
    return Sheet(names, table.columns[: len(names)])
