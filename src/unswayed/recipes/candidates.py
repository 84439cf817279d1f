"""The settings that `tune` tries, for a budget."""

from typing import Any

from unswayed.recipes.defaults import KERNEL_LEARNER, Needs

_FOR_EACH_CHANGE = (3, 5, 8, 12, 18, 26)
_MOST_MODELS = 30_000


def candidates(needs: Needs, budget: int) -> list[dict[str, Any]]:
    """The same methods in the same places whatever the budget; only their sizes follow it."""
    reach = max(budget, 1) * needs.threat.partitions_touched
    affordable = [
        factor for factor in _FOR_EACH_CHANGE if factor * (needs.budget or 1) <= _MOST_MODELS
    ]
    is_table = needs.is_table
    learner = {} if is_table else KERNEL_LEARNER
    found: list[dict[str, Any]] = [{}]
    for factor in affordable if is_table else affordable[1:4]:
        found.append({"method": "partitions", **learner, "n_partitions": factor * reach | 1})
    if needs.classes and 5 * 6 * (needs.budget or 1) <= _MOST_MODELS:
        spread = {"n_partitions": 6 * reach | 1, "spread": 5, "aggregation": "runoff"}
        found.append({"method": "partitions", **learner, **spread})
    if needs.threat.by_contributor:
        return found

    table_features = ["scaled"] if needs.threat.trusts_features else ["logs", "cells"]
    for features in table_features if is_table else [needs.features]:
        near = {
            "method": "neighbors",
            "features": features,
            "metric": "manhattan" if features == "logs" else "euclidean",
        }
        found += [near | {"n_neighbors": factor * max(budget, 1) | 1} for factor in (4, 8, 14)]
        if needs.classes:
            found += [near | {"n_per_class": tenths * budget // 10 + 2} for tenths in (14, 22)]
    if needs.classes and not is_table:
        robust = {
            "method": "neighbors",
            "n_per_class": 2 * budget + 3,
            "threshold": budget // 2 + 1,
        }
        found.append({"stages": [robust, {"method": "neighbors", "n_per_class": 3}]})
    return found
