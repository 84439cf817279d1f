"""Spreadsheets: the first sheet that names the columns asked for."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from python_calamine import CalamineError, CalamineWorkbook

from unswayed.errors import InputError
from unswayed.files.sheet import HEADER_LINES, Request, Sheet, header_names


def read_workbook(path: Path, request: Request) -> Iterator[Sheet]:
    yield _first_sheet(path, request)


def _first_sheet(path: Path, request: Request) -> Sheet:
    if not request.dialect.header:
        raise InputError(f"--no-header is for CSV and TSV; give {path} a header row.")
    seen: list[list[Any]] = []
    try:
        with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as book:
            for name in book.sheet_names:
                rows = book.get_sheet_by_name(name, load_merged_cells=False).to_python()
                top = [list(map(_as_shown, row)) for row in rows[:HEADER_LINES]]
                if (place := request.find_header(top)) is not None:
                    notes = request.check_header(top[: place + 1], str(path))
                    return replace(_below_header(rows[place:], path), notes=notes)
                seen += top
    except BaseException as error:
        # The reader's own panic, on a date far out of range, has no class that can be imported.
        panic = type(error).__name__ == "PanicException"
        if not (panic or isinstance(error, CalamineError | OverflowError)):
            raise
        raise InputError(f"{path} is not a readable workbook ({error}).") from None
    raise request.no_header(seen, str(path))


def _below_header(rows: list[list[Any]], path: Path) -> Sheet:
    names = header_names(list(map(_as_shown, rows[0])), str(path))
    records = [row[: len(names)] for row in rows[1:] if row != rows[0]]
    records = [record for record in records if any(str(cell).strip() for cell in record)]
    columns = [[_as_shown(record[place]) for record in records] for place in range(len(names))]
    return Sheet(names, columns)


def _as_shown(cell: object) -> object:
    """A workbook stores every number as a float, and shows a whole one without its point."""
    return (
        int(cell) if isinstance(cell, float) and cell.is_integer() and abs(cell) < 2**53 else cell
    )
