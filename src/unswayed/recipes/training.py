"""A training table in canonical order, and each row's partition."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from unswayed.arrays import Array, Bools, Floats, Hashes, Ints, Native, starts_of
from unswayed.bounds.ensemble import Ensemble
from unswayed.errors import InputError
from unswayed.learners.shards import Shards, Voters
from unswayed.tables.cells import as_strings
from unswayed.tables.choices import Cap
from unswayed.tables.hashing import hash_rows, hash_texts, salt_each
from unswayed.tables.profile import Profile
from unswayed.tables.rows import identity_keys
from unswayed.tables.schema import Part
from unswayed.tables.table import Table
from unswayed.threats import Threat


class Source:
    """The training rows as they were read. These are what is hashed, whatever a method sees."""

    def __init__(self, rows: Native) -> None:
        self._rows = rows
        self.shape: tuple[int, ...] = getattr(rows, "shape", None) or (len(rows),)
        self.is_table = isinstance(rows, Table)
        self.features: tuple[str, ...] = rows.features if self.is_table else ()
        self.parts: tuple[Part, ...] = rows.parts if self.is_table else ()
        self.caps: tuple[Cap, ...] = rows.caps if self.is_table else ()

    @property
    def rows(self) -> Native:
        return self._rows

    @cached_property
    def hashes(self) -> Hashes:
        return hash_rows(self.rows)

    def profile(self) -> Profile:
        return Profile.of(self.rows)

    def fingerprint(
        self, targets: Array, contributors: Hashes | None, label_values: Array | None
    ) -> int:
        """Of the rows that have a target, in any order. Those of two tables add up, modulo 2**64."""
        hashes, own = self.hashes, (targets + 0.0).view(np.uint64)
        if label_values is not None:
            own = hash_texts(as_strings([*map(str, label_values.tolist()), ""]))[targets]
        for column in (own, contributors):
            if column is not None:
                hashes = salt_each(hashes ^ column, np.zeros(len(hashes), int))
        return int(hashes[is_usable(targets)].sum())

    def fit_in_place(
        self, training: "Training", ensemble: Ensemble, seed: int, most_rows: int
    ) -> Voters | None:
        """The table learner's submodels, if these rows are held where they can be fitted."""
        return None


def is_usable(targets: Array) -> Bools:
    return np.asarray(targets >= 0 if targets.dtype.kind == "i" else ~np.isnan(targets))


@dataclass(frozen=True)
class Training:
    """The rows to learn from.

    Attributes:
        targets: Label numbers (-1 for none) or floats (NaN for none), one for each row.
        contributors: A hash of each row's contributor.
        label_values: The labels by number; None for numbers.
        open_labels: Whether the attacker can bring in another, and `closed_labels` whether they
            were declared.
        features: What the method sees, if that is not the source's own rows.
    """

    source: Source
    targets: Array
    threat: Threat
    contributors: Hashes | None = None
    weights: Floats | None = None
    label_values: Array | None = None
    open_labels: bool = False
    closed_labels: bool = False
    features: Native | None = None
    n_jobs: int | None = None

    def __post_init__(self) -> None:
        columns = {"y": self.targets, "sample_weight": self.weights, "groups": self.contributors}
        for name, column in columns.items():
            if column is not None and column.shape != (self.source.shape[0],):
                raise InputError(
                    f"X has {self.source.shape[0]} rows, but {name} has {len(column)}."
                )
        if not self.has_target.any():
            raise InputError("no training row has a usable target.")

    @property
    def X(self) -> Native:
        return self.source.rows if self.features is None else self.features

    @property
    def has_target(self) -> Bools:
        return is_usable(self.targets)

    @property
    def n_labels(self) -> int:
        return 0 if self.label_values is None else len(self.label_values)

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
        hashes = self.source.hashes[rows]
        order = np.argsort(hashes)
        rows, hashes = rows[order], hashes[order]
        same = hashes[1:] == hashes[:-1]
        tied = np.flatnonzero(np.append(same, False) | np.append(False, same))
        copies = np.zeros(len(rows), dtype=np.int64)
        if len(tied):
            keys: list[Any] = [hashes[tied], *identity_keys(self.source.rows, rows[tied])]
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
        filled = (
            self.source.rows.has_features()
            if self.source.is_table
            else np.ones(len(self.targets), bool)
        )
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
