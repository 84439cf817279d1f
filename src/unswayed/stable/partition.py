"""Ensembles over partitions of the training rows."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from sklearn.base import is_classifier, is_regressor
from sklearn.utils import Tags, get_tags

from unswayed.arrays import Array, Bools, Floats, Ints, Matrix, Rows
from unswayed.bounds.ensemble import AGGREGATIONS, Ensemble
from unswayed.bounds.median import Ballots, lower_median
from unswayed.bounds.plurality import count_each
from unswayed.errors import InputError, require_choice, require_count
from unswayed.learners.affine import Affine
from unswayed.learners.fast import fast_voters
from unswayed.learners.general import GeneralVoters
from unswayed.learners.shards import Shards, Voters
from unswayed.stable.base import StableClassifier, StableEstimator, StableRegressor
from unswayed.stable.costs import MAX_COST, LeftOut, SelfCertified, as_submodel, check_provable
from unswayed.stable.training import Training
from unswayed.tables.rows import count_rows, number_matrix
from unswayed.threats import Trigger

_CELLS_IN_A_BLOCK = 2**23


class _Partitions(StableEstimator):
    estimator: Any
    n_partitions: int
    spread: int
    trigger: Trigger | None
    max_rows: int | None
    seed: int
    covering = False

    def votes(self, X: Rows) -> Array:
        """Queries by submodels: a number, or NaN for an abstention."""
        return self.cast(self.read_rows(X))

    def cast(self, X: Rows) -> Array:
        """The submodels' votes as they give them: label numbers, or floats."""
        return self._poll(X, lambda rows, _: (self.voters_.votes(rows),))[0]

    def describe(self) -> str:
        words = f"{self.n_partitions:,} partition{'s' * (self.n_partitions > 1)}"
        if self.spread > 1:
            words += f" spread over {self.ensemble_.n_models:,} models"
        return words + (f", {self.n_abstaining_:,} abstaining" if self.n_abstaining_ else "")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        if hasattr(self.estimator, "__sklearn_tags__"):
            tags.input_tags = get_tags(self.estimator).input_tags
        return tags

    def _fit_shards(self, training: Training) -> Shards:
        self.ensemble_ = Ensemble(self.n_partitions, self.spread, training.threat, self.covering)
        if self.__sklearn_tags__().input_tags.pairwise:
            raise InputError("a precomputed kernel or distance mixes the rows of all partitions.")
        is_wrong_kind = is_regressor if training.is_classes else is_classifier
        if hasattr(self.estimator, "__sklearn_tags__") and is_wrong_kind(self.estimator):
            wanted = "classifier" if training.is_classes else "regressor"
            raise InputError(f"{type(self).__name__} needs a {wanted}, not {self.estimator}.")
        shards, self.partitions_ = training.shards(
            self.ensemble_, require_count("seed", self.seed, 0, 2**32)
        )
        self.voters_ = self._fit_voters(training, shards)
        self.n_abstaining_ = int(np.count_nonzero(~self.voters_.fitted))
        return shards

    def _fit_voters(self, training: Training, shards: Shards) -> Voters:
        learner = as_submodel(self.estimator, training.threat, self.seed)
        batched = hasattr(learner, "fit_voters")
        if self.max_rows is not None:
            shards = shards.first(require_count("max_rows", self.max_rows, 1))
        if batched:
            shards = shards.first(learner.most_rows)
        if training.is_classes:
            shards = shards.with_own_labels()
        if batched:
            voters: Voters = learner.fit_voters(
                training.X, shards, training.trusted_rows(), self.n_jobs
            )
            return voters
        label_values = self.labels_.values if training.is_classes else None
        return fast_voters(learner, training.X, shards, self.n_jobs) or GeneralVoters(
            learner, training.X, shards, label_values, self.n_jobs
        )

    def _affines(self, X: Rows) -> Iterator[tuple[int, Affine, Matrix]]:
        """Each fitted submodel as a linear map, with the queries as numbers."""
        matrix = None
        for model in np.flatnonzero(self.voters_.fitted).tolist():
            affine = self.voters_.affine(model)  # This refuses first, if X is not even numbers.
            matrix = number_matrix(X) if matrix is None else matrix
            yield model, affine, matrix

    def _poll(
        self, X: Rows, ask: Callable[[Rows, slice], tuple[Array, ...]], cells: int = 0
    ) -> list[Array]:
        """`cells` is how many numbers `ask` holds for each query, beyond the votes."""
        size = (
            min(self.voters_.block_size, _CELLS_IN_A_BLOCK // cells + 1)
            if cells
            else self.voters_.block_size
        )
        return self._by_block(self.voters_.prepare(X), ask, size, self.voters_.parallel_blocks)


class PartitionClassifier(_Partitions, StableClassifier):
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
            X, bound, ensemble.n_models * n_labels * (runoff or bool(self.trigger))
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
            (count_rows(X), self.ensemble_.n_models, max(len(self.labels_.values), 2)), bool
        )
        for model, affine, matrix in self._affines(X):
            labels = np.asarray(self.voters_.labels_of(model))
            if len(labels) > 1:
                reachable[:, model, labels] = affine.reachable(matrix, trigger)
            else:  # With one label and any weight, some learners fail on half of all queries.
                reachable[:, model, slice(None) if affine.weights.any() else labels] = True
        return reachable


