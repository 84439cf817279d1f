"""From settings to a recipe."""

from collections.abc import Callable
from typing import Any

from unswayed.errors import InputError
from unswayed.recipes.base import Recipe
from unswayed.recipes.defaults import (
    DEFAULTS,
    Needs,
    default_partitions,
    default_switch,
    with_default_method,
)
from unswayed.recipes.neighbours import NeighbourRecipe
from unswayed.recipes.partitions import PartitionRecipe
from unswayed.recipes.settings import LEARNER_KEYS, NEIGHBOUR_KEYS, PARTITION_KEYS, Settings, Stage
from unswayed.recipes.wrappers import CascadeRecipe, FeatureRecipe, SwitchRecipe

_LINEAR = ("ridge", "centroid", "logistic")
_DENSE_ONLY = ("kernel_ridge", "boosted_trees")


def recipe_for(settings: Settings, needs: Needs, nest: Callable[[Recipe], Any]) -> Recipe:
    """`nest` makes a partition's learner of a recipe."""

    def assembled(stages: tuple[Stage, ...]) -> Recipe:
        steps = [_feature_steps(stage, settings, needs) for stage in stages]
        # Features that every stage starts from are computed once.
        shared = steps[0][:1] if all(own[:1] == steps[0][:1] for own in steps) else []
        recipes = [
            through(own[len(shared) :], _method(stage, settings, needs, nest))
            for stage, own in zip(stages, steps, strict=True)
        ]
        thresholds = tuple(stage.threshold or 0 for stage in stages[:-1])
        return through(
            shared, CascadeRecipe(tuple(recipes), thresholds) if thresholds else recipes[0]
        )

    def through(steps: list[str], recipe: Recipe) -> Recipe:
        return FeatureRecipe(steps[0], through(steps[1:], recipe), settings) if steps else recipe

    switch = None
    if not settings.listed_stages():
        switch = None if settings.chosen_features() else default_switch(needs)
        settings = with_default_method(settings, needs)
    stages = settings.listed_stages()
    if len(stages) > 1 and not needs.classes:
        raise InputError("a cascade is for classify.")
    if settings.trigger and (len(stages) > 1 or stages[0].learner not in _LINEAR):
        raise InputError(
            f"a trigger needs partitions with one of the learners {', '.join(_LINEAR)}."
        )
    return (
        SwitchRecipe(assembled(switch[:1]), assembled(stages), *switch[1:])
        if switch
        else assembled(stages)
    )


def _feature_steps(stage: Stage, settings: Settings, needs: Needs) -> list[str]:
    learner = (stage.learner or "table") if stage.method == "partitions" else None
    chosen = stage.features or settings.chosen_features()
    if settings.trigger and chosen not in (None, "numbers"):
        raise InputError('a trigger needs features = "numbers", which are the query\'s own units.')
    if settings.trigger or (chosen is None and needs.is_table and learner != "table"):
        chosen = "numbers" if settings.trigger or learner in _DENSE_ONLY else "cells"
    chosen = chosen or needs.features
    too_sparse = chosen in ("cells", "logs", "scaled") and learner in (*_DENSE_ONLY, "table")
    if too_sparse or (chosen == "table" and learner != "table"):
        raise InputError(f"{learner or stage.method} cannot use {chosen!r} features.")
    if chosen in (("shapes", "photos") if needs.is_table else ("scaled", "encoder")):
        raise InputError(
            f"{chosen!r} features are not for {'tables' if needs.is_table else 'images'}."
        )
    under = ["scaled" if needs.is_table else needs.features] * (chosen == "spectral")
    return [] if chosen == "table" else [*under, chosen]


def _method(
    stage: Stage, settings: Settings, needs: Needs, nest: Callable[[Recipe], Any]
) -> Recipe:
    for key in stage.given(
        ("max_cost", "covering") if needs.classes else ("aggregation", "n_per_class")
    ):
        raise InputError(f"{key} is a setting for {'regress' if needs.classes else 'classify'}.")
    near = stage.given(NEIGHBOUR_KEYS)
    if stage.method == "neighbors":
        if needs.budget and near.keys() <= {"metric"}:
            near["n_neighbors"] = DEFAULTS.neighbours * needs.budget + 1
        return NeighbourRecipe(**near)
    learner = (
        nest(NeighbourRecipe(**near))
        if stage.learner == "neighbors"
        else _learner(stage, needs.classes)
    )
    options: dict[str, Any] = {"n_partitions": default_partitions(needs)} | stage.given(
        PARTITION_KEYS
    )
    return PartitionRecipe(learner, **options, trigger=settings.query_trigger())


def _learner(stage: Stage, classes: bool) -> Any:
    if stage.learner in (None, "table"):
        return None
    from sklearn import ensemble, kernel_ridge, linear_model, neighbors

    from unswayed.learners.kernel_ridge import KernelRidgeClassifier
    from unswayed.learners.logistic import UsedColumnsLogistic

    options = stage.given(LEARNER_KEYS.get(stage.learner or "", ()))
    match stage.learner, classes:
        case "ridge", _:
            return (linear_model.RidgeClassifier if classes else linear_model.Ridge)(**options)
        case "kernel_ridge", _:
            return (KernelRidgeClassifier if classes else kernel_ridge.KernelRidge)(
                kernel="rbf", **options
            )
        case "boosted_trees", _:
            trees = (
                ensemble.HistGradientBoostingClassifier
                if classes
                else ensemble.HistGradientBoostingRegressor
            )
            return trees(min_samples_leaf=DEFAULTS.rows_in_a_leaf)
        case "centroid", True:
            return neighbors.NearestCentroid()
        case "logistic", True:
            return UsedColumnsLogistic(C=1 / (stage.alpha or 1.0), max_iter=1000)
    raise InputError(f"the learner {stage.learner!r} cannot predict numbers.")
