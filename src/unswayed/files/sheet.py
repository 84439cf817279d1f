"""What every reader is asked for and returns, and how a header is recognised."""

import shlex
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, islice, takewhile
from typing import Any, TypeVar

from unswayed.errors import InputError, suggest
from unswayed.tables.cells import tidy_name
from unswayed.tables.choices import Cap
from unswayed.tables.schema import Layout
from unswayed.tables.table import check_width
from unswayed.threats import Threat

#: How far down a file the header is looked for.
HEADER_LINES = 100
Item = TypeVar("Item")


@dataclass(frozen=True)
class Dialect:
    """What the user says about their files, beyond what a header shows."""

    header: bool = True
    separator: str | None = None
    quotes: bool | None = None
    encoding: str = "utf-8-sig"
    columns: tuple[str, ...] | None = None
    query_encoding: str | None = None


@dataclass(frozen=True)
class Request:
    """The columns that a file must name.

    For queries, `like` is the training file's layout, and `block` how many to read at a time.
    """

    required: tuple[str, ...]
    dialect: Dialect
    threat: Threat
    contributor: str | None = None
    like: Layout | None = None
    block: int | None = None

    def find_header(self, lines: Sequence[Sequence[object]]) -> int | None:
        """The first line that names the columns. No line below it has a say."""
        required = {tidy_name(name) for name in self.required}
        # A training table has a feature besides its target.
        least = 1 if self.like is not None else 2
        names = ({tidy_name(cell) for cell in line} - {""} for line in lines)
        return next(
            (n for n, line in enumerate(names) if required <= line and len(line) >= least), None
        )

    def check_header(self, lines: Sequence[Sequence[object]], where: str) -> list[str]:
        """Refuse a header, the last of these lines, that is a record holding the name as a value."""
        *above, width = (sum(bool(str(cell).strip()) for cell in line) for line in lines)
        alike = sum(1 for _ in takewhile(lambda filled: filled >= width, reversed(above)))
        if self.like is not None or not alike:
            return []
        if (alike > 1 and width > 2) or self.required[0].isdigit():
            raise self.no_header(lines[:-1], where)
        shown = ", ".join(repr(str(cell)[:30]) for cell in lines[-1][:4])
        return [f"Took {shown} for the header of {where}, and skipped the lines above it."]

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
        hint = "" if absent[0].isdigit() else suggest(absent[0], set(near) - set(self.required))
        shown = ", ".join(repr(name[:30]) for name in best[:8]) + ", ..." * (len(best) > 8)
        if self.like is not None and len(absent) < len(wanted):
            return missing_feature(where, absent[0], hint)
        hint = hint or f" Its widest line has {shown}; if it has no header, use --no-header."
        return InputError(f"{where} has no column {absent[0]!r}.{hint}")


@dataclass
class Sheet:
    """A file's columns, not yet interpreted.

    Attributes:
        skipped: For each record that was skipped, how many good records came before it.
        caps: Limits on every radius, from choices that had to look at the records.
        uncalculated: For a column's place, the rows where it has a formula with no value.
        keyed: The columns are the keys of records, and have no order of their own.
    """

    names: tuple[str, ...]
    columns: list[Any]
    separator: str | None = None
    skipped: list[int] = field(default_factory=list)
    caps: list[Cap] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    uncalculated: dict[int, list[int]] = field(default_factory=dict)
    keyed: bool = False


def in_blocks(items: Iterable[Item], size: int | None) -> Iterator[Iterator[Item]]:
    """Runs of `size` items, each to be used up before the next; one run even if there is no item."""
    rest = iter(items)
    yield islice(rest, size)
    for first in rest:
        yield chain([first], islice(rest, size and size - 1))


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


def missing_feature(where: str, name: str, hint: str) -> InputError:
    remedy = f" The model learned from it: add it, or train with --ignore {shlex.quote(name)}."
    return InputError(f"{where} has no column {name!r}.{hint or remedy}")
