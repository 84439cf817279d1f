"""Cells both as they are read and as they were written."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from unswayed.arrays import Array, Ints, Rows
from unswayed.errors import Note
from unswayed.tables.cells import as_objects
from unswayed.tables.schema import Schema
from unswayed.tables.table import Table, columns_of, find_columns, read_table


@dataclass(frozen=True)
class Written:
    """A table, with each column's cells as they were written: uncut, and in their own spelling."""

    table: Table
    cells: list[Array]

    @classmethod
    def of(
        cls, X: Rows, wanted: Sequence[str] | None = None, table: Table | None = None
    ) -> "Written":
        """`table` is X, if it was read already."""
        if isinstance(X, Written):
            return X
        names, columns = columns_of(X)
        if wanted and names:
            columns = [columns[place] for place in find_columns(wanted, names, "X_test")]
        if table is None:
            table = read_table(X, Schema(), wanted)
            for doubt in table.doubts:
                warnings.warn(doubt.in_python(), Note, 2)
        return cls(table, list(map(as_objects, columns)))

    def __len__(self) -> int:
        return len(self.table)

    def __getitem__(self, rows: Ints) -> "Written":
        return Written(self.table[rows], [column[rows] for column in self.cells])

    def texts(self, place: int) -> Array:
        """In canonical form; empty where a cell is not text."""
        codes, code_of_row = np.unique(self.table.codes[:, place], return_inverse=True)
        texts = [""] * int(codes[0] < 0) + self.table.texts.take(codes[codes >= 0]).to_pylist()
        return np.array(texts, dtype=object)[code_of_row]

    def prose(self, place: int) -> list[str]:
        return [cell if isinstance(cell, str) else "" for cell in self.cells[place]]
