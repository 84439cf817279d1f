"""A whole fitted model: from the user's queries to labels or numbers, and what is proven of them."""

import warnings
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from unswayed.arrays import Array, Bools, Floats, Ints, Native, Rows
from unswayed.compute import QUERIES_IN_A_BLOCK
from unswayed.errors import InputError, Note, require_count
from unswayed.models.base import Answer, Model, Question, in_blocks
from unswayed.models.reader import Reader
from unswayed.results import Certificate, Interval
from unswayed.tables.choices import Cap
from unswayed.tables.rows import count_rows, index_of, indexable, unmasked
from unswayed.tables.targets import Labels
from unswayed.threats import Threat


@dataclass(frozen=True, eq=False)
class Predictor(Model):
    """The outermost model, and the only one that applies caps.

    Attributes:
        reader: None if the rows go to `model` as the user gave them.
        labels, label_counts: None for numbers.
        guess: The label's number, or the median, to give where nothing votes.
        caps: From choices that looked at the whole training file.
        budget: What the model was aimed at, if anything.
        n_rows, n_units: The rows that had a target, and those or their contributors.
        n_skipped: The rows that had none.
    """

    model: Model
    threat: Threat
    reader: Reader | None
    labels: Labels | None
    label_counts: Ints | None
    guess: float
    caps: tuple[Cap, ...]
    budget: int | None
    n_rows: int
    n_units: int
    n_skipped: int
    fingerprint: str

    @property
    def parts(self) -> tuple[Model, ...]:
        return (self.model,)

    @property
    def label_values(self) -> Array:
        """By label number; empty for numbers."""
        return np.empty(0) if self.labels is None else self.labels.values

    def looks_like_amounts(self) -> bool:
        """Whether there are so many labels that regression was probably meant."""
        return len(self.label_values) > max(20, self.n_rows / 5)

    def read(self, X: Rows) -> Native:
        rows = self.reader(X) if self.reader else indexable(X)
        if not count_rows(rows):
            raise InputError("there are no queries: X has 0 rows.")
        return rows

    def answer(self, rows: Rows, question: Question) -> Answer:
        """The rows are as `read` gives them."""
        found = in_blocks(self.model.answer, rows, question, QUERIES_IN_A_BLOCK, parallel=False)
        if question.shares:
            return found
        limit: Any = min((cap.radius for cap in self.caps), default=np.iinfo(np.int64).max)
        if self.labels is not None and self.labels.caps:
            limit = np.minimum(
                limit, np.array([cap.radius for cap in self.labels.caps.values()])[found.value]
            )
        return found.capped(limit, question)

    def predict(self, X: Rows, n_jobs: int | None = None) -> Array:
        result = (
            self.certify(X, n_jobs=n_jobs) if self.labels else self.intervals(X, [0], n_jobs)[0]
        )
        return result.prediction

    def shares(self, X: Rows, n_jobs: int | None = None) -> Floats:
        """Queries by label numbers: each one's share of the votes."""
        self._odd(rows := self.read(X))
        counts = self.answer(rows, Question(shares=True, n_jobs=n_jobs)).value
        counts[~counts.any(axis=1), int(self.guess)] = 1
        return np.asarray(counts / counts.sum(axis=1, keepdims=True))

    def certify(
        self, X: Rows, low: Any = None, high: Any = None, n_jobs: int | None = None
    ) -> Certificate:
        """For numbers, the radius is for staying from `low` to `high`."""
        rows = self.read(X)
        limits = None if self.labels else limits_for(low, high, count_rows(rows))
        odd, found = self._odd(rows), self.answer(rows, Question(limits=limits, n_jobs=n_jobs))
        shared, radius = self._statement(found.value, X, odd), np.where(odd, 0, found.radius)
        if limits:
            inside = (limits[0] <= shared["prediction"]) & (shared["prediction"] <= limits[1])
            radius = np.where(inside, np.where(shared["abstained"], 0, radius), -1)
        return Certificate(radius=radius, **shared)

    def intervals(
        self, X: Rows, budgets: Iterable[int], n_jobs: int | None = None
    ) -> list[Interval]:
        """The ranges at several budgets, for the cost of one."""
        counts = np.array([require_count("budget", one, 0, 2**31) for one in budgets], np.int64)
        odd = self._odd(rows := self.read(X))
        found = self.answer(rows, Question(budgets=counts, n_jobs=n_jobs))
        shared = self._statement(found.value, X, odd)
        # With no change at all, even a guess is what it is.
        guessed, value = shared["abstained"][:, None] & (counts == 0), shared["prediction"][:, None]
        lows, highs = (
            np.where(guessed, value, np.where(odd[:, None], far, ends)).T
            for ends, far in ((found.lows, -np.inf), (found.highs, np.inf))
        )
        return [
            Interval(low=low, high=high, budget=int(budget), **shared)
            for budget, low, high in zip(counts, lows, highs, strict=True)
        ]

    def _odd(self, rows: Native) -> Bools:
        """The queries that are unlike the training rows, and so get no certificate."""
        if not (self.reader and self.reader.profile):
            return np.zeros(count_rows(rows), bool)
        odd, what = self.reader.profile.odd_rows(rows)
        if what:
            warnings.warn(
                f"Some queries are marked as abstained, and not certified: {what}.", Note, 4
            )
        return odd

    def _statement(self, values: Array, X: Rows, odd: Bools) -> dict[str, Any]:
        abstained: Bools = values < 0 if self.labels else np.isnan(values)
        filled = np.where(abstained, self.guess, values)
        return {
            "prediction": self.labels.values[filled.astype(int)] if self.labels else filled,
            "abstained": abstained | odd,
            "threat": self.threat.name,
            "unit": self.threat.unit,
            "trigger": next(
                filter(None, (getattr(one, "trigger", None) for one in self.walk())), None
            ),
            "index": index_of(X),
        }


def limits_for(low: Any, high: Any, n_queries: int) -> tuple[Floats, Floats]:
    """A low and a high limit for each query, from numbers, arrays or None."""
    if low is None and high is None:
        raise InputError("give low, high or both; for the range at a budget, use interval.")
    limits = []
    for limit, absent in (low, -np.inf), (high, np.inf):
        given = np.asarray(absent if limit is None else unmasked(limit), dtype=np.float64)
        if given.shape not in ((), (n_queries,)) or np.isnan(given).any():
            raise InputError("a limit must be a number, or one number for each query.")
        limits.append(np.broadcast_to(given, n_queries))
    if (limits[0] > limits[1]).any():
        raise InputError("low must not be above high.")
    return limits[0], limits[1]
