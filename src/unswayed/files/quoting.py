"""Tell a quoted cell of many lines from records that two stray quote marks have swallowed.

This looks at data rows, but it can only refuse a file, never change how one is read.
"""

import re
from collections.abc import Iterable

_LINE_BREAK = re.compile(r"\r\n?|\n")
_NUMBER = re.compile(r"[-+]?[\d.,]*\d(e[-+]?\d+)?")
#: No prose has so many lines, nearly all with just the separators of a record.
_MANY_LINES = 20


def swallows_records(
    record: list[str], separator: str, width: int, earlier: Iterable[list[str]]
) -> bool:
    """Whether a record of several lines is, without its quote marks, several records.

    Prose has lines with the right number of commas too. So where nothing else is amiss, some cell
    of those lines must also be like its column: a number among numbers, or a value seen before.
    """
    lines = [line.split(separator) for line in _LINE_BREAK.split(separator.join(record))]
    ends = [line for line in (lines[0], lines[-1]) if len(line) >= width]
    inner = [line for line in lines[1:-1] if "".join(line).strip()]
    whole = [line for line in inner if len(line) >= width and not "".join(line[width:]).strip()]
    if width < 2 or len(lines) < 2:
        return False
    if len(record) < width or "".join(record[width:]).strip():
        return bool(whole) or len(ends) == 2
    if 2 * len(whole) <= len(inner):
        return False
    if separator == "\t" or len(whole) >= max(_MANY_LINES, 0.9 * len(inner)):
        return True
    if len(ends) < 2:
        return False
    seen = {cell for one in (record, *earlier) for cell in enumerate(map(_form, one)) if cell[1]}
    return any(cell in seen for line in whole for cell in enumerate(map(_form, line)))


def _form(cell: str) -> str:
    text = cell.strip().casefold()
    return "0" if _NUMBER.fullmatch(text) else text
