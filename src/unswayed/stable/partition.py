"""Ensembles over disjoint partitions of the training rows."""

from collections.abc import Callable
from typing import Any

import numpy as np
from sklearn.base import is_classifier, is_regressor
from sklearn.utils import Tags, get_tags

from unswayed.arrays import Array, Floats, Ints, Rows, starts_of
from unswayed.bounds.median import median_range, radius_within
from unswayed.bounds.plurality import plurality
from unswayed.compute import even_blocks, in_threads, thread_count
from unswayed.errors import InputError, require_count
from unswayed.learners.fast import fast_voters
from unswayed.learners.general import GeneralVoters
from unswayed.learners.shards import Shards, Voters
from unswayed.stable.base import StableClassifier, StableEstimator, StableRegressor
from unswayed.stable.training import Training
from unswayed.tables.rows import count_rows, take_rows

MAX_MODELS = 1_000_000


class _Ensemble(StableEstimator):
    estimator: Any
    n_partitions: int
    seed: int
    n_jobs: int | None

    def votes(self, X: Rows) -> Array:
        """Queries by submodels: a place in `classes_` or -1; in regression, a number or NaN."""
        return self._by_block(self._rows(X), lambda rows, _: (self.voters_.votes(rows),))[0]

    def describe(self) -> str:
        abstaining = f", of which {self.n_abstaining_:,} abstain" if self.n_abstaining_ else ""
        return f"{self.n_partitions:,} partitions{abstaining}"

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        if hasattr(self.estimator, "__sklearn_tags__"):
            tags.input_tags = get_tags(self.estimator).input_tags
        return tags

    def _fit(self, training: Training) -> None:
        n_models = require_count("n_partitions", self.n_partitions, 1, MAX_MODELS)
        if self.__sklearn_tags__().input_tags.pairwise:
            raise InputError("a precomputed kernel or distance mixes the rows of all partitions.")
        if (
            (is_regressor if training.is_classes else is_classifier)(self.estimator)
            if hasattr(self.estimator, "__sklearn_tags__")
            else False
        ):
            wanted = "classifier" if training.is_classes else "regressor"
            raise InputError(f"{type(self).__name__} needs a {wanted}, not {self.estimator}.")
        rows, buckets = training.deal(n_models, require_count("seed", self.seed, 0, 2**32))
        self.partitions_ = np.full(len(training.targets), -1)
        self.partitions_[rows] = buckets
        rows = rows[np.argsort(buckets, kind="stable")]
        starts = starts_of(np.bincount(buckets, minlength=n_models))
        weights = None if training.weights is None else training.weights[rows]
        self.voters_ = self._fit_voters(
            training, Shards(rows, starts, training.targets[rows], weights)
        )
        self.n_abstaining_ = int(np.count_nonzero(~self.voters_.fitted))

    def _fit_voters(self, training: Training, shards: Shards) -> Voters:
        batched = hasattr(self.estimator, "fit_voters")
        if batched:
            shards = shards.first(self.estimator.most_rows)
        if training.is_classes:
            shards = shards.with_own_labels()
        if batched:
            voters: Voters = self.estimator.fit_voters(training.X, shards, self.n_jobs)
            return voters
        label_values = self.labels_.values if training.is_classes else None
        return fast_voters(self.estimator, training.X, shards, self.n_jobs) or GeneralVoters(
            self.estimator, training.X, shards, label_values, self.n_jobs
        )

    def _by_block(self, X: Rows, ask: Callable[[Rows, slice], tuple[Array, ...]]) -> list[Array]:
        """Ask about the queries a block at a time, so that memory does not grow with them."""
        if not count_rows(X):
            raise InputError("there are no queries: X has 0 rows.")
        X = self.voters_.prepare(X)
        threads = thread_count(self.n_jobs) if self.voters_.parallel_blocks else 1
        spans = even_blocks(count_rows(X), self.voters_.block_size, threads)

        def work(span: slice) -> tuple[Array, ...]:
            return ask(X if len(spans) == 1 else take_rows(X, span), span)

        answers = in_threads(work, spans, "Certifying", threads)
        return [np.concatenate(parts) for parts in zip(*answers, strict=True)]


