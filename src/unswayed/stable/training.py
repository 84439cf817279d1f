"""A training table in canonical order, and each row's partition."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from unswayed.arrays import Array, Bools, Floats, Hashes, Ints, Rows, starts_of
from unswayed.bounds.ensemble import Ensemble
from unswayed.errors import InputError
from unswayed.learners.reuse import Earlier
from unswayed.learners.shards import Shards, Voters
from unswayed.tables.cells import as_strings
from unswayed.tables.hashing import hash_rows, hash_texts, salt_each
from unswayed.tables.rows import count_rows, identity_keys
from unswayed.tables.table import Table
from unswayed.threats import Threat


class RemoteTable(ABC):
    """A table that is held elsewhere, where the table learner's partitions can be fitted."""

    names: tuple[str, ...]
    shape: tuple[int, ...]
    #: Known once it has been fitted on.
    fingerprint: int

    def __len__(self) -> int:
        return self.shape[0]

    @abstractmethod
    def collect(self) -> Table: ...

    @abstractmethod
    def fit_voters(
        self,
        training: "Training",
        ensemble: Ensemble,
        seed: int,
        most_rows: int,
        label_values: Array | None,
    ) -> Voters: ...


@dataclass(frozen=True)
class Training:
    """The rows to learn from.

    Attributes:
        targets: Label numbers (-1 for none) or floats (NaN for none), one for each row of X.
        contributors: A hash of each row's contributor.
        source: The rows that X was computed from, if any. They are hashed in its place.
        earlier: Submodels that need not be fitted again.
    """

    X: Rows
    targets: Array
    weights: Floats | None
    contributors: Hashes | None
    threat: Threat
    source: Rows = None
    earlier: Earlier = field(default_factory=Earlier)

    def __post_init__(self) -> None:
        columns = {"y": self.targets, "sample_weight": self.weights, "groups": self.contributors}
        for name, column in columns.items():
            if column is not None and column.shape != (count_rows(self.X),):
                raise InputError(f"X has {count_rows(self.X)} rows, but {name} has {len(column)}.")
        if not self.has_target.any():
            raise InputError("no training row has a usable target.")

    @property
    def has_target(self) -> Bools:
        return self.usable(self.targets)

    @staticmethod
    def usable(targets: Array) -> Bools:
        return np.asarray(targets >= 0 if targets.dtype.kind == "i" else ~np.isnan(targets))

    @property
    def is_classes(self) -> bool:
        return self.targets.dtype.kind == "i"

    @cached_property
    def _hashes(self) -> Hashes:
        return hash_rows(self.X if self.source is None else self.source)

    def fingerprint(self, label_values: Array | None) -> int:
        """Of the rows that have a target, in any order. Those of two tables add up, modulo 2**64."""
        if isinstance(self.X, RemoteTable):
            return self.X.fingerprint
        targets = (self.targets + 0.0).view(np.uint64)
        if label_values is not None:
            targets = hash_texts(as_strings([*map(str, label_values.tolist()), ""]))[self.targets]
        hashes = self._hashes
        for column in (targets, self.contributors):
            hashes = (
                hashes if column is None else salt_each(hashes ^ column, np.zeros(len(hashes), int))
            )
        return int(hashes[self.has_target].sum())

    def count_units(self) -> int:
        """The rows that have a target, or their contributors."""
        if self.contributors is None:
            return int(self.has_target.sum())
        return len(np.unique(self.contributors[self.has_target]))

    def arrange(self, rows: Ints) -> tuple[Ints, Hashes, Ints]:
        """These rows in canonical order, with each one's hash and its number among its copies.

        The order of two rows depends on those two alone. Copies are rows that no learner can
        tell apart, so adding or removing any one of them adds or removes the highest number.
        """
        source = self.X if self.source is None else self.source
        hashes = self._hashes[rows]
        order = np.argsort(hashes)
        rows, hashes = rows[order], hashes[order]
        same = hashes[1:] == hashes[:-1]
        tied = np.flatnonzero(np.append(same, False) | np.append(False, same))
        copies = np.zeros(len(rows), dtype=np.int64)
        if len(tied):
            keys: list[Any] = [hashes[tied], *identity_keys(source, rows[tied])]
            keys += [
                _bits(column[rows[tied]])
                for column in (self.targets, self.weights)
                if column is not None
            ]
            order = np.lexsort(keys[::-1])
            rows[tied] = rows[tied][order]
            differs = np.any([key[order][1:] != key[order][:-1] for key in keys], axis=0)
            places = np.arange(len(tied))
            copies[tied] = places - np.maximum.accumulate(places * np.append(True, differs))
        return rows, hashes, copies

    def trusted_rows(self) -> Ints | None:
        """All rows, labelled or not, in an order that ignores labels; if their features are trusted.

        A row with no feature at all is left out: blanking its label drops it from a file.
        """
        if not self.threat.trusts_features:
            return None
        source, filled = (
            self.X if self.source is None else self.source,
            np.ones(len(self.targets), bool),
        )
        if isinstance(source, Table):
            filled &= source.has_features()
        if not filled.any():
            raise InputError("every feature of every training row is missing.")
        return self.arrange(np.flatnonzero(filled))[0]

    def deal(self, n_buckets: int, seed: int) -> tuple[Ints, Ints]:
        """The rows that have a target, in canonical order, and the bucket of each.

        One change alters the contents of at most `threat.partitions_touched` buckets.
        """
        rows, hashes, copies = self.arrange(np.flatnonzero(self.has_target))
        if self.contributors is not None:
            hashes = self.contributors[rows]
        elif not self.threat.trusts_features:
            # A copy's number depends on its target, so a relabelled row would move if it counted.
            hashes = salt_each(hashes, copies)
        seeded = salt_each(hashes, np.full(len(rows), seed))
        return rows, (seeded % np.uint64(n_buckets)).astype(np.int64)

    def shards(self, ensemble: Ensemble, seed: int) -> tuple[Shards, Ints]:
        """Each model's rows, and each row's bucket (-1 if it has no target)."""
        rows, buckets = self.deal(ensemble.n_models, seed)
        bucket_of_row = np.full(len(self.targets), -1)
        bucket_of_row[rows] = buckets
        models = ensemble.models_of(buckets).ravel()
        order, rows = rows, rows[np.argsort(models, kind="stable") // ensemble.spread]
        starts = starts_of(np.bincount(models, minlength=ensemble.n_models))
        weights = None if self.weights is None else self.weights[rows]
        return Shards(rows, starts, self.targets[rows], weights, order), bucket_of_row


def _bits(values: Array) -> Ints:
    return values.view(np.int64) if values.dtype.kind == "f" else values
