"""The lower median of partitions."""

from typing import Any

import numpy as np

from unswayed.arrays import Floats, Ints, Rows
from unswayed.bounds.median import Ballots, lower_median
from unswayed.errors import InputError, require_count
from unswayed.learners.general import GeneralVoters
from unswayed.stable.base import StableEstimator
from unswayed.stable.costs import MAX_COST, LeftOut, SelfCertified, check_provable
from unswayed.stable.partition import PartitionEnsemble
from unswayed.stable.regressor import StableRegressor
from unswayed.stable.training import Training
from unswayed.threats import Trigger


class PartitionRegressor(PartitionEnsemble, StableRegressor):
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
            plain = self.spread == 1 and self.costs_ is None
            if self.trigger is None and (plain or not budgets.any()):
                return self.ensemble_.independent_ranges(votes, budgets)
            medians = lower_median(votes)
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

    def reusable(self) -> dict[bytes, Any]:
        refits = self.costs_.refits.reusable() if isinstance(self.costs_, LeftOut) else {}
        return super().reusable() | refits

    def _fit(self, training: Training) -> None:
        steps = require_count("max_cost", self.max_cost, 1, MAX_COST)
        if steps > 1:
            check_provable(self.estimator, training.threat)
        shards = self._fit_shards(training)
        self.costs_: SelfCertified | LeftOut | None = None
        self._ballot_cells = 0
        if steps == 1 or shards is None:
            return
        if isinstance(self.voters_, GeneralVoters) and isinstance(self.estimator, StableEstimator):
            self.costs_, self._ballot_cells = (
                SelfCertified(self.voters_, steps),
                steps * len(shards),
            )
        elif shards.sizes.max() > 1:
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
