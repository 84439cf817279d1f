"""Choose how each column comes apart: into the keys of objects, a vector, or amounts by unit.

Only the whole column can tell this, so each step is a vote, and the closest vote caps every radius.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pyarrow as pa

from unswayed.arrays import Hashes, Ints
from unswayed.errors import InputError
from unswayed.tables.amounts import Amounts, read_amounts
from unswayed.tables.cells import may_hold_more, read_cells, tidy_name
from unswayed.tables.choices import Cap, passes
from unswayed.tables.nested import Column, children, read_vectors, rows_by_key, unreadable_rows
from unswayed.tables.schema import Part, Schema
from unswayed.tables.table import by_column
from unswayed.tables.units import BARE, CURRENCIES, KNOWN
from unswayed.threats import Threat

#: The percentage of rows that a kind of cell must pass; away from a third and a half, which columns
#: often have. Among amounts, a smaller share gives a unit a column of its own.
SHARE, UNIT_SHARE = 40, 15
_MOST_DEPTH = 20


@dataclass
class Survey:
    """The votes on one table. `owners` holds each row's contributor."""

    n_rows: int
    threat: Threat
    owners: Hashes | None = None
    parts: list[Part] = field(default_factory=list)
    caps: list[Cap] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        self._n_voters = self._count(np.arange(self.n_rows))

    def wins(self, rows: Any, reason: str, share: int = SHARE) -> bool:
        """Whether these rows are enough. Only the closest vote so far is kept as a cap."""
        won, radius = passes(self._count(rows), self._n_voters, share, self.threat)
        if radius is not None and not (self.caps and self.caps[0].radius <= radius):
            self.caps[:] = [Cap(radius, reason)]
        return won

    def of_table(self, names: Sequence[str], columns: Sequence[Column], schema: Schema) -> None:
        looks = by_column(lambda at: may_hold_more(columns[at]), len(columns), self.n_rows)
        for name, column, look in zip(names, columns, looks, strict=True):
            self.of_column((name,), column, schema, look)

    def of_column(
        self, path: tuple[str, ...], column: Column, schema: Schema, look: bool = True
    ) -> None:
        """`look` is False if the column is known to hold only numbers and plain text."""
        name = ".".join(path)
        reason = (
            f"what kind of cell column {name!r} holds (to read it as it is, list it in categories)"
        )
        if tidy_name(name) in map(tidy_name, schema.categories):
            self.parts += [Part(path)] * (len(path) > 1)
            return
        if can_change_kind(column):
            self.wins([], reason)  # For every kind, key and unit that no row has yet.
        found = self._parts_of(path, column, schema, reason) if look else None
        self.parts += [Part(path)] * (len(path) > 1) if found is None else found

    def _parts_of(
        self, path: tuple[str, ...], column: Column, schema: Schema, reason: str
    ) -> list[Part] | None:
        name = ".".join(path)
        for what, rows in unreadable_rows(column).items():
            if len(rows) and self.wins(rows, reason):
                raise InputError(f"column {name!r} holds {what}.")
        objects, keys = rows_by_key(column)
        kept = sorted(key for key, rows in keys.items() if self.wins(rows, reason))
        if kept and len(path) <= _MOST_DEPTH:
            for key, child in zip(kept, children(column, kept), strict=True):
                self.of_column((*path, key), child, schema, may_hold_more(child))
            if others := sorted(keys.keys() - set(kept)):
                self.notes.append(
                    f"Ignored keys of {name!r} that few rows have, like {others[0][:40]!r}."
                )
            return []
        vectors = read_vectors(column)
        lengths = [
            length
            for length in np.unique(vectors.lengths).tolist()
            if self.wins(vectors.rows[vectors.lengths == length], reason)
        ]
        if lengths:
            return [Part(path, length=length) for length in lengths]
        if 10 * (len(objects) * bool(keys) + len(vectors.rows)) > self.n_rows:
            self.notes.append(
                f"Read column {name!r} as text: no key, and no length of list, is in over "
                f"{SHARE}% of its rows."
            )
        units = self._units_of(column, read_amounts(column, schema), schema, reason)
        return [Part(path, units=units)] if units else None

    def _units_of(
        self, column: Column, amounts: Amounts, schema: Schema, reason: str
    ) -> tuple[str, ...]:
        if not len(amounts.rows):
            return ()
        order = np.argsort(amounts.codes, kind="stable")
        codes, starts = np.unique(amounts.codes[order], return_index=True)
        bases = [amounts.bases[code] for code in codes]
        rows = dict(zip(bases, np.split(amounts.rows[order], starts[1:]), strict=True))
        known = np.concatenate([amounts.rows[:0], *(rows[base] for base in rows.keys() & KNOWN)])
        units = [base for base in rows.keys() - KNOWN if self.wins(rows[base], reason)]
        if not (self.wins(known, reason) or units):
            return ()
        if not can_change_kind(column):
            return tuple(bases)
        others = np.delete(np.arange(self.n_rows), amounts.rows)
        bare = others[~np.isnan(read_cells(column.take(others), schema).numbers)]
        rows[BARE] = np.append(rows.get(BARE, bare[:0]), bare)
        units += [
            base for base in sorted(KNOWN) if self.wins(rows.get(base, []), reason, UNIT_SHARE)
        ]
        named = set(units) - {BARE}
        is_one_currency = len(named) == 1 and named <= set(CURRENCIES.values())
        return tuple(sorted(named if is_one_currency else units))

    def _count(self, rows: Ints) -> int:
        return len(rows if self.owners is None or not len(rows) else np.unique(self.owners[rows]))


def can_change_kind(column: Column) -> bool:
    """Not where the column's type allows only numbers, dates or times."""
    if isinstance(column, np.ndarray):
        return bool(column.dtype.kind == "O")
    return not pa.types.is_primitive(column.type) or column.type == pa.null()
