"""What every reader is asked for and returns, and how a header is recognised."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

from unswayed.errors import InputError, suggest
from unswayed.tables.cells import tidy_name
from unswayed.tables.choices import Cap
from unswayed.tables.table import check_width
from unswayed.threats import Threat

#: How far down a file the header is looked for.
HEADER_LINES = 100


@dataclass(frozen=True)
class Dialect:
    """What the user says about their files, beyond what a header shows."""

    header: bool = True
    separator: str | None = None
    quotes: bool = True
    encoding: str = "utf-8-sig"
    columns: tuple[str, ...] | None = None


@dataclass(frozen=True)
class Request:
    """The columns that a file must name. For queries, `like` is the training file."""

    required: tuple[str, ...]
    dialect: Dialect
    threat: Threat
    contributor: str | None = None
    like: "Sheet | None" = None
    target: str | None = None

    def find_header(self, lines: Sequence[Sequence[object]]) -> int | None:
        """The first line that names the columns, unless it is plainly one of the records."""
        required = {tidy_name(name) for name in self.required}
        names = [{tidy_name(cell) for cell in line} - {""} for line in lines]
        # A training table has a feature besides its target.
        least = 1 if self.like is not None else 2
        naming = [n for n, line in enumerate(names) if required <= line and len(line) >= least]
        if not naming:
            return None
        first = naming[0]
        filled = [sum(bool(str(cell).strip()) for cell in line) for line in lines[: first + 1]]
        if self.like is None and first and filled[first - 1] >= filled[first]:
            # Under a line as wide as itself, it may be a record that holds the name as a value.
            recurs = any(names[later] != names[first] for later in naming[1:])
            if recurs or all(name.isdigit() for name in required):
                return None
        return first

    def no_header(self, lines: Iterable[Sequence[object]], where: str) -> InputError:
        """The error for a file in which no line is the header."""
        lines = [names for line in lines if (names := [n for c in line if (n := str(c).strip())])]
        if not lines:
            return InputError(f"{where} is empty.")
        wanted = {tidy_name(name) for name in self.required}
        if self.like is None:  # Any line that names the target was a record.
            lines = [
                line for line in lines if len(line) < 2 or not wanted & set(map(tidy_name, line))
            ] or lines
        best = max(lines, key=lambda line: (len(wanted & set(map(tidy_name, line))), len(line)))
        absent = [name for name in self.required if tidy_name(name) not in map(tidy_name, best)]
        if not absent:
            return InputError(f"{where} has no column besides {self.required[0]!r}.")
        near = best if len(absent) < len(wanted) else [name for line in lines for name in line]
        hint = "" if absent[0].isdigit() else suggest(absent[0], set(near) - set(self.required))
        shown = ", ".join(repr(name[:30]) for name in best[:8]) + ", ..." * (len(best) > 8)
        hint = hint or f" Its widest line has {shown}; if it has no header, use --no-header."
        return InputError(f"{where} has no column {absent[0]!r}.{hint}")


@dataclass
class Sheet:
    """A file's columns, not yet interpreted.

    Attributes:
        skipped: For each record that was skipped, how many good records came before it.
        caps: Limits on every radius, from choices that had to look at the records.
    """

    names: tuple[str, ...]
    columns: list[Any]
    separator: str | None = None
    skipped: list[int] = field(default_factory=list)
    caps: list[Cap] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def header_names(cells: Sequence[object], where: str) -> tuple[str, ...]:
    """The names in a header, with "" for a column that has none."""
    names = [str(cell).strip() for cell in cells]
    while names and not names[-1]:
        names.pop()
    check_width(len(names))
    for name, count in Counter(filter(None, names)).items():
        if count > 1:
            raise InputError(f"{where} has {count} columns named {name!r}.")
    return tuple(names)
