"""Fit a file's records to its header."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from unswayed.errors import InputError
from unswayed.files.sheet import Request
from unswayed.tables.table import find_column


@dataclass(frozen=True)
class Header:
    """The line that names the columns.

    Attributes:
        cells: As it was written, with any blank cells at its end.
        width: The number of columns, without those.
        label: The target's place, if the features are trusted. Whether a record is kept, and which
            of its cells are features, must then be the same whatever its label is.
        unquoted: Whether a label may hold a bare separator.
        in_file: Whether the file holds this line.
    """

    cells: list[Any]
    width: int
    label: int | None
    unquoted: bool
    in_file: bool = True

    @classmethod
    def of(
        cls, cells: Sequence[Any], names: Sequence[str], request: Request, where: str
    ) -> "Header":
        trusted = request.threat.trusts_features
        label = find_column(request.required[0], names, where) if trusted else None
        return cls(
            list(cells), len(names), label, request.dialect.quotes is False, request.dialect.header
        )

    @property
    def usual_length(self) -> int:
        """A record of this length needs no fitting; -1 if any may."""
        return self.width if len(self.cells) == self.width or not self.unquoted else -1

    def is_repeated_by(self, record: list[Any]) -> bool:
        """Files that were joined end to end repeat their header."""
        if not self.in_file:
            return False
        if self.label is None:
            return record == self.cells and len(record) > 1
        cells, at = self.fitted(record) or [], self.label
        return cells[:at] == self.cells[:at] and cells[at + 1 :] == self.cells[at + 1 : self.width]

    def fitted(self, record: list[Any]) -> list[Any] | None:
        """The record with one cell a column; None if it is of the wrong length and can be skipped.

        Where the features are trusted it cannot be, and loses only its label. The features before
        the label are counted from the left, and those after it from the right.
        """
        at, width = self.label, self.width
        if at is not None and self.unquoted and at < width - 1:
            if len(record) < len(self.cells):
                raise InputError(
                    f"the record that starts with {record[0][:30]!r} has too few cells. Under "
                    "relabel with --no-quotes, a label that held the separator could pass for the "
                    "missing features; give every record all of its separators."
                )
            if len(record) == len(self.cells):
                return record[:width]
        elif len(record) == width:
            return record
        elif len(record) > width and not "".join(record[width:]).strip():
            return record[:width]
        if at is None:
            return None
        after = record[at + 1 + max(len(record) - len(self.cells), 0) :]
        padding = [""] * width
        return [*(record + padding)[:at], "", *(after + padding)[: width - at - 1]]
