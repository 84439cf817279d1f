"""JSON Lines. It has no header, so the columns are the keys that most records have."""

import json
import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

from unswayed.errors import InputError
from unswayed.files.delimited import open_text
from unswayed.files.sheet import Request, Sheet, header_names, in_blocks
from unswayed.tables.cells import tidy_name
from unswayed.tables.choices import Cap, commonest, count_backers
from unswayed.tables.table import find_columns
from unswayed.tables.targets import read_contributors

_MOST_NESTING = 100
_STRING_OR_BRACKET = re.compile(r'"(?:[^"\\]++|\\.)*+"?|[][{}]')


def read_json_lines(path: Path, request: Request) -> Iterator[Sheet]:
    seen: set[str] = set()
    blocks = in_blocks(_parse(path, request.dialect.encoding), request.block)
    for place, block in enumerate(blocks):
        yield _sheet(block, path, request, seen, first=not place)
    if request.like is not None:
        find_columns(
            request.required,
            [name for name in request.required if tidy_name(name) in seen],
            str(path),
        )


def _sheet(
    block: Iterator[object], path: Path, request: Request, seen: set[str], first: bool
) -> Sheet:
    records, skipped = [], []
    for record in block:
        if isinstance(record, dict):
            records.append(record)
        else:
            skipped.append(len(records))
    if first and not records:
        raise InputError(f"{path} holds no records; it should have one JSON object on each line.")
    tidy = cache(tidy_name)
    keys = dict.fromkeys(key for record in records for key in record)
    seen.update(map(tidy, keys))

    def column(name: str) -> list[Any]:
        def find(record: dict[str, Any]) -> Any:
            return next((value for key, value in record.items() if tidy(key) == tidy(name)), None)

        return [record[name] if name in record else find(record) for record in records]

    caps, notes = [], []
    if request.like is not None:
        # A feature that a block lacks may yet come in a later one.
        whole = first and len(records) + len(skipped) != request.block
        present = set(map(tidy, [*keys, *(() if whole else request.required)]))
        wanted = dict.fromkeys(filter(None, (*request.like.names, request.like.target)))
        names = tuple(name for name in wanted if tidy(name) in present)
    elif request.dialect.columns is not None:
        names = header_names(request.dialect.columns, "--columns")
    else:
        if len(records) == 1 and all(str(cell).startswith("{") for cell in records[0].values()):
            raise InputError(
                f"{path} is one nested object; it should have one record on each line."
            )
        authors = read_contributors(request.contributor and column(request.contributor))
        backers = None if authors is None else authors.tolist()
        layout, radius = commonest(count_backers(map(tuple, records), backers), request.threat)
        names = header_names(layout, str(path))
        caps = [Cap(radius, "the commonest list of keys (declare them with --columns)")]
        if others := [key for key in keys if tidy(key) not in set(map(tidy, names))][:1]:
            notes = [f"Ignored keys like {others[0][:40]!r}, which the commonest records lack."]
    return Sheet(names, [column(name) for name in names], None, skipped, caps, notes)


def _parse(path: Path, encoding: str) -> Iterator[object]:
    decoder = json.JSONDecoder(parse_int=_whole_number)
    with open_text(path, encoding) as text:
        for number, line in enumerate(text, 1):
            try:
                if line.strip():
                    yield _flattened(decoder.decode(_pruned(line)))
            except json.JSONDecodeError as error:
                raise InputError(
                    f"line {number} of {path} is not one JSON object ({error.msg})."
                ) from None


def _pruned(line: str) -> str:
    """With null for whatever is nested so deep that it could overflow the parser's stack."""
    if len(line) < _MOST_NESTING or line.count("[") + line.count("{") <= _MOST_NESTING:
        return line
    kept, depth, start = [], 0, 0
    for token in _STRING_OR_BRACKET.finditer(line):
        if token[0] in "[{":
            depth += 1
            if depth == _MOST_NESTING + 1:
                kept += [line[start : token.start()], "null"]
                start = len(line)
        elif token[0] in "]}":
            depth -= 1
            start = token.end() if depth == _MOST_NESTING else start
    return "".join(kept) + line[start:]


def _whole_number(digits: str) -> int | float:
    # Python refuses integers of thousands of digits, and no cell may stop the job.
    return int(digits) if len(digits) < 100 else float(digits)


def _flattened(record: object) -> object:
    """Lists and objects inside a record become text."""
    if isinstance(record, dict):
        for key, value in record.items():
            if isinstance(value, list | dict):
                record[key] = json.dumps(value, ensure_ascii=False, sort_keys=True)
    return record
