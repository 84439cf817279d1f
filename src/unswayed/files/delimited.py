"""CSV and TSV. The dialect comes from the header or the user, never from the data rows."""

import csv
import gzip
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path
from typing import IO, Any

import numpy as np
import pyarrow as pa

from unswayed.errors import InputError
from unswayed.files.quoting import QuoteWatch
from unswayed.files.records import Header
from unswayed.files.sheet import HEADER_LINES, Dialect, Request, Sheet, header_names, in_blocks
from unswayed.tables.choices import Cap, commonest

_SEPARATORS = ",\t;|"
_RECORDS_IN_A_BATCH = 2**14


def open_text(path: Path, encoding: str) -> IO[str]:
    opener = gzip.open if path.suffix.lower() == ".gz" else open
    text: IO[str] = opener(path, "rt", encoding=encoding, newline="")
    return text


def read_delimited(path: Path, request: Request) -> Iterator[Sheet]:
    """Blocks that share one list of notes, which is complete once the last has been read."""
    csv.field_size_limit(2**31 - 1)  # A long cell is cut later; it must not stop the job.
    dialect = request.dialect
    usual = "\t" if {".tsv", ".tab"} & set(map(str.lower, path.suffixes)) else None
    usual = dialect.separator or usual or (request.like and request.like.separator) or ","
    notes: list[str] = []
    with open_text(path, dialect.encoding) as text:
        if not dialect.header:
            records = _records(text, usual, request, path, 0, None, notes)
            top_records = list(islice(records, request.block))
            names, caps = _without_header(top_records, usual, request, path)
            header, separator = Header.of(names, names, request, str(path)), usual
            # A short line is a row all the same where a label could make it a whole one.
            whole = (n for n, record in enumerate(top_records) if len(record) >= len(names))
            if titles := 0 if request.threat.trusts_features else next(whole, 0):
                notes.append(f"Skipped {titles} short line(s) at the top of {path}.")
            first = replace(_collect(names, header, top_records[titles:], separator), caps=caps)
        else:
            top = list(islice(text, HEADER_LINES))
            end, separator, lines = _find_header(top, usual, request, path)
            notes += request.check_header(lines, str(path))
            names = header_names(lines[-1], str(path))
            header = Header.of(lines[-1], names, request, str(path))
            rest = chain(top[end:], text)
            records = _records(rest, separator, request, path, end, len(names), notes)
            first = _collect(names, header, islice(records, request.block), separator)
            if not len(first.columns[0]) and first.skipped:
                raise InputError(f"no record of {path} is as wide as the header on line {end}.")
        yield replace(first, notes=notes)
        for block in in_blocks(records, request.block):
            yield replace(_collect(names, header, block, separator), notes=notes)


def _find_header(
    top: list[str], usual: str, request: Request, path: Path
) -> tuple[int, str, list[list[str]]]:
    """The line on which the header ends, its separator, and the cells of the lines down to it."""
    found, seen = [], []
    for separator in request.dialect.separator or dict.fromkeys(usual + _SEPARATORS):
        quoting = _quoting(request.dialect)
        reader = csv.reader(top, delimiter=separator, skipinitialspace=True, quoting=quoting)
        ends, lines = [], []
        for cells in reader:
            ends.append(reader.line_num)
            lines.append(cells)
        if (place := request.find_header(lines)) is not None:
            found.append((ends[place], separator, lines[: place + 1]))
        seen += lines if separator == usual else lines[:5]
    if not found:
        raise request.no_header(seen, str(path))
    return min(found, key=lambda header: (header[0], -len(header[2][-1])))


def _quoting(dialect: Dialect) -> Any:
    return csv.QUOTE_NONE if dialect.quotes is False else csv.QUOTE_MINIMAL


def _records(
    lines: Iterable[str],
    separator: str,
    request: Request,
    path: Path,
    start: int,
    width: int | None,
    notes: list[str],
) -> Iterator[list[str]]:
    """The records that are not blank, from the lines after line `start`."""
    quoting = _quoting(request.dialect)
    reader = csv.reader(
        lines, delimiter=separator, skipinitialspace=True, strict=True, quoting=quoting
    )
    watch, done, empty = QuoteWatch(separator, width), 0, 0
    remember = watch.recent.append
    try:
        for record in reader:
            if (line := reader.line_num) > done + 1 and request.dialect.quotes is None:
                watch.see(record, start + done + 1, start + line)
            done = line
            remember(record)
            if record and (
                record[0].strip() or "".join(record).strip() or _is_lone_gap(record, request)
            ):
                yield record
            else:
                empty += len(record) > 1
        watch.finish()
    except csv.Error as error:
        where = "" if "on line" in str(error) else f" in the record at line {start + done + 1}"
        raise InputError(
            f"{path} has broken quoting{where} ({error}). "
            "If its quote marks are ordinary characters, use --no-quotes."
        ) from None
    if empty and request.like is not None:
        notes.append(f"Dropped {empty:,} empty row(s) of {path}; they get no line in the output.")


def _is_lone_gap(record: list[str], request: Request) -> bool:
    """Whether this is a query whose only feature is missing. A line of spaces looks the same."""
    return record == [""] and request.like is not None and len(request.required) == 1


def _without_header(
    records: list[list[str]], separator: str, request: Request, path: Path
) -> tuple[tuple[str, ...], list[Cap]]:
    if not records:
        raise InputError(f"{path} is empty.")
    widths, caps = Counter(map(len, records)), []
    if request.like is not None:
        names = request.like.names
        if request.dialect.columns is not None:
            names = header_names(request.dialect.columns, "--columns")
        elif request.like.keyed:
            raise InputError(
                f"JSON keys have no order, so name the columns of {path} with --columns."
            )
        if widths[len(names) - 1] > widths[len(names)]:
            names = tuple(name for name in names if name != request.like.target)
    elif request.dialect.columns is not None:
        names = header_names(request.dialect.columns, "--columns")
    elif request.contributor is not None:
        raise InputError(
            "--no-header with --contributor needs --columns, or one contributor could set them."
        )
    else:
        width, radius = commonest(widths, request.threat)
        if width == 1:
            raise InputError(f"{path} has one column when split at {separator!r}; use --separator.")
        names = header_names(range(1, width + 1), str(path))
        caps = [Cap(radius, "the commonest number of columns (declare them with --columns)")]
    return names, caps


def _collect(
    names: tuple[str, ...], header: Header, records: Iterable[list[str]], separator: str
) -> Sheet:
    width = len(names)
    skipped: list[int] = []

    def whole() -> Iterator[list[str]]:
        # Most records are plainly whole, and no copy of the header.
        usual, at = header.usual_length, -1 if header.label == 0 else 0
        name, count = header.cells[:width][at], 0
        for record in records:
            if len(record) == usual and record[at] != name:
                yield record
            elif header.is_repeated_by(record):
                continue
            elif (cells := header.fitted(record)) is None:
                skipped.append(count)
                continue
            else:
                yield cells
            count += 1

    kept, batches = whole(), []
    while batch := list(chain.from_iterable(islice(kept, _RECORDS_IN_A_BATCH))):
        cells = pa.array(batch, pa.large_string())
        batches.append([cells.take(np.arange(place, len(cells), width)) for place in range(width)])
    columns = [
        pa.chunked_array([batch[place] for batch in batches], pa.large_string())
        for place in range(width)
    ]
    return Sheet(names, columns, separator, skipped)
