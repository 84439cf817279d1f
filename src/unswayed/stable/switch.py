"""One regressor for tables of few rows and another for the rest, under one certificate."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np
from sklearn.base import clone

from unswayed.arrays import Floats, Ints, Rows
from unswayed.stable.base import StableEstimator
from unswayed.stable.cascade import ByStage
from unswayed.stable.regressor import StableRegressor
from unswayed.stable.training import Training


class RowCountSwitch(StableRegressor):
    """Use `models[0]` below `least_rows` rows, and `models[1]` from there up.

    One change moves the row count by at most one, so the choice is safe against as many changes
    as the count is from switching. Beyond that the prediction is one model's or the other's, and
    both must hold. The other model is fitted only if the switch is within `reach` changes;
    otherwise nothing is promised past the switch.
    """

    def __init__(self, models: list[StableRegressor], least_rows: int, reach: int) -> None:
        self.models = models
        self.least_rows = least_rows
        self.reach = reach

    def parts(self) -> Iterable[StableEstimator]:
        return self.models_.values()

    def describe(self) -> str:
        return next(iter(self.models_.values())).describe()

    def stages(self, X: ByStage) -> list[tuple[StableEstimator, Rows]]:
        return [(model, X.view(place)) for place, model in self.models_.items()]

    def bracket(self, X: ByStage, budgets: Ints) -> tuple[Floats, Floats, Floats]:
        (medians, lows, highs), *others = (
            m.bracket(X.view(p), budgets) for p, m in self.models_.items()
        )
        _, other_lows, other_highs = others[0] if others else (None, -np.inf, np.inf)
        switchable = budgets > self.safe_changes_
        lows = np.where(switchable, np.minimum(lows, other_lows), lows)
        return medians, lows, np.where(switchable, np.maximum(highs, other_highs), highs)

    def withstand(self, X: ByStage, low: Floats, high: Floats) -> tuple[Floats, Ints]:
        (medians, radii), *others = (
            m.withstand(X.view(p), low, high) for p, m in self.models_.items()
        )
        return medians, np.minimum(
            radii, np.maximum(self.safe_changes_, others[0][1] if others else 0)
        )

    def choose(self, training: Training) -> tuple[list[int], int]:
        """The models to fit, the one in use first, and how many changes cannot switch them."""
        surplus = training.count_units() - self.least_rows
        chosen, safe = int(surplus >= 0), surplus if surplus >= 0 else -surplus - 1
        return [chosen, 1 - chosen][: 1 + (safe < self.reach)], safe

    def _fit(self, training: Training) -> None:
        places, self.safe_changes_ = self.choose(training)
        self.models_: dict[int, StableRegressor] = {
            place: clone(self.models[place]).fit_training(
                replace(training, X=training.X.view(place))
            )
            for place in places
        }
