"""Tell a quoted cell of many lines from records that two stray quote marks have swallowed.

This looks at data rows, but it can only refuse a file, never change how one is read.
"""

import csv
import re
from collections import Counter, deque
from collections.abc import Sequence

_LINE_BREAK = re.compile(r"\r\n?|\n")
_NUMBER = re.compile(r"[-+]?[\d.,]*\d(e[-+]?\d+)?")
#: So many lines can show a column of numbers or repeats, though no other row is like them.
_MANY_LINES = 20
_NEARLY_ALL, _FEW = 0.8, 3
_RECORDS_TO_COMPARE = 200
_PROSE, _POSSIBLE, _SWALLOWED = range(3)


class QuoteWatch:
    """Raises `csv.Error` for a record of several lines that is, without its quotes, several records.

    Prose has lines with the right number of commas too, so those lines must also fill the columns
    as other records do. Where only numbers say so, it is left to the end of the file: one such cell
    among many cells of plain prose is chance.
    """

    def __init__(self, separator: str, width: int | None) -> None:
        self.separator, self.width = separator, width
        self.recent: deque[list[str]] = deque(maxlen=_RECORDS_TO_COMPARE)
        self._possible: list[tuple[int, int]] = []
        self._n_prose = 0

    def see(self, record: list[str], first_line: int, last_line: int) -> None:
        verdict = self._judge(record)
        if verdict == _SWALLOWED:
            raise _error(first_line, last_line)
        self._possible += [(first_line, last_line)] * (verdict == _POSSIBLE)
        self._n_prose += verdict == _PROSE

    def finish(self) -> None:
        if self._possible and len(self._possible) > (1 - _NEARLY_ALL) * self._n_prose:
            raise _error(*self._possible[0])

    def _judge(self, record: list[str]) -> int:
        widths = Counter(map(len, filter(None, self.recent))) if self.width is None else None
        width = self.width or (widths.most_common(1)[0][0] if widths else len(record))

        def is_whole(cells: list[str]) -> bool:
            return len(cells) >= width and not "".join(cells[width:]).strip()

        text = self.separator.join(record)
        lines = [line.split(self.separator) for line in _LINE_BREAK.split(text)]
        inner = [line for line in lines[1:-1] if "".join(line).strip()]
        whole, closed = list(filter(is_whole, inner)), min(len(lines[0]), len(lines[-1])) >= width
        if width > 1 and not is_whole(record):
            return _SWALLOWED if whole or closed else _PROSE
        whole = [line for line in whole if sum(bool(cell.strip()) for cell in line) > 1]
        if width < 2 or not whole:
            return _PROSE
        # The attacker writes the two ends and can pad what lies between, so counts come first.
        # A chain of replies repeats its lines too, but among others that are no records.
        counted: Sequence[Sequence[str]] = (
            whole if len(whole) > _NEARLY_ALL * len(inner) else list(set(map(tuple, whole)))
        )
        if len(counted) >= _MANY_LINES and any(map(_is_regular, zip(*counted, strict=False))):
            return _SWALLOWED
        columns = zip(record, *filter(is_whole, self.recent), strict=False)
        seen = {(place, _form(cell)) for place, own in enumerate(columns) for cell in own}
        alike = [
            {form for at, form in enumerate(map(_form, line)) if (at, form) in seen} - {""}
            for line in whole
        ]
        by_text, enough = sum(bool(forms - {"0"}) for forms in alike), _NEARLY_ALL * len(inner)
        if (
            by_text >= _FEW
            or (self.separator == "\t" and len(whole) > enough)
            or (closed and by_text > enough)
        ):
            return _SWALLOWED
        by_numbers = sum(map(bool, alike)) > enough and len(whole) * (width - 1) >= _FEW
        return _POSSIBLE if closed and by_numbers else _PROSE


def _form(cell: str) -> str:
    text = cell.strip().casefold()
    return "0" if _NUMBER.fullmatch(text) else text


def _is_regular(cells: Sequence[str]) -> bool:
    """Whether nearly all are numbers, or repeats of a few values."""
    commonest = Counter(filter(None, map(_form, cells))).most_common(max(len(cells) // 10, 5))
    return sum(count for _, count in commonest) > _NEARLY_ALL * len(cells)


def _error(first_line: int, last_line: int) -> csv.Error:
    return csv.Error(
        f"a quote mark on line {first_line} swallows the records down to line {last_line}; "
        "if they are meant as one cell, use --quotes"
    )
