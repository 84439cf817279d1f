"""Training rows as points with label numbers, for hypotheses about numbers."""

import warnings
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any

import numpy as np

from unswayed.arrays import Array, Floats, Ints, Rows
from unswayed.errors import InputError, Note, require_count
from unswayed.reliable.oracle import IMPOSSIBLE, Mistakes
from unswayed.tables.rows import indexable
from unswayed.tables.schema import Schema
from unswayed.tables.table import Table, find_column, read_table
from unswayed.tables.targets import exact_key, match_truth, read_labels
from unswayed.threats import Threat

Feature = int | str


class NoCompleteRow(InputError):
    pass


class Points:
    """Reads the chosen columns as doubles. A cell that is no finite number becomes NaN."""

    def __init__(self, X: Rows, features: Sequence[Feature] | None = None) -> None:
        table = read_table(indexable(X), Schema())
        self.names, self.width = table.names, table.shape[1]
        chosen = range(self.width) if features is None else features
        chosen = [chosen] if isinstance(chosen, str | int) else chosen
        self.places = np.array([self.place_of(feature) for feature in chosen], dtype=np.int64)
        if not len(self.places):
            raise InputError("X has 0 feature(s); at least 1 is required.")
        self.training = self(table)
        wordy = [p for p in self.places if (table.codes[:, p] >= 0).mean() > 0.5]
        if wordy:
            shown = ", ".join(repr(self.names[p] if self.names else int(p)) for p in wordy[:5])
            shown += f" and {len(wordy) - 5} more" * (len(wordy) > 5)
            raise InputError(
                f"this needs numbers, but there is text in {shown}. Encode it, or leave "
                "it out (with --ignore, on the command line)."
            )
        self.complete = np.asarray(~np.isnan(self.training).any(axis=1))
        if not self.complete.any():
            emptiest = self.places[np.isnan(self.training).sum(axis=0).argmax()]
            name = self.names[emptiest] if self.names else int(emptiest)
            raise NoCompleteRow(
                f"no training row has a number in every feature; {name!r} has fewest."
            )
        for doubt in () if isinstance(X, Table) else table.doubts:
            warnings.warn(doubt.in_python(), Note, 4)

    def place_of(self, feature: Feature) -> int:
        if isinstance(feature, str):
            return find_column(feature, self.names or (), "X")
        return require_count("a feature's position", feature, 0, self.width - 1)

    def __call__(self, X: Rows) -> Floats:
        table = read_table(indexable(X), Schema(), self.names)
        if table.shape[1] != self.width:
            raise InputError(
                f"X has {table.shape[1]} features, but the model is expecting {self.width} features."
            )
        numbers = table.numbers.take(self.places, axis=1)
        return np.where(np.isfinite(numbers), numbers, np.nan)


class NumericOracle(ABC):
    """Leaves a subclass with complete points, and label numbers from 0 up to at least 1.

    Skipping an incomplete row is sound, as the truth makes no more mistakes on the rest.

    Without a `closed` list of labels, each hypothesis must use at most two, and any two will do.
    Then only the commonest are worked out. A hypothesis that uses a rarer one errs on every row
    but those of that label and one more. One that uses a label that no row has does no better than
    with any other label in its place, so it needs a column only if the rows have a single label.
    """

    def __init__(
        self,
        X: Rows,
        y: Array,
        features: Sequence[Feature] | None,
        most_labels: int,
        closed: Sequence[Any] | None = None,
    ) -> None:
        self.read = Points(X, features)
        complete = np.flatnonzero(self.read.complete)
        codes, labels = read_labels(y[complete], Threat(), closed=closed)
        counts = np.bincount(codes[codes >= 0], minlength=len(labels.values))
        ranked = np.argsort(-counts, kind="stable")
        kept = np.sort(ranked[:most_labels])
        used = np.isin(codes, kept)
        # A closed list may spell a label otherwise than the rows do, as 1 for 1.0.
        written = read_labels(y, Threat())[1].values
        places, spellings = match_truth(labels.values[kept], written, exact_key)
        self.labels = spellings[places]
        self.n_labels = max(len(kept), 2)
        #: Which training rows the points are.
        self.rows = complete[used]
        self.points = self.read.training[self.rows]
        self.codes = np.searchsorted(kept, codes[used])
        self.all_labels = y[complete]
        #: Rows of other labels, which every hypothesis that is worked out gets wrong.
        self.n_foreign = len(codes) - len(self.rows)
        self._with_rarer = np.full(len(kept), IMPOSSIBLE)
        if len(ranked) > len(kept):
            self._with_rarer = len(codes) - counts[kept] - counts[ranked[len(kept)]]

    def mistakes(self, X: Rows, budget: int) -> Mistakes:
        queries = self.read(X)
        complete = ~np.isnan(queries).any(axis=1)
        lower = np.zeros((len(queries), self.n_labels), dtype=np.int64)
        upper = np.full(lower.shape, IMPOSSIBLE)
        if complete.any():
            bounds = self.bounds_at(queries[complete], budget - self.n_foreign)
            lower[complete], upper[complete] = (bound + self.n_foreign for bound in bounds)
        named = len(self.labels)
        others = lower[:, named:].min(axis=1, initial=self._with_rarer.min())
        return Mistakes(
            self.labels, np.minimum(lower[:, :named], self._with_rarer), upper[:, :named], others
        )

    def fewest(self, budget: int) -> tuple[int, int]:
        lower, upper = self.bounds_overall(budget - self.n_foreign)
        return int(self._with_rarer.min(initial=lower + self.n_foreign)), upper + self.n_foreign

    def steps(self, X: Rows, budget: int) -> Floats:
        queries, budget = self.read(X), budget - self.n_foreign
        steps = np.full((len(queries), self.read.width), np.inf)
        steps[:, self.read.places] = self.steps_at(queries, self.best_at(queries, budget), budget)
        return steps

    def best_at(self, queries: Floats, budget: int) -> Ints:
        return np.asarray(self.bounds_at(queries, budget)[1].argmin(axis=1))

    @abstractmethod
    def bounds_at(self, queries: Floats, budget: int) -> tuple[Ints, Ints]:
        """Queries by label numbers: the lower and upper bounds, on `points` alone."""

    @abstractmethod
    def bounds_overall(self, budget: int) -> tuple[int, int]: ...

    @abstractmethod
    def steps_at(self, queries: Floats, codes: Ints, budget: int) -> Floats:
        """`steps` for queries that are certified to have these label numbers."""
