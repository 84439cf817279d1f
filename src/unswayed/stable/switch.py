"""One model for some tables and another for the rest, under one certificate."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.base import clone

from unswayed.arrays import Array, Floats, Ints, Rows
from unswayed.bounds.switch import Condition, all_hold, switched_radii
from unswayed.features.vectors import in_one_unit
from unswayed.stable.base import StableEstimator
from unswayed.stable.cascade import ByStage
from unswayed.stable.classifier import StableClassifier
from unswayed.stable.regressor import StableRegressor
from unswayed.stable.training import Training
from unswayed.tables.table import Table

#: Many classes: none has this many tenths of the rows. Three or four equal ones are well clear of it.
_TENTHS = 3
#: Under `relabel`, a row with no label keeps its place among the nearest and casts no vote.
_TENTHS_LABELLED = 7


class Switch(StableEstimator):
    """Use `models[0]` where all of some conditions hold, and `models[1]` otherwise.

    The model not in use is fitted only if the switch is within `reach` changes; otherwise nothing
    is promised past the switch. `row_limit` bounds the rows that the conditions count.
    """

    def __init__(self, models: list[Any], row_limit: int, reach: int) -> None:
        self.models = models
        self.row_limit = row_limit
        self.reach = reach

    def parts(self) -> Iterable[StableEstimator]:
        return self.models_.values()

    def describe(self) -> str:
        return next(iter(self.parts())).describe()

    def stages(self, X: ByStage) -> list[tuple[Any, Rows]]:
        return [(model, X.view(place)) for place, model in self.models_.items()]

    def choose(self, training: Training) -> tuple[list[int], int]:
        """The models to fit, the one in use first, and how many changes cannot switch them."""
        first, safe = all_hold(self._conditions(training), self.reach)
        return [1 - first, int(first)][: 1 + (safe < self.reach)], safe

    def _fit(self, training: Training) -> None:
        places, self.safe_changes_ = self.choose(training)
        self.models_ = {
            place: self._fit_one(
                clone(self.models[place]), replace(training, X=training.X.view(place))
            )
            for place in places
        }

    def _conditions(self, training: Training) -> Iterator[Condition]:
        raise NotImplementedError

    def _fit_one(self, model: Any, training: Training) -> StableEstimator:
        raise NotImplementedError


class RowCountSwitch(Switch, StableRegressor):
    """The first model is for tables of fewer than `row_limit` rows."""

    def bracket(self, X: ByStage, budgets: Ints) -> tuple[Floats, Floats, Floats]:
        (medians, lows, highs), *others = (m.bracket(seen, budgets) for m, seen in self.stages(X))
        _, other_lows, other_highs = others[0] if others else (None, -np.inf, np.inf)
        switchable = budgets > self.safe_changes_
        lows = np.where(switchable, np.minimum(lows, other_lows), lows)
        return medians, lows, np.where(switchable, np.maximum(highs, other_highs), highs)

    def withstand(self, X: ByStage, low: Floats, high: Floats) -> tuple[Floats, Ints]:
        (medians, radii), *others = (m.withstand(seen, low, high) for m, seen in self.stages(X))
        return medians, switched_radii(radii, others[0][1] if others else 0, self.safe_changes_)

    def _conditions(self, training: Training) -> Iterator[Condition]:
        yield Condition(self.row_limit - training.count_units())

    def _fit_one(self, model: StableRegressor, training: Training) -> StableEstimator:
        return model.fit_training(training)


class ManyClassSwitch(Switch, StableClassifier):
    """The first model is for many classes, each under `row_limit` rows, on numbers in one unit."""

    def decide(self, X: ByStage) -> tuple[Ints, Ints]:
        (winners, radii), *others = (model.decide(seen) for model, seen in self.stages(X))
        agreed = np.where(others[0][0] == winners, others[0][1], 0) if others else 0
        return winners, switched_radii(radii, agreed, self.safe_changes_)

    def tally(self, X: ByStage) -> Array:
        model, seen = self.stages(X)[0]
        return np.asarray(model.tally(seen))

    def _conditions(self, training: Training) -> Iterator[Condition]:
        """A change moves the largest class by at most one, and the number of rows too."""
        labelled, replaces = training.has_target, training.threat.replaces
        count, largest = int(labelled.sum()), int(np.bincount(training.targets[labelled]).max())
        yield Condition(_TENTHS * count - 10 * largest, 10 if replaces else 10 - _TENTHS)
        yield Condition(self.row_limit - largest)
        if training.threat.trusts_features:
            yield Condition(10 * count - _TENTHS_LABELLED * len(labelled), 10)
        if isinstance(training.source, Table):
            alike = int(in_one_unit(training.source.numbers)[labelled].sum())
            yield Condition(2 * alike - count, 1 + replaces)
        else:
            yield Condition(0)  # Rows held elsewhere could switch it at once, so they are fetched.

    def _fit_one(self, model: StableClassifier, training: Training) -> StableEstimator:
        return self.fit_part(model, training)
