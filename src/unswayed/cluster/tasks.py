"""What the workers do. Each task is a pure function, so a lost one can simply be run again.

Rows are shuffled twice. Shuffling by hash brings exact duplicates together, since a row's partition
depends on its number among its copies. Shuffling by partition then brings each submodel its rows.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from unswayed.arrays import Array, Hashes, Ints, starts_of
from unswayed.bounds.ensemble import Ensemble
from unswayed.features.vectors import MOST_ROWS_TO_LEARN_FROM
from unswayed.files.access import reading
from unswayed.files.parquet import ParquetPart, read_columns
from unswayed.learners.reuse import Reuse
from unswayed.learners.shards import Shards
from unswayed.learners.tabular.columns import Reading
from unswayed.learners.tabular.fitting import TableFit
from unswayed.learners.tabular.learner import fit_partitions
from unswayed.recipes.training import Source, Training, is_usable
from unswayed.tables.cells import as_column, may_hold_more
from unswayed.tables.parts import can_change_kind
from unswayed.tables.profile import Profile
from unswayed.tables.schema import Doubt, Schema
from unswayed.tables.schema import Part as ColumnPart
from unswayed.tables.spreading import spread
from unswayed.tables.stacking import stack_tables
from unswayed.tables.table import Table
from unswayed.threats import Threat


@dataclass(frozen=True)
class Piece:
    """Some row groups of one file, and which of the whole table's rows they are."""

    file: ParquetPart
    row_groups: tuple[int, ...]
    start: int
    stop: int
    names: tuple[str, ...]
    places: tuple[int, ...]
    schema: Schema
    first: ParquetPart
    parts: tuple[ColumnPart, ...] = ()

    def read(self) -> Table:
        return spread(self.names, self._columns(), self.schema, self.parts)

    def look(self) -> Array:
        """For each column: whether its type leaves its kind open, and whether it may come apart."""
        columns = list(map(as_column, self._columns()))
        return np.array([(can_change_kind(own), may_hold_more(own)) for own in columns])

    def _columns(self) -> list[Any]:
        with reading(self.file.path):
            return read_columns([self.file], self.places, self.row_groups, self.first)


@dataclass(frozen=True)
class Part:
    """Rows that have a target. `owners` holds their contributors or, once dealt, their submodels."""

    table: Table
    targets: Array
    owners: Array | None

    def __sizeof__(self) -> int:
        """So that a worker knows when to spill to disk."""
        return int(self.table.numbers.nbytes + self.table.codes.nbytes + self.table.texts.nbytes)

    def pick(self, rows: Ints) -> "Part":
        owners = None if self.owners is None else self.owners[rows]
        return Part(stack_tables([self.table[rows]]), self.targets[rows], owners)

    def split(self, keys: Array, count: int) -> list["Part"]:
        """By key, modulo the count. A negative key drops the row."""
        groups = np.where(keys < 0, count, keys % count)
        order, starts = (
            np.argsort(groups, kind="stable"),
            starts_of(np.bincount(groups, minlength=count)),
        )
        return [self.pick(order[starts[group] : starts[group + 1]]) for group in range(count)]


class Facts(NamedTuple):
    fingerprint: int
    doubts: tuple[Doubt, ...]
    profile: Profile


class Fitted(NamedTuple):
    fits: dict[int, TableFit]
    keys: dict[int, Array]
    labels: dict[int, Ints | None]


def by_hash(
    piece: Piece,
    targets: Array,
    contributors: Hashes | None,
    threat: Threat,
    label_values: Array | None,
    count: int,
) -> list[Facts | Table | Part]:
    """The piece's facts, its first trusted rows, and then its rows in `count` groups."""
    table = piece.read()
    source = Source(table)
    keys = np.where(is_usable(targets), (source.hashes >> np.uint64(1)).astype(np.int64), -1)
    trusted = first_trusted([table if threat.trusts_features else table[:0]])
    return [
        Facts(
            source.fingerprint(targets, contributors, label_values), table.doubts, Profile.of(table)
        ),
        trusted,
        *Part(table, targets, contributors).split(keys, count),
    ]


def first_trusted(tables: Sequence[Table]) -> Table:
    """The rows that one process would learn the columns' scales from, under relabel."""
    table = stack_tables(tables)
    rows = np.flatnonzero(table.has_features())
    if len(rows):
        rows = _arranged(table, np.zeros(len(table)), rows)[:MOST_ROWS_TO_LEARN_FROM]
    return stack_tables([table[rows]])


def by_partition(
    parts: Sequence[Part], ensemble: Ensemble, seed: int, most_rows: int, count: int
) -> list[Part]:
    part = _stacked(parts)
    rows = models = np.empty(0, np.int64)
    if len(part.targets):
        training = Training(Source(part.table), part.targets, ensemble.threat, part.owners)
        shards = training.shards(ensemble, seed)[0].first(most_rows)
        rows, models = shards.rows, np.repeat(np.arange(len(shards)), shards.sizes)
    return Part(part.table[rows], part.targets[rows], models).split(models, count)


def merged(parts: Sequence[Part], n_models: int, most_rows: int) -> Part:
    """Without the rows that no submodel will use, so that a huge partition never piles up."""
    part = _stacked(parts)
    return part.pick(_shards(part, n_models).first(most_rows).rows)


def fitted(parts: Sequence[Part], n_models: int, most_rows: int, shared: Reading | None) -> Fitted:
    part = _stacked(parts)
    if not len(part.targets):
        return Fitted({}, {}, {})
    shards = _shards(part, n_models).first(most_rows)
    shards = shards.with_own_labels() if part.targets.dtype.kind == "i" else shards
    fits, keys = fit_partitions(part.table, shards, shared, 1, Reuse())
    own = np.flatnonzero(shards.sizes).tolist()
    return Fitted(fits, {m: keys[m] for m in own}, {m: shards.labels_of(m) for m in own})


def _stacked(parts: Sequence[Part]) -> Part:
    owners = (
        None if parts[0].owners is None else np.concatenate([np.asarray(p.owners) for p in parts])
    )
    return Part(
        stack_tables([p.table for p in parts]), np.concatenate([p.targets for p in parts]), owners
    )


def _arranged(table: Table, targets: Array, rows: Ints) -> Ints:
    return Training(Source(table), targets, Threat()).arrange(rows)[0]


def _shards(part: Part, n_models: int) -> Shards:
    order, models = np.arange(len(part.targets)), np.asarray(part.owners)
    order = _arranged(part.table, part.targets, order) if len(order) else order
    rows = order[np.argsort(models[order], kind="stable")]
    return Shards(
        rows, starts_of(np.bincount(models, minlength=n_models)), part.targets[rows], None, order
    )
