"""What the user says about a file, and its contents as features, target and contributors."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from unswayed.arrays import Array, Floats, Ints, Native
from unswayed.files.sheet import Dialect, Sheet
from unswayed.tables.cells import as_column, as_objects, read_cells
from unswayed.tables.choices import Cap
from unswayed.tables.schema import Layout, Schema
from unswayed.tables.table import find_columns
from unswayed.tables.targets import read_labels, tidy_key, without_padding
from unswayed.threats import Threat


@dataclass(frozen=True)
class FileOptions:
    """What the user says about their training and query files."""

    target: str | None = None
    contributor: str | None = None
    ignore: tuple[str, ...] = ()
    dialect: Dialect = field(default_factory=Dialect)
    schema: Schema = field(default_factory=Schema)
    #: Whether the user chose the decimal mark; if not, each file's separator implies it.
    decimal_given: bool = False
    #: So many rows, or contributors, may hold anything at all without stopping the job.
    budget: int = 0
    #: Whether the rows are for a default model, which takes columns in their parts and in name order.
    spread: bool = False


@dataclass
class Sample:
    """The contents of one file. `sheet` holds the cells as they were written."""

    path: Path
    X: Native
    y: Any
    groups: Any = None
    schema: Schema = field(default_factory=Schema)
    sheet: Sheet | None = None
    target: str | None = None
    notes: list[str] = field(default_factory=list)
    skipped: list[int] = field(default_factory=list)
    caps: list[Cap] = field(default_factory=list)
    #: For a folder, the name of each file in it, readable or not.
    files: list[str] | None = None

    def __post_init__(self) -> None:
        # In a file, stray spaces are no part of a label's spelling.
        if self.y is not None:
            self.y = without_padding(as_column(self.y))

    @property
    def layout(self) -> Layout:
        if self.sheet is None:
            return Layout(self.X.shape[1:])
        return Layout(
            self.X.shape[1:],
            self.features,
            self.sheet.names,
            self.sheet.separator,
            self.target,
            parts=self.X.parts,
            keyed=self.sheet.keyed,
        )

    @property
    def features(self) -> tuple[str, ...]:
        """The names of the file's own columns that X was read from."""
        return tuple(self.X.features or self.X.names)

    def in_place(self, columns: Mapping[str, Array]) -> dict[str, list[Any]]:
        """One result a row, with a blank line for each record that could not be read."""
        spaced = {
            name: np.insert(cells.astype(object), self.skipped, np.array(None)).tolist()
            for name, cells in columns.items()
        }
        return spaced | ({"file": self.files} if self.files else {})

    def record_numbers(self) -> Ints:
        """Each row's number among the file's records that are not blank, counting from 0."""
        places = np.arange(len(self.X))
        return np.asarray(places + np.searchsorted(self.skipped, places, side="right"))

    def as_written(self) -> Native:
        """The features before any cell was interpreted."""
        if self.sheet is None:
            return self.X
        places = find_columns(self.features, self.sheet.names, str(self.path))
        columns = (
            pd.Series(as_objects(self.sheet.columns[place]), dtype=object) for place in places
        )
        return pd.DataFrame(dict(zip(self.features, columns, strict=True)))

    def target_labels(self, closed: Sequence[str] | None = None) -> Array:
        """Each row's label in its commonest spelling, or as the `closed` list has it; or None."""
        codes, labels = read_labels(self.y, Threat(), key=tidy_key, closed=closed)
        return np.append(labels.values.astype(object), np.array(None))[codes]

    def target_values(self) -> Floats:
        """The target as numbers in this file's own notation; NaN where it is not one."""
        cells = read_cells(self.y, self.schema, dates=False)
        self.notes += [
            doubt.in_column(self.target or "y").on_the_command_line() for doubt in cells.doubts
        ]
        return np.where(np.isfinite(cells.numbers), cells.numbers, np.nan)
