"""Deal the rows to partitions, and fit a submodel to each."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from unswayed.arrays import Array, Floats, Rows
from unswayed.bounds.ensemble import AGGREGATIONS, Ensemble
from unswayed.errors import InputError, require_choice, require_count
from unswayed.learners.reuse import Reuse
from unswayed.learners.shards import Shards, Voters
from unswayed.learners.tabular.learner import MOST_ROWS, fit_table_learner
from unswayed.models.costs import MAX_COST, LeftOut, Nested, SelfCertified
from unswayed.models.partitions import Partitions
from unswayed.recipes.base import Recipe
from unswayed.recipes.training import Training
from unswayed.threats import Threat, Trigger


@dataclass(frozen=True)
class NestedLearner:
    """A `Job` as the learner of each partition."""

    job: Any

    def under(self, threat: Threat, seed: int, may_be_full: bool) -> "NestedLearner":
        """Set to certify whatever one change can do to one partition's rows.

        A rewrite counts as two changes of buckets, and a blanked or filled target removes or adds
        a row. In a partition that is full, a row that comes pushes another out, and one that goes
        lets another in. Either is a rewrite.
        """
        inner = {"remove": "remove", "relabel": "rewrite"}.get(threat.name, "add_remove")
        method = self.job.method
        if isinstance(method, PartitionRecipe):  # Under one hash, its rows would stay together.
            method = replace(method, seed=(seed + 1 + method.seed) % 2**32)
        return NestedLearner(
            replace(self.job, method=method, threat="rewrite" if may_be_full else inner, n_jobs=1)
        )

    def fit_submodel(
        self, model: int, own_labels: Array | None, X: Rows, y: Array, weights: Floats | None
    ) -> Nested:
        from unswayed.learners.clones import for_partition

        method = self.job.method
        if hasattr(getattr(method, "learner", None), "get_params"):
            method = replace(method, learner=for_partition(method.learner, model, own_labels))
        return Nested(replace(self.job, method=method, nested=True).fit(X, y, weights=weights))


@dataclass(frozen=True)
class PartitionRecipe(Recipe):
    """The fields are the arguments of `PartitionClassifier` and `PartitionRegressor`.

    `learner` is a scikit-learn estimator, a `NestedLearner`, or None for the table learner.
    """

    learner: Any
    n_partitions: int
    spread: int = 1
    aggregation: str = "plurality"
    max_cost: int = 1
    covering: bool = True
    max_rows: int | None = None
    seed: int = 0
    trigger: Trigger | None = None

    def __post_init__(self) -> None:
        require_choice("aggregation", self.aggregation, AGGREGATIONS)
        require_count("max_cost", self.max_cost, 1, MAX_COST)
        require_count("max_rows", 1 if self.max_rows is None else self.max_rows, 1)
        require_count("seed", self.seed, 0, 2**32)

    @property
    def moves_by_one(self) -> bool:
        return self.spread == 1 and self.aggregation == "plurality" and self.trigger is None

    def fit(self, training: Training, reuse: Reuse) -> Partitions:
        threat, seed, nested = (
            training.threat,
            int(self.seed),
            isinstance(self.learner, NestedLearner),
        )
        ensemble = Ensemble(self.n_partitions, self.spread, threat, bool(self.covering))
        if self.max_cost > 1 and threat.by_contributor:
            raise InputError(
                "max_cost must be 1 with contributors: one of them can take over a submodel."
            )
        if self.max_cost > 1 and not (nested or threat.only_removes):
            raise InputError(
                f"under {threat.name}, one row can move this learner anywhere. A max_cost above 1 "
                "needs submodels that certify themselves, such as NeighborsRegressor."
            )
        voters = polled = buckets = None
        costs: SelfCertified | LeftOut | None = None
        if self.learner is None and self.max_cost == 1 and training.features is None:
            voters = training.source.fit_in_place(training, ensemble, seed, self._most_rows)
        if voters is None:
            shards, buckets = training.shards(ensemble, seed)
            shards = shards.without_spare() if self.spread == 1 else shards
            voters, polled = self._fit_voters(training, shards, reuse), shards.parents
            if self.max_cost > 1 and nested:
                costs = SelfCertified(int(self.max_cost))
            elif self.max_cost > 1 and shards.sizes.max() > 1:
                costs = LeftOut(
                    self._fit_voters(training, shards.leaving_one_out(), reuse), shards.starts
                )
        rivals, runoff = (training.n_labels, training.open_labels), self.aggregation == "runoff"
        return Partitions(
            ensemble, seed, voters, *rivals, runoff, self.trigger, polled, costs, buckets
        )

    @property
    def _most_rows(self) -> int:
        return min(self.max_rows or 2**62, MOST_ROWS if self.learner is None else 2**62)

    def _fit_voters(self, training: Training, shards: Shards, reuse: Reuse) -> Voters:
        learner, X, shards = self.learner, training.X, shards.first(self._most_rows)
        shards = shards.with_own_labels() if training.n_labels else shards
        if learner is None:
            return fit_table_learner(X, shards, training.trusted_rows(), training.n_jobs, reuse)
        # Only these need scikit-learn, which takes longer to import than most fits do.
        from unswayed.learners.clones import fit_separately
        from unswayed.learners.fast import fast_voters

        if isinstance(learner, NestedLearner):
            learner = learner.under(
                training.threat, self.seed, bool(self.max_rows) and self.max_cost > 1
            )
        if fast := fast_voters(learner, X, shards, training.n_jobs):
            reuse.n_refitted += int(np.count_nonzero(shards.sizes))
            return fast
        return fit_separately(learner, X, shards, training.label_values, training.n_jobs, reuse)
