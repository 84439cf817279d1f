"""From settings to an unfitted model, and the features that it works on."""

from functools import partial
from typing import Any

from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import Ridge, RidgeClassifier
from sklearn.neighbors import NearestCentroid

from unswayed.errors import InputError
from unswayed.learners.kernel_ridge import KernelRidgeClassifier
from unswayed.learners.logistic import UsedColumnsLogistic
from unswayed.learners.tabular.learner import TableLearner
from unswayed.stable.cascade import CascadeClassifier
from unswayed.stable.defaults import Order, default_partitions, with_default_method
from unswayed.stable.neighbours import NeighborsClassifier, NeighborsRegressor
from unswayed.stable.partition_classifier import PartitionClassifier
from unswayed.stable.partition_regressor import PartitionRegressor
from unswayed.stable.settings import Settings, Stage
from unswayed.stable.switch import ManyClassSwitch, RowCountSwitch
from unswayed.stable.views import Views

# Each learner's (classifier, regressor).
_LEARNERS: dict[str, tuple[Any, Any]] = {
    "table": (TableLearner, TableLearner),
    "ridge": (RidgeClassifier, Ridge),
    "kernel_ridge": (KernelRidgeClassifier, lambda **options: KernelRidge(kernel="rbf", **options)),
    "centroid": (NearestCentroid, None),
    "logistic": (lambda alpha=1.0: UsedColumnsLogistic(C=1 / alpha, max_iter=1000), None),
    "boosted_trees": (
        # The usual leaves of 20 rows would leave a small partition no split at all.
        partial(HistGradientBoostingClassifier, min_samples_leaf=3),
        partial(HistGradientBoostingRegressor, min_samples_leaf=3),
    ),
    "neighbors": (NeighborsClassifier, NeighborsRegressor),
}
_SPARSE = ("cells", "logs", "scaled")
_LINEAR = ("ridge", "centroid", "logistic")
_DENSE_ONLY = ("kernel_ridge", "boosted_trees")


def build(settings: Settings, order: Order, n_jobs: int | None) -> tuple[Any, Views]:
    """The model, and the views of the rows that its stages take."""
    if len(settings.stages) > 1 and not order.classes:
        raise InputError("a cascade is for classify.")
    switches = not settings.stages and order.features == "table"
    settings = with_default_method(settings, order)
    stages = settings.stages
    models = [_model(stage, order, n_jobs) for stage in stages]
    views = Views([_features(stage, settings, order) for stage in stages], settings, n_jobs)
    if settings.trigger is not None:
        if len(stages) > 1 or stages[0].learner not in _LINEAR:
            raise InputError(
                f"a trigger needs partitions with one of the learners {', '.join(_LINEAR)}."
            )
        models[0].set_params(trigger=settings.trigger)
    if len(stages) == 1:
        return models[0], views
    if switches:
        switch, reach = (ManyClassSwitch, 6) if order.classes else (RowCountSwitch, 2)
        return switch(models, stages[0].threshold or 0, reach * (order.budget or 0)), views
    return CascadeClassifier(models, [stage.threshold or 0 for stage in stages[:-1]]), views


def _features(stage: Stage, settings: Settings, order: Order) -> str:
    chosen = stage.features or settings.features
    if settings.trigger is not None:
        if chosen not in (None, "numbers"):
            raise InputError(
                'a trigger needs features = "numbers", which are the query\'s own units.'
            )
        return "numbers"
    if chosen is None and order.features == "table" and stage.learner != "table":
        return "numbers" if stage.learner in _DENSE_ONLY else "cells"
    chosen = chosen or order.features
    takes_sparse = stage.learner not in (*_DENSE_ONLY, "table")
    if (chosen in _SPARSE and not takes_sparse) or (chosen == "table" and stage.learner != "table"):
        raise InputError(f"{stage.learner or stage.method} cannot use {chosen!r} features.")
    return chosen


def _model(stage: Stage, order: Order, n_jobs: int | None) -> Any:
    options = stage.of_method()
    for key in ("max_cost", "covering") if order.classes else ("aggregation", "n_per_class"):
        if key in stage.options:
            raise InputError(
                f"{key} is a setting for {'regress' if order.classes else 'classify'}."
            )
    if stage.method == "neighbors":
        if order.budget and not options.keys() & {"n_neighbors", "radius", "n_per_class"}:
            options["n_neighbors"] = 4 * order.budget + 1
        return _LEARNERS["neighbors"][not order.classes](**options, n_jobs=n_jobs)
    learner = _LEARNERS[stage.learner or "table"][not order.classes]
    if learner is None:
        raise InputError(f"the learner {stage.learner!r} cannot predict numbers.")
    options.setdefault("n_partitions", default_partitions(order))
    ensemble = PartitionClassifier if order.classes else PartitionRegressor
    return ensemble(learner(**stage.of_learner()), **options, n_jobs=n_jobs)
