"""The default models. They follow from the budget, the threat and the header, and nothing else."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from msgspec.structs import replace

from unswayed.bounds.ensemble import MAX_MODELS
from unswayed.bounds.switch import Condition
from unswayed.errors import InputError
from unswayed.features.vectors import in_one_unit
from unswayed.recipes.settings import Settings, Stage
from unswayed.recipes.training import Training
from unswayed.threats import Threat

MAX_BUDGET = 40_000
KERNEL_LEARNER: dict[str, Any] = {
    "learner": "kernel_ridge",
    "alpha": 0.03,
    "gamma": 0.4,
    "max_rows": 4_096,
}


class DEFAULTS:
    """Every constant that shapes a default. Most are for each change in the budget."""

    #: With no budget the aim is accuracy, which few large partitions or few neighbours give.
    partitions_without_a_budget = neighbours_without_a_budget = 5
    nearest_of_each_class = 3
    #: A lead of two partitions a change is needed; the rest allows for those that vote wrongly.
    partitions_for_classes, most_partitions_for_numbers = 11, 24
    #: The same for neighbours: where a method names none, for many classes, and for numbers.
    neighbours, neighbours_for_many_classes, neighbours_for_numbers = 4, 5, 12
    #: With fewer rows a change, and a partition, a partition is too small to fit a slope.
    least_rows_for_numbers, least_rows_in_a_partition = 40, 3
    #: Many classes: none has this many tenths of the rows. Three or four equal ones are clear of it.
    tenths_in_a_class = 3
    #: A larger class is in every partition; and past the second, measuring every row is too slow.
    most_rows_in_a_class, most_rows_in_any_class = 200, 20_000
    #: Under `relabel`, a row with no label keeps its place among the nearest and casts no vote.
    least_tenths_labelled = 7
    #: Only Euclidean distance is a matrix product. Manhattan distance is a little more robust.
    most_manhattan_columns = 32
    #: A switch this many budgets away is worth the time to fit the other model too.
    switch_reach_for_classes, switch_reach_for_numbers = 6, 2
    #: Grey images: the 1.45 B-th nearest of each class answers once its radius is a seventh of B.
    twentieths_for_shapes, budget_over_threshold = 29, 7
    #: A cluster must hold over twice the budget to withstand it, which says how many to look for.
    rows_in_a_cluster, most_clusters = 3, 20
    cluster_width, budget_over_cluster_threshold = 0.3, 25
    #: The usual leaves of 20 rows would leave a small partition no split at all.
    rows_in_a_leaf = 3


@dataclass(frozen=True)
class Needs:
    """What a model is wanted for.

    Attributes:
        shape: Of one row, and `is_table` whether it is cells or an image.
        n_rows: The number of rows, if the threat cannot change it.
    """

    classes: bool
    budget: int | None
    threat: Threat
    is_table: bool
    shape: tuple[int, ...]
    n_rows: int | None = None

    @property
    def features(self) -> str:
        """Those that suit the input."""
        return "table" if self.is_table else "photos" if self.shape[2] > 2 else "shapes"


def default_partitions(needs: Needs) -> int:
    if needs.budget is None:
        return DEFAULTS.partitions_without_a_budget
    reach = needs.budget * needs.threat.partitions_touched
    if needs.classes:
        return DEFAULTS.partitions_for_classes * reach | 1
    # A small budget on numbers asks for accuracy first, so it gets little more than it needs. A
    # large one is seldom a small share of the rows, and there narrow ranges count for more.
    counts = (
        2 * reach + reach**4 // 700,
        (64 + reach) * reach // 8,
        DEFAULTS.most_partitions_for_numbers * reach,
    )
    return min(*counts, MAX_MODELS - 1) | 1


def default_switch(
    needs: Needs,
) -> tuple[Stage, Callable[[Training], Iterator[Condition]], int] | None:
    """For a table: neighbours, where they take the place of partitions, and the switch's reach."""
    if not (needs.is_table and (budget := needs.budget)) or needs.threat.by_contributor:
        return None
    if needs.classes:
        near = Stage(
            method="neighbors",
            features="numbers",
            n_neighbors=DEFAULTS.neighbours_for_many_classes * budget + 1,
            metric="manhattan"
            if needs.shape[0] <= DEFAULTS.most_manhattan_columns
            else "euclidean",
        )
        limit = min(DEFAULTS.most_rows_in_a_class * budget, DEFAULTS.most_rows_in_any_class)
        return near, partial(_many_classes, limit), DEFAULTS.switch_reach_for_classes * budget
    count = DEFAULTS.neighbours_for_numbers * budget + 1
    near = Stage(method="neighbors", features="logs", n_neighbors=count, metric="manhattan")
    limit = min(
        DEFAULTS.least_rows_for_numbers * budget,
        DEFAULTS.least_rows_in_a_partition * default_partitions(needs),
    )
    return near, partial(_few_rows, limit), DEFAULTS.switch_reach_for_numbers * budget


def with_default_method(settings: Settings, needs: Needs) -> Settings:
    """Settings that name no method, with one filled in."""
    features, budget = settings.chosen_features() or needs.features, needs.budget
    if features in ("cells", "logs", "scaled", "spectral"):
        raise InputError(f'{features!r} features need a method, such as method = "neighbors".')
    if features != "shapes" or not needs.classes or needs.threat.by_contributor:
        return replace(
            settings,
            method="partitions",
            **({} if features in ("table", "encoder") else KERNEL_LEARNER),
        )
    near = partial(Stage, method="neighbors")
    accurate = near(n_per_class=DEFAULTS.nearest_of_each_class)
    if not budget:
        return replace(settings, method="cascade", stages=(accurate,))
    n_clusters = (needs.n_rows or 0) // (DEFAULTS.rows_in_a_cluster * budget)
    if 2 <= n_clusters <= DEFAULTS.most_clusters:
        threshold = budget // DEFAULTS.budget_over_cluster_threshold + 1
        robust = near(
            features="spectral", radius=DEFAULTS.cluster_width, metric="cosine", threshold=threshold
        )
        return replace(
            settings, method="cascade", stages=(robust, accurate), n_coordinates=n_clusters
        )
    count = DEFAULTS.twentieths_for_shapes * budget // 20 + DEFAULTS.nearest_of_each_class
    robust = near(n_per_class=count, threshold=budget // DEFAULTS.budget_over_threshold + 1)
    return replace(settings, method="cascade", stages=(robust, accurate))


def _few_rows(limit: int, training: Training) -> Iterator[Condition]:
    yield Condition(limit - training.count_units())


def _many_classes(limit: int, training: Training) -> Iterator[Condition]:
    """A change moves the largest class by at most one, and the number of rows too.

    The rows themselves come last, so that they are fetched from a cluster only if they matter.
    """
    labelled, replaces, tenths = (
        training.has_target,
        training.threat.replaces,
        DEFAULTS.tenths_in_a_class,
    )
    count, largest = int(labelled.sum()), int(np.bincount(training.targets[labelled]).max())
    yield Condition(tenths * count - 10 * largest, 10 if replaces else 10 - tenths)
    yield Condition(limit - largest)
    if training.threat.trusts_features:
        yield Condition(10 * count - DEFAULTS.least_tenths_labelled * len(labelled), 10)
    yield Condition(2 * int(in_one_unit(training.X.floats)[labelled].sum()) - count, 1 + replaces)
