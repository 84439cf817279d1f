"""From settings to an unfitted model, and the features that it works on."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import LogisticRegression, Ridge, RidgeClassifier
from sklearn.neighbors import NearestCentroid

from unswayed.arrays import Rows
from unswayed.errors import InputError
from unswayed.features.vectors import cells_of, logs_of, numbers_of
from unswayed.learners.kernel_ridge import KernelRidgeClassifier
from unswayed.learners.tabular.learner import TableLearner
from unswayed.stable.defaults import default_partitions
from unswayed.stable.neighbours import NeighborsClassifier, NeighborsRegressor
from unswayed.stable.partition import PartitionClassifier, PartitionRegressor
from unswayed.stable.settings import Settings, Stage
from unswayed.threats import Threat

_FEATURES: dict[str, Callable[[Rows], Rows]] = {
    "cells": cells_of,
    "logs": logs_of,
    "numbers": numbers_of,
}
# Each learner's (classifier, regressor).
_LEARNERS: dict[str, tuple[Any, Any]] = {
    "table": (TableLearner, TableLearner),
    "ridge": (RidgeClassifier, Ridge),
    "kernel_ridge": (KernelRidgeClassifier, lambda **options: KernelRidge(kernel="rbf", **options)),
    "centroid": (NearestCentroid, None),
    "logistic": (lambda alpha=1.0: LogisticRegression(C=1 / alpha, max_iter=1000), None),
    "boosted_trees": (
        # The usual leaves of 20 rows would leave a small partition no split at all.
        partial(HistGradientBoostingClassifier, min_samples_leaf=3),
        partial(HistGradientBoostingRegressor, min_samples_leaf=3),
    ),
    "neighbors": (NeighborsClassifier, NeighborsRegressor),
}
_LINEAR = ("ridge", "centroid", "logistic")
_DENSE_ONLY = ("kernel_ridge", "boosted_trees")


@dataclass(frozen=True)
class Order:
    """What a model is wanted for."""

    classes: bool
    budget: int | None
    threat: Threat
    n_jobs: int | None


def build(settings: Settings, order: Order) -> tuple[Any, Callable[[Rows], Rows] | None]:
    """The model, and the map from a table to its input; None if it takes the table itself."""
    stage, features = settings.stage, settings.features
    if settings.labels is not None and not order.classes:
        raise InputError("labels is a setting for classify.")
    if stage.method == "default" or stage.learner == "table":
        if features is not None or settings.trigger is not None:
            raise InputError(
                "the table learner reads cells itself; features and trigger need another."
            )
        return _model(stage, order), None
    dense = stage.learner in _DENSE_ONLY or settings.trigger is not None
    if dense and features not in (None, "numbers"):
        raise InputError(
            f'{"a trigger" if settings.trigger else stage.learner} needs features = "numbers".'
        )
    model = _model(stage, order)
    if settings.trigger is not None:
        if stage.learner not in _LINEAR:
            raise InputError(
                f"a trigger needs partitions with one of the learners {', '.join(_LINEAR)}."
            )
        model.set_params(trigger=settings.trigger)
    return model, _FEATURES[features or ("numbers" if dense else "cells")]


def _model(stage: Stage, order: Order) -> Any:
    options = stage.of_method()
    for key in ("max_cost", "covering") if order.classes else ("aggregation", "n_per_class"):
        if key in stage.options:
            raise InputError(
                f"{key} is a setting for {'regress' if order.classes else 'classify'}."
            )
    if stage.method == "neighbors":
        if order.budget and not options.keys() & {"n_neighbors", "radius", "n_per_class"}:
            options["n_neighbors"] = 4 * order.budget + 1
        return _LEARNERS["neighbors"][not order.classes](**options, n_jobs=order.n_jobs)
    learner = _LEARNERS[stage.learner or "table"][not order.classes]
    if learner is None:
        raise InputError(f"the learner {stage.learner!r} cannot predict numbers.")
    options.setdefault(
        "n_partitions", default_partitions(order.classes, order.budget, order.threat)
    )
    ensemble = PartitionClassifier if order.classes else PartitionRegressor
    return ensemble(learner(**stage.of_learner()), **options, n_jobs=order.n_jobs)
