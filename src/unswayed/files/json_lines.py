"""JSON Lines, or one array of records. The columns are the keys that many records have."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from unswayed.arrays import Ints
from unswayed.errors import InputError
from unswayed.files.delimited import open_text
from unswayed.files.keys import with_keys_as_columns
from unswayed.files.sheet import Request, Sheet, header_names, in_blocks, missing_feature
from unswayed.tables.cells import name_order, tidy_name
from unswayed.tables.nested import value_of
from unswayed.tables.parts import Survey
from unswayed.tables.targets import read_contributors

_MOST_NESTING = 100
_STRING_OR_BRACKET = re.compile(r'"(?:[^"\\]++|\\.)*+"?|[][{}]')


def read_json_lines(path: Path, request: Request) -> Iterator[Sheet]:
    seen: set[str] = set()
    records = _parse(path, request.dialect.encoding)
    if request.like is not None and request.like.edition == 1:
        records = map(_flattened, records)
    blocks = in_blocks(records, request.block)
    for place, block in enumerate(blocks):
        yield _sheet(block, path, request, seen, first=not place)
    if request.like and (
        absent := [name for name in request.required if tidy_name(name) not in seen]
    ):
        raise missing_feature(str(path), absent[0], "")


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
        if sum(tidy(key) == tidy(name) for key in keys) == (name in keys):
            return [record.get(name) for record in records]
        return [value_of(record, name) for record in records]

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
        if len(records) == 1 and all(isinstance(cell, dict | list) for cell in records[0].values()):
            raise InputError(
                f"{path} is one nested object; it should have one record on each line."
            )
        declared = {tidy(name): name for name in (*request.required, request.contributor) if name}
        authors = None
        if who := request.contributor:
            places = tuple(dict.fromkeys((who, who.split(".")[0])))
            named = with_keys_as_columns(Sheet(places, list(map(column, places))), [who])
            authors = read_contributors(named.columns[0])
        survey, rows = Survey(len(records), request.threat, authors), _rows_by_key(records)
        reason = "which keys are columns (declare them with --columns)"
        survey.wins([], reason)
        own = [key for key in keys if tidy(key) not in declared]
        chosen = [key for key in own if survey.wins(rows[key], reason)]
        chosen += [name for key, name in declared.items() if key in seen]
        names, caps = header_names(sorted(chosen, key=name_order), str(path)), survey.caps
        kept = set(map(tidy, names))
        if others := [key for key in own if tidy(key) not in kept]:
            notes = [f"Ignored keys like {min(others)[:40]!r}, which most records lack."]
    keyed = request.like is not None or request.dialect.columns is None
    return Sheet(names, [column(name) for name in names], None, skipped, caps, notes, keyed=keyed)


def _rows_by_key(records: list[dict[str, Any]]) -> dict[str, Ints]:
    by_layout, by_key = defaultdict(list), defaultdict(list)
    for row, record in enumerate(records):
        by_layout[tuple(record)].append(row)
    for layout, rows in by_layout.items():
        own = np.array(rows)
        for key in layout:
            by_key[key].append(own)
    return {key: np.concatenate(runs) for key, runs in by_key.items()}


def _parse(path: Path, encoding: str) -> Iterator[object]:
    decoder = json.JSONDecoder(parse_int=_whole_number)
    with open_text(path, encoding) as text:
        if path.is_file() and text.read(_MOST_NESTING).lstrip().startswith("["):
            text.seek(0)
            try:
                yield from decoder.decode(_pruned(text.read(), _MOST_NESTING + 1))
                return
            except json.JSONDecodeError as error:
                if error.msg != "Extra data":  # Lines, of which the first is a list.
                    raise InputError(
                        f"{path} is not valid JSON at line {error.lineno} ({error.msg})."
                    ) from None
        if path.is_file():  # A pipe cannot go back.
            text.seek(0)
        for number, line in enumerate(text, 1):
            try:
                if line.strip():
                    yield decoder.decode(_pruned(line, _MOST_NESTING))
            except json.JSONDecodeError as error:
                raise InputError(
                    f"line {number} of {path} is not one JSON object ({error.msg})."
                ) from None


def _pruned(line: str, most: int) -> str:
    """With null for whatever is nested so deep that it could overflow the parser's stack."""
    if len(line) < most or line.count("[") + line.count("{") <= most:
        return line
    kept, depth, start = [], 0, 0
    for token in _STRING_OR_BRACKET.finditer(line):
        if token[0] in "[{":
            depth += 1
            if depth == most + 1:
                kept += [line[start : token.start()], "null"]
                start = len(line)
        elif token[0] in "]}":
            depth -= 1
            start = token.end() if depth == most else start
    return "".join(kept) + line[start:]


def _whole_number(digits: str) -> int | float:
    # Python refuses integers of thousands of digits, and no cell may stop the job.
    return int(digits) if len(digits) < 100 else float(digits)


def _flattened(record: object) -> object:
    """In the first edition of the rules, lists and objects inside a record are text."""
    if isinstance(record, dict):
        for key, value in record.items():
            if isinstance(value, list | dict):
                record[key] = json.dumps(value, ensure_ascii=False, sort_keys=True)
    return record
