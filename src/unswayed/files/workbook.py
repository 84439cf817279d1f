"""Spreadsheets: the first visible sheet that names the columns asked for."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import ParseError
from zipfile import BadZipFile

from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from unswayed.errors import InputError
from unswayed.files.access import is_zip
from unswayed.files.records import Header
from unswayed.files.sheet import HEADER_LINES, Request, Sheet, header_names
from unswayed.files.workbook_xml import survey, survey_open_document, without_huge_dates

_UNCALCULATED = None
_UNREADABLE = CalamineError | OverflowError | BadZipFile | ParseError | KeyError


def read_workbook(path: Path, request: Request) -> Iterator[Sheet]:
    if not request.dialect.header:
        raise InputError(f"--no-header is for CSV and TSV; give {path} a header row.")
    try:
        sheet = _first_sheet(path, request)
    except BaseException as error:
        # The reader's own panic, on a time far out of range, has no class that can be imported.
        if not (type(error).__name__ == "PanicException" or isinstance(error, _UNREADABLE)):
            raise
        raise InputError(f"{path} is not a readable workbook ({error}).") from None
    yield sheet


def _first_sheet(path: Path, request: Request) -> Sheet:
    seen: list[list[Any]] = []
    hidden = []
    surveyed = survey_open_document(path) if is_zip(path) else {}
    with (
        without_huge_dates(path) if is_zip(path) else path.open("rb") as file,
        CalamineWorkbook.from_filelike(file) as book,
    ):
        for about in book.sheets_metadata:
            if about.visible != SheetVisibleEnum.Visible:
                hidden.append(about.name)
            if about.name in hidden or about.typ != SheetTypeEnum.WorkSheet:
                continue
            formulas = surveyed.get(about.name) or (
                survey(path, about.name) if is_zip(path) else ()
            )
            sheet = book.get_sheet_by_name(about.name, load_merged_cells=False)
            rows: list[list[Any]] = sheet.to_python()
            top = [list(map(_as_shown, row)) for row in rows[:HEADER_LINES]]
            if (place := request.find_header(top)) is not None:
                notes = request.check_header(top[: place + 1], str(path))
                first_row, first_column = sheet.start or (0, 0)
                # The reader stops at the last row that has a value.
                height = max((row + 1 - first_row for row, _ in formulas), default=0)
                rows += [[""] * len(top[0]) for _ in range(height - len(rows))]
                for row, column in formulas:
                    if place < row - first_row and 0 <= column - first_column < len(top[0]):
                        rows[row - first_row][column - first_column] = _UNCALCULATED
                return replace(_below_header(rows[place:], request, path), notes=notes)
            seen += top
    error = request.no_header(seen, str(path))
    raise (
        InputError(f"{error} Hidden sheets, like {hidden[0]!r}, are not read.") if hidden else error
    )


def _below_header(rows: list[list[Any]], request: Request, path: Path) -> Sheet:
    names = header_names(list(map(_as_shown, rows[0])), str(path))
    header = Header.of(rows[0][: len(names)], names, request, str(path))
    records = (row[: len(names)] for row in rows[1:])
    kept = [
        record
        for record in records
        if any(str(cell).strip() for cell in record) and not header.is_repeated_by(record)
    ]
    columns = [[_as_shown(record[place]) for record in kept] for place in range(len(names))]
    uncalculated = {
        place: [row for row, cell in enumerate(column) if cell is _UNCALCULATED]
        for place, column in enumerate(columns)
        if _UNCALCULATED in column
    }
    return Sheet(names, columns, uncalculated=uncalculated)


def _as_shown(cell: object) -> object:
    """A workbook stores every number as a float, and shows a whole one without its point."""
    return (
        int(cell) if isinstance(cell, float) and cell.is_integer() and abs(cell) < 2**53 else cell
    )
