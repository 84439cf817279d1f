"""What the workbook reader does not tell: formulas with no value, and a sheet's size in advance."""

import re
from collections.abc import Iterator
from io import BytesIO
from pathlib import Path
from typing import IO
from xml.etree import ElementTree
from zipfile import ZipFile

from unswayed.errors import InputError

#: A cell's row and column, counting from 0.
Place = tuple[int, int]

# The reader holds every cell of the rectangle round a sheet's contents, at 32 bytes each.
_MOST_CELLS_IN_ANY_SHEET, _LEAST_BYTES_FOR_A_CELL = 5_000_000, 4
_START = rb'<(?:\w+:)?c (?:[^>]* )??r="'
_STYLE_OF_A_HUGE_NUMBER = re.compile(rb' s="\d+"(?=[^<>]*+><v>-?(?:\d{9}|[\d.]+[eE]\+?\d))')
_CELL = re.compile(_START + rb'([A-Z]+)(\d+)"[^>]*+(?<!/)>')
_FAR_CELL = re.compile(_START + rb'(?:[A-Z]{2,}\d+|[A-Z]\d{6,})"[^>]*+(?<!/)>')
_FORMULA = re.compile(
    _START + rb'([A-Z]+)(\d+)"([^>]*+)>\s*<(?:\w+:)?f\b[^>]*?(?:/>|>[^<]*</[\w:]+>)'
    rb"\s*(?:<(?:\w+:)?v>([^<]*))?"
)


def survey(path: Path, sheet: str) -> set[Place]:
    """The formulas that were never calculated. Refuses a sheet that is nearly all empty space."""
    with ZipFile(path) as archive:
        if "xl/workbook.xml" not in archive.namelist():
            return set()
        book = archive.read("xl/workbook.xml")
        links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
        targets = {link.get("Id"): link.get("Target", "") for link in links}
        (entry,) = (
            s
            for s in ElementTree.fromstring(book).iterfind(".//{*}sheet")
            if s.get("name") == sheet
        )
        target = next(targets[value] for key, value in entry.items() if key.endswith("}id"))
        xml = archive.read(target[1:] if target.startswith("/") else f"xl/{target}")
    if _FAR_CELL.search(xml):
        columns, rows = zip(*_CELL.findall(xml), strict=True)
        _check_area(path, max(map(int, rows)), 1 + max(map(_column, set(columns))), len(xml))
    if not re.search(rb"[<:]f[ >/]", xml):
        return set()
    # Some writers store 0 for every formula, and ask for all to be calculated on opening.
    placeholders = (b"", b"0") if re.search(rb'fullCalcOnLoad="(1|true)"', book) else (b"",)
    return {
        (int(row) - 1, _column(column))
        for column, row, attributes, value in _FORMULA.findall(xml)
        if value in placeholders and b't="str"' not in attributes
    }


def without_huge_dates(path: Path) -> IO[bytes]:
    """The workbook, with huge numbers plain. One that is styled as a time would crash the reader."""
    with ZipFile(path) as archive:
        sheets = (name for name in archive.namelist() if name.startswith("xl/worksheets/"))
        if not any(_STYLE_OF_A_HUGE_NUMBER.search(archive.read(name)) for name in sheets):
            return path.open("rb")
        with ZipFile(packed := BytesIO(), "w") as copy:
            for name in archive.namelist():
                copy.writestr(name, _STYLE_OF_A_HUGE_NUMBER.sub(b"", archive.read(name)))
    packed.seek(0)
    return packed


def survey_open_document(path: Path) -> dict[str, set[Place]]:
    """The same for every sheet of an OpenDocument file, all of which are loaded on opening."""
    found: dict[str, set[Place]] = {}
    with ZipFile(path) as archive:
        if "content.xml" not in archive.namelist():
            return found
        xml = archive.read("content.xml")
    for table in ElementTree.fromstring(xml).iterfind(".//{*}table"):
        own, height, width = found.setdefault(_attribute(table, "name"), set()), 0, 0
        for row, end, line in _runs(table.iterfind(".//{*}table-row"), "number-rows-repeated"):
            for column, right, cell in _runs(iter(line), "number-columns-repeated"):
                if _attribute(cell, "value-type"):
                    height, width = end, max(width, right)
                elif _attribute(cell, "formula") and not len(cell):
                    own.add((row, column))
        _check_area(path, height, width, len(xml))
    return found


def _attribute(element: ElementTree.Element, name: str) -> str:
    return next((value for key, value in element.items() if key.endswith("}" + name)), "")


def _runs(
    elements: Iterator[ElementTree.Element], repeats: str
) -> Iterator[tuple[int, int, ElementTree.Element]]:
    start = 0
    for element in elements:
        end = start + int(_attribute(element, repeats) or 1)
        yield start, end, element
        start = end


def _column(letters: bytes) -> int:
    return sum((letter - 64) * 26**power for power, letter in enumerate(reversed(letters))) - 1


def _check_area(path: Path, height: int, width: int, n_bytes: int) -> None:
    if height * width > max(_MOST_CELLS_IN_ANY_SHEET, n_bytes // _LEAST_BYTES_FOR_A_CELL):
        raise InputError(
            f"a sheet of {path} is nearly empty, but reaches out to row {height:,} and column "
            f"{width:,}; clear the cells that lie far from its table."
        )
