"""The default models. Their sizes follow from the budget and the threat, never from the table."""

from unswayed.learners.tabular.learner import TableLearner
from unswayed.stable.base import StableClassifier, StableRegressor
from unswayed.stable.partition import PartitionClassifier, PartitionRegressor
from unswayed.threats import Threat

MAX_BUDGET = 40_000
_PARTITIONS_FOR_EACH_CHANGE = 11
_PARTITIONS_WITHOUT_A_BUDGET = 7


def default_classifier(budget: int | None, threat: Threat, n_jobs: int | None) -> StableClassifier:
    if budget is None:
        return PartitionClassifier(TableLearner(), _PARTITIONS_WITHOUT_A_BUDGET, n_jobs=n_jobs)
    reach = budget * threat.partitions_touched
    return PartitionClassifier(
        TableLearner(), _PARTITIONS_FOR_EACH_CHANGE * reach | 1, n_jobs=n_jobs
    )


def default_regressor(budget: int | None, threat: Threat, n_jobs: int | None) -> StableRegressor:
    reach = (2 if budget is None else budget) * threat.partitions_touched
    # A small budget asks for accuracy first, so it gets little more than the fewest that will do.
    n_partitions = min(_PARTITIONS_FOR_EACH_CHANGE * reach, 2 * reach + reach**3 // 60)
    return PartitionRegressor(TableLearner(), n_partitions | 1, n_jobs=n_jobs)
