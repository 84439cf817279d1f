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

    def named_by(self, cells: Sequence[object]) -> bool:
        """Whether this line is the header. A training table has a feature besides its target."""
        names = {tidy_name(cell) for cell in cells} - {""}
        enough = self.like is not None or len(names) > 1
        return enough and all(tidy_name(name) in names for name in self.required)

    def no_header(self, lines: Iterable[Sequence[object]], where: str) -> InputError:
        """The error for a file in which no line is the header."""
        lines = [names for line in lines if (names := [n for c in line if (n := str(c).strip())])]
        if not lines:
            return InputError(f"{where} is empty.")
        wanted = {tidy_name(name) for name in self.required}
        best = max(lines, key=lambda line: (len(wanted & set(map(tidy_name, line))), len(line)))
        absent = [name for name in self.required if tidy_name(name) not in map(tidy_name, best)]
        if not absent:
            return InputError(f"{where} has no column besides {self.required[0]!r}.")
        near = best if len(absent) < len(wanted) else [name for line in lines for name in line]
        hint = suggest(absent[0], set(near) - set(self.required))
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
