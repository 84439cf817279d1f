"""The default models. They follow from the budget, the threat and the header."""

from dataclasses import dataclass, replace

from unswayed.bounds.ensemble import MAX_MODELS
from unswayed.errors import InputError
from unswayed.stable.settings import Settings, Stage
from unswayed.threats import Threat

MAX_BUDGET = 40_000
KERNEL_LEARNER = {"learner": "kernel_ridge", "alpha": 0.03, "gamma": 0.4, "max_rows": 4_096}
_MOST_COORDINATES = 20
#: Each query is measured against every row, which past this many in a class is too slow.
_MOST_NEIGHBOURS_IN_A_CLASS = 20_000
#: Only Euclidean distance is a matrix product. Manhattan distance is a little more robust.
_MOST_MANHATTAN_COLUMNS = 32


@dataclass(frozen=True)
class Order:
    """What a model is wanted for.

    Attributes:
        features: The natural features of the input: "table", "shapes" or "photos".
        n_rows: The number of rows, if the threat cannot change it.
    """

    classes: bool
    budget: int | None
    threat: Threat
    features: str
    n_columns: int = 0
    n_rows: int | None = None


def default_partitions(order: Order) -> int:
    if order.budget is None:
        return 5
    reach = order.budget * order.threat.partitions_touched
    if order.classes:
        return 11 * reach | 1
    # A small budget on numbers asks for accuracy first, so it gets little more than it needs. A
    # large one is seldom a small share of the rows, and there narrow ranges count for more.
    count = min(2 * reach + reach**4 // 700, (64 + reach) * reach // 8, 24 * reach)
    return min(count, MAX_MODELS - 1) | 1


def with_default_method(settings: Settings, order: Order) -> Settings:
    """The settings, with stages filled in if they name no method."""
    if settings.stages:
        return settings
    features, count = settings.features or order.features, default_partitions(order)
    budget, left_open = order.budget, order.features == "table" and not settings.features
    if left_open and budget and not order.threat.by_contributor:
        near = _near_classes(order, budget) if order.classes else _near_numbers(budget, count)
        return replace(
            settings, stages=(near, Stage("partitions", {"n_partitions": count}, features))
        )
    if features in ("table", "encoder"):
        return replace(settings, stages=(Stage("partitions", {"n_partitions": count}, features),))
    if features in ("cells", "logs", "scaled", "spectral"):
        raise InputError(f'{features!r} features need a method, such as method = "neighbors".')
    if features == "shapes" and order.classes and not order.threat.by_contributor:
        return _for_shapes(settings, order)
    return replace(
        settings, stages=(Stage("partitions", {"n_partitions": count, **KERNEL_LEARNER}, features),)
    )


def _near_numbers(budget: int, n_partitions: int) -> Stage:
    """Neighbours where a partition would have a row or two; the threshold is a number of rows."""
    near = {"n_neighbors": 12 * budget + 1, "metric": "manhattan"}
    return Stage("neighbors", near, "logs", min(40 * budget, 3 * n_partitions))


def _near_classes(order: Order, budget: int) -> Stage:
    """Neighbours where a partition would have few of each class; the threshold is a class's size."""
    metric = "manhattan" if order.n_columns <= _MOST_MANHATTAN_COLUMNS else "euclidean"
    near = {"n_neighbors": 5 * budget + 1, "metric": metric}
    return Stage("neighbors", near, "numbers", min(200 * budget, _MOST_NEIGHBOURS_IN_A_CLASS))


def _for_shapes(settings: Settings, order: Order) -> Settings:
    accurate = Stage("neighbors", {"n_per_class": 3}, "shapes")
    if not (budget := order.budget):
        return replace(settings, stages=(accurate,))
    threshold = budget // 7 + 1
    robust = Stage("neighbors", {"n_per_class": 29 * budget // 20 + 3}, "shapes", threshold)
    # A cluster must hold over twice the budget to withstand it, which says how many to look for.
    n_coordinates = (order.n_rows or 0) // (3 * budget)
    if not 2 <= n_coordinates <= _MOST_COORDINATES:
        return replace(settings, stages=(robust, accurate))
    clusters = Stage("neighbors", {"radius": 0.3, "metric": "cosine"}, "spectral", budget // 25 + 1)
    return replace(settings, stages=(clusters, accurate), n_coordinates=n_coordinates)
