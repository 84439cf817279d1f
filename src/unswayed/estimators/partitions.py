"""The estimators for partitions over the user's own learner."""

from typing import Any

import numpy as np
from sklearn.base import is_classifier, is_regressor
from sklearn.utils import Tags, get_tags

from unswayed.arrays import Array, Ints, Rows
from unswayed.errors import InputError
from unswayed.estimators.base import StableClassifier, StableEstimator, StableRegressor, job_of
from unswayed.recipes.partitions import NestedLearner, PartitionRecipe
from unswayed.recipes.settings import PARTITION_KEYS
from unswayed.threats import Trigger


class _Partitions(StableEstimator):
    estimator: Any
    trigger: Trigger | None

    def votes(self, X: Rows) -> Array:
        """Queries by submodels: a place in `classes_`, or -1; for numbers, a float or NaN."""
        model = self._fitted()
        votes: Array = self._partitions.votes(model.read(self._checked(X)))
        return (
            np.append(np.argsort(model.labels.sorted_order()), -1).astype(np.int32)[votes]
            if model.labels
            else votes
        )

    @property
    def partitions_(self) -> Ints:
        if self._partitions.buckets is None:
            raise AttributeError("partitions_ is not saved with a model.")
        return np.asarray(self._partitions.buckets)

    @property
    def n_abstaining_(self) -> int:
        return int(self._partitions.n_abstaining)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        if hasattr(self.estimator, "__sklearn_tags__"):
            tags.input_tags = get_tags(self.estimator).input_tags
        return tags

    @property
    def _partitions(self) -> Any:
        return self.model_.model

    def _method(self) -> PartitionRecipe:
        learner, classes = self.estimator, is_classifier(self)
        options = {key: getattr(self, key) for key in PARTITION_KEYS if hasattr(self, key)}
        if get_tags(self).input_tags.pairwise:
            raise InputError("a precomputed kernel or distance mixes the rows of all partitions.")
        is_wrong_kind = is_regressor if classes else is_classifier
        if not hasattr(learner, "fit") or (
            hasattr(learner, "__sklearn_tags__") and is_wrong_kind(learner)
        ):
            raise InputError(
                f"{type(self).__name__} needs a {'classifier' if classes else 'regressor'}, not {learner}."
            )
        scores = hasattr(learner, "decision_function") or hasattr(learner, "predict_proba")
        if options.get("aggregation") == "runoff" and not scores:
            raise InputError("a run-off needs a learner with decision_function or predict_proba.")
        learner = (
            NestedLearner(job_of(learner)) if isinstance(learner, StableEstimator) else learner
        )
        return PartitionRecipe(learner, **options, trigger=self.trigger)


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
