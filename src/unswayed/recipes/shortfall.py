"""Whether a table can carry a budget and, if it cannot, one that it can."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from unswayed.arrays import Rows
from unswayed.models.predictor import Predictor
from unswayed.results import Certificate, Interval
from unswayed.scores import certified_by_class, expected_classes, steady
from unswayed.tables.targets import exact_key, match_truth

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
    model: Predictor,
    result: Certificate | Interval,
    queries: Rows,
    refit: Callable[[int], Predictor],
) -> Shortfall | None:
    """None if the model's budget is met for most queries of each kind; else try smaller ones."""
    budget, units = model.budget or 0, model.n_units
    roomy = isinstance(result, Certificate) or units >= _LEAST_UNITS_FOR_A_CHANGE * budget
    if not budget or (roomy and _share_certified(model, result) >= 0.5):
        return None
    first = min(budget // 2, max(units // _LEAST_UNITS_FOR_A_CHANGE, 1))
    for budget in filter(None, (first >> halvings for halvings in range(_MOST_TRIALS))):
        trial = refit(budget)
        outcome = trial.certify(queries) if trial.labels else trial.intervals(queries, [budget])[0]
        if (share := _share_certified(trial, outcome)) >= 0.5:
            return Shortfall(units, budget, share)
    return Shortfall(units, None, None)


def _share_certified(model: Predictor, result: Certificate | Interval) -> float:
    if isinstance(result, Interval):
        return float(np.mean(steady(result, None)))
    said, counts = (
        match_truth(result.prediction, model.label_values, exact_key)[0],
        np.asarray(model.label_counts),
    )
    predicted, certified = (
        np.bincount(said, own, len(counts)) for own in (None, result.radius >= (model.budget or 0))
    )
    return float(
        np.nanmean(certified_by_class(certified, predicted, expected_classes(counts, predicted)))
    )
