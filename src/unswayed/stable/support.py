"""Whether a table can carry a budget and, if it cannot, one that it can."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.base import clone

from unswayed.arrays import Rows
from unswayed.results import Certificate, Interval
from unswayed.scores import certified_by_class, expected_classes, steady
from unswayed.stable.certified import CertifiedClassifier, CertifiedRegressor
from unswayed.tables.targets import exact_key, match_labels

#: With fewer rows or contributors than this for each change, a partition has next to nothing.
_LEAST_UNITS_FOR_A_CHANGE = 20
_MOST_TRIALS = 7


@dataclass(frozen=True)
class Shortfall:
    """A budget is out of reach. A model fitted for `supported` certified `share` of the queries."""

    units: int
    supported: int | None
    share: float | None


def find_shortfall(
    model: CertifiedClassifier | CertifiedRegressor,
    result: Certificate | Interval,
    training: tuple[Rows, Any, Any],
    queries: Rows,
) -> Shortfall | None:
    """None if the model's budget is met for most queries of each kind; else try smaller ones."""
    budget, units = model.budget or 0, model.n_units_
    roomy = isinstance(result, Certificate) or units >= _LEAST_UNITS_FOR_A_CHANGE * budget
    if not budget or (roomy and _share_certified(model, result) >= 0.5):
        return None
    budget = min(budget // 2, max(units // _LEAST_UNITS_FOR_A_CHANGE, 1))
    for _ in range(_MOST_TRIALS):
        if not budget:
            break
        trial = clone(model).set_params(budget=budget).fit(*training)
        outcome = (
            trial.interval(queries) if isinstance(result, Interval) else trial.certify(queries)
        )
        if (share := _share_certified(trial, outcome)) >= 0.5:
            return Shortfall(units, budget, share)
        budget //= 2
    return Shortfall(units, None, None)


def _share_certified(model: Any, result: Certificate | Interval) -> float:
    if isinstance(result, Interval):
        return float(np.mean(steady(result, None)))
    classes = match_labels(result.prediction.tolist(), model.classes_.tolist(), exact_key)
    predicted, certified = (
        np.bincount(classes, own, len(model.classes_))
        for own in (None, result.radius >= model.budget)
    )
    due = expected_classes(model.label_counts_[model.labels_.sorted_order()], predicted)
    return float(np.nanmean(certified_by_class(certified, predicted, due)))
