"""The vote of partitions on a label."""

from typing import Any

import numpy as np

from unswayed.arrays import Array, Bools, Ints, Rows
from unswayed.bounds.ensemble import AGGREGATIONS
from unswayed.bounds.plurality import count_each
from unswayed.errors import InputError, require_choice
from unswayed.stable.classifier import StableClassifier
from unswayed.stable.partition import PartitionEnsemble
from unswayed.stable.training import Training
from unswayed.tables.rows import count_rows
from unswayed.threats import Trigger


class PartitionClassifier(PartitionEnsemble, StableClassifier):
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
        spread: Give each row to so many of `n_partitions * spread` models (finite aggregation).
            It costs that many times the work, and raises the radii.
        aggregation: "plurality", or "runoff" between the two labels with most votes, which uses
            the learner's scores and raises the radii when there are many classes.
        threat: "add_remove", "rewrite", "relabel" or "remove".
        trigger: Also certify against any such change to the query, for linear learners. It can
            be set without fitting again.
        labels: A closed set of labels; rows with any other are skipped. Without it, a label that
            the attacker invents is a rival too.
        max_rows: Each submodel uses at most so many of its rows, the first in hash order.
        seed: Picks the hash.
        n_jobs: Workers, as in joblib. The fast path uses every core unless this is set.

    Attributes:
        partitions_: Each training row's partition (with spread, its bucket), or -1 if it had no target.
        n_abstaining_: Submodels that are empty or that the learner could not fit.
        n_skipped_: Rows without a target.
    """

    def __init__(
        self,
        estimator: Any,
        n_partitions: int = 11,
        *,
        spread: int = 1,
        aggregation: str = "plurality",
        threat: str = "add_remove",
        trigger: Trigger | None = None,
        labels: Any = None,
        max_rows: int | None = None,
        seed: int = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.estimator = estimator
        self.n_partitions = n_partitions
        self.spread = spread
        self.aggregation = aggregation
        self.threat = threat
        self.trigger = trigger
        self.labels = labels
        self.max_rows = max_rows
        self.seed = seed
        self.n_jobs = n_jobs

    @property
    def radius_is_lipschitz(self) -> bool:  # type: ignore[override]
        return self.spread == 1 and self.aggregation == "plurality" and self.trigger is None

    def votes(self, X: Rows) -> Ints:
        """Queries by submodels: a place in `classes_`, or -1 for an abstention."""
        votes = super().votes(X)
        return np.append(np.argsort(self.labels_.sorted_order()), -1).astype(np.int32)[votes]

    def tally(self, X: Rows) -> Array:
        n_labels = len(self.labels_.values)
        return self._poll(X, lambda rows, _: (count_each(self.voters_.votes(rows), n_labels),))[0]

    def decide(self, X: Rows) -> tuple[Ints, Ints]:
        n_labels, ensemble, runoff = len(self.labels_.values), self.ensemble_, self._is_runoff()

        def bound(rows: Rows, _: slice) -> tuple[Ints, Ints]:
            if runoff:
                return ensemble.runoff(self.voters_.scores(rows, n_labels), self.open_labels_)
            winners, radii = ensemble.plurality(
                self.voters_.votes(rows), n_labels, self.open_labels_
            )
            if self.trigger is not None:
                reachable = self._reachable(rows, self.trigger)
                radii = ensemble.plurality_in_a_ball(winners, reachable, self.open_labels_)
            return winners, radii

        winners, radii = self._poll(
            X, bound, len(self.voters_.fitted) * n_labels * (runoff or bool(self.trigger))
        )
        return winners, radii

    def _fit(self, training: Training) -> None:
        scoring = ("fit_voters", "decision_function", "predict_proba")
        if self._is_runoff() and not any(hasattr(self.estimator, name) for name in scoring):
            raise InputError("a run-off needs a learner with decision_function or predict_proba.")
        self._fit_shards(training)

    def _is_runoff(self) -> bool:
        runoff = require_choice("aggregation", self.aggregation, AGGREGATIONS) == "runoff"
        if runoff and self.trigger is not None:
            raise InputError('a trigger can be certified only with aggregation "plurality".')
        return runoff

    def _reachable(self, X: Rows, trigger: Trigger) -> Bools:
        reachable = np.zeros(
            (count_rows(X), len(self.voters_.fitted), max(len(self.labels_.values), 2)), bool
        )
        for model, affine, matrix in self._affines(X):
            labels = np.asarray(self.voters_.labels_of(model))
            if len(labels) > 1:
                reachable[:, model, labels] = affine.reachable(matrix, trigger)
            else:  # With one label and any weight, some learners fail on half of all queries.
                reachable[:, model, slice(None) if affine.weights.any() else labels] = True
        return reachable