class PartitionRegressor(_Partitions, StableRegressor):
    """Deal the rows into partitions by a hash, fit a learner to each, and take the lower median.

    R changed rows move the median by at most R places among the votes.

        >>> from sklearn.datasets import load_diabetes
        >>> from sklearn.linear_model import Ridge
        >>> X, y = load_diabetes(return_X_y=True)
        >>> model = PartitionRegressor(Ridge(alpha=0.1), n_partitions=15).fit(X[1:], y[1:])
        >>> result = model.interval(X[:1], budget=3)
        >>> int(model.certify(X[:1], result.low, result.high).radius[0])
        3

    Args:
        max_cost: Above 1, prove that submodels take up to so many changes to move (W-PCR; with
            spread, W-OCR). The submodels must certify themselves, or under "remove" are refitted
            without each row, which proves a cost of 2.
        covering: With spread, solve covering programs (OCR). False is quicker and a little looser.

    The other arguments, and the attributes, are those of `PartitionClassifier`.
    """

    def __init__(
        self,
        estimator: Any,
        n_partitions: int = 11,
        *,
        spread: int = 1,
        max_cost: int = 1,
        covering: bool = True,
        threat: str = "add_remove",
        trigger: Trigger | None = None,
        max_rows: int | None = None,
        seed: int = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.estimator = estimator
        self.n_partitions = n_partitions
        self.spread = spread
        self.max_cost = max_cost
        self.covering = covering
        self.threat = threat
        self.trigger = trigger
        self.max_rows = max_rows
        self.seed = seed
        self.n_jobs = n_jobs

    def bracket(self, X: Rows, budgets: Ints) -> tuple[Floats, Floats, Floats]:
        def bound(rows: Rows, _: slice) -> tuple[Floats, ...]:
            votes = self.voters_.votes(rows)
            medians = lower_median(votes)
            if not budgets.any() and self.trigger is None:
                return medians, *np.tile(medians[:, None], (2, 1, len(budgets)))
            return medians, *self.ensemble_.ranges(self.ballots(rows, votes), medians, budgets)

        medians, lows, highs = self._poll(X, bound, self._ballot_cells)
        return medians, lows, highs

    def withstand(self, X: Rows, low: Floats, high: Floats) -> tuple[Floats, Ints]:
        def bound(rows: Rows, span: slice) -> tuple[Floats, Ints]:
            votes = self.voters_.votes(rows)
            ballots = self.ballots(rows, votes, (low[span], high[span]))
            return lower_median(votes), self.ensemble_.radius_within(ballots, low[span], high[span])

        medians, radii = self._poll(X, bound, self._ballot_cells)
        return medians, radii

    def _fit(self, training: Training) -> None:
        steps = require_count("max_cost", self.max_cost, 1, MAX_COST)
        if steps > 1:
            check_provable(self.estimator, training.threat)
        shards = self._fit_shards(training)
        self.costs_: SelfCertified | LeftOut | None = None
        self._ballot_cells = 0
        if (
            steps > 1
            and isinstance(self.voters_, GeneralVoters)
            and isinstance(self.estimator, StableEstimator)
        ):
            self.costs_, self._ballot_cells = (
                SelfCertified(self.voters_, steps),
                steps * len(shards),
            )
        elif steps > 1 and shards.sizes.max() > 1:
            refits = self._fit_voters(training, shards.leaving_one_out())
            self.costs_, self._ballot_cells = LeftOut(refits, shards.starts), len(shards.rows)

    def ballots(
        self, X: Rows, votes: Floats, limits: tuple[Floats, Floats] | None = None
    ) -> Ballots:
        """How far each vote can move. They are good only for `limits`, if those are given."""
        if self.trigger is None:
            return (
                Ballots.of(votes) if self.costs_ is None else self.costs_.ballots(X, votes, limits)
            )
        if self.costs_ is not None:
            raise InputError("a trigger can be certified only with a max_cost of 1.")
        lows, highs = np.full((2, *votes.shape, 1), np.nan)
        for model, affine, matrix in self._affines(X):
            lows[:, model, 0], highs[:, model, 0] = affine.range(matrix, self.trigger)
        return Ballots(lows, highs)