class PartitionClassifier(_Ensemble, StableClassifier):
    """Deal the rows into partitions by a hash, fit a learner to each, and take the plurality.

    One changed row reaches one partition, so a lead of 2R votes survives R changes.

        >>> from sklearn.datasets import load_digits
        >>> from sklearn.linear_model import RidgeClassifier
        >>> X, y = load_digits(return_X_y=True)
        >>> model = PartitionClassifier(RidgeClassifier(), n_partitions=31).fit(X[1:], y[1:])
        >>> result = model.certify(X[:1])
        >>> int(result.prediction[0]), bool(result.radius[0] > 10)
        (0, True)

    Args:
        estimator: Any scikit-learn classifier or Pipeline. Put all preprocessing inside it: a
            step fitted on the whole table lets one row reach every partition. X goes to it as it
            is, so X's columns, dtypes and category lists are trusted.
        n_partitions: More allow larger radii and leave each learner fewer rows. Fix it in advance;
            a number computed from the table can be changed by the attacker.
        threat: "add_remove", "rewrite", "relabel" or "remove".
        labels: A closed set of labels; rows with any other are skipped. Without it, a label that
            the attacker invents is a rival too.
        seed: Picks the hash.
        n_jobs: Workers, as in joblib. The fast path uses every core unless this is set.

    Attributes:
        partitions_: Each training row's partition, or -1 if it had no target.
        n_abstaining_: Partitions that are empty or that the learner could not fit.
        n_skipped_: Rows without a target.
    """

    def __init__(
        self,
        estimator: Any,
        n_partitions: int = 11,
        *,
        threat: str = "add_remove",
        labels: Any = None,
        seed: int = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.estimator = estimator
        self.n_partitions = n_partitions
        self.threat = threat
        self.labels = labels
        self.seed = seed
        self.n_jobs = n_jobs

    def votes(self, X: Rows) -> Ints:
        """Queries by submodels: a place in `classes_`, or -1 for an abstention."""
        votes = super().votes(X)
        return np.append(np.argsort(self.labels_.sorted_order()), -1).astype(np.int32)[votes]

    def predict_proba(self, X: Rows) -> Floats:
        """Each class's share of the votes cast. Only the winner is certified, not the shares."""
        n_labels = len(self.classes_) if self.__sklearn_is_fitted__() else 0

        def shares(rows: Rows, _: slice) -> tuple[Array]:
            votes = self.voters_.votes(rows)
            votes[(votes < 0).all(axis=1)] = self.label_counts_.argmax()
            cells = np.arange(len(votes))[:, None] * n_labels + votes
            counts = np.bincount(cells[votes >= 0], minlength=len(votes) * n_labels)
            counts = counts.reshape(len(votes), n_labels)
            return (counts / counts.sum(axis=1, keepdims=True),)

        return self._by_block(self._rows(X), shares)[0][:, self.labels_.sorted_order()]

    def decide(self, X: Rows) -> tuple[Ints, Ints]:
        def bound(rows: Rows, _: slice) -> tuple[Ints, Ints]:
            return plurality(self.voters_.votes(rows), len(self.labels_.values), self.open_labels_)

        winners, radii = self._by_block(X, bound)
        return winners, radii // self.threat_.partitions_touched


class PartitionRegressor(_Ensemble, StableRegressor):
    """Deal the rows into partitions by a hash, fit a learner to each, and take the lower median.

    R changed rows move the median by at most R places among the votes.

        >>> from sklearn.datasets import load_diabetes
        >>> from sklearn.linear_model import Ridge
        >>> X, y = load_diabetes(return_X_y=True)
        >>> model = PartitionRegressor(Ridge(alpha=0.1), n_partitions=15).fit(X[1:], y[1:])
        >>> result = model.interval(X[:1], budget=3)
        >>> int(model.certify(X[:1], result.low, result.high).radius[0])
        3

    The arguments and attributes are those of `PartitionClassifier`, less `labels`.
    """

    def __init__(
        self,
        estimator: Any,
        n_partitions: int = 11,
        *,
        threat: str = "add_remove",
        seed: int = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.estimator = estimator
        self.n_partitions = n_partitions
        self.threat = threat
        self.seed = seed
        self.n_jobs = n_jobs

    def bracket(self, X: Rows, budgets: Ints) -> tuple[Floats, Floats, Floats]:
        reach = budgets * self.threat_.partitions_touched
        shifts = np.concatenate([[0], -reach, reach])
        (found,) = self._by_block(
            X, lambda rows, _: (median_range(self.voters_.votes(rows), shifts),)
        )
        return found[:, 0], found[:, 1 : len(budgets) + 1], found[:, len(budgets) + 1 :]

    def withstand(self, X: Rows, low: Floats, high: Floats) -> tuple[Floats, Ints]:
        def bound(rows: Rows, span: slice) -> tuple[Floats, Ints]:
            votes = self.voters_.votes(rows)
            radii = radius_within(votes, low[span], high[span], lambda v: plurality(v, 2, False))
            return median_range(votes, np.zeros(1, np.int64))[:, 0], radii

        medians, radii = self._by_block(X, bound)
        return medians, radii // self.threat_.partitions_touched
