"""The sizes of the default models. They follow from the budget and the threat, never the table."""

from unswayed.threats import Threat

MAX_BUDGET = 40_000
_PARTITIONS_FOR_EACH_CHANGE = 11


def default_partitions(classes: bool, budget: int | None, threat: Threat) -> int:
    if budget is None:
        return 7 if classes else 5
    reach = budget * threat.partitions_touched
    generous = _PARTITIONS_FOR_EACH_CHANGE * reach
    # A small budget on numbers asks for accuracy first, so it gets little more than it needs.
    return (generous if classes else min(generous, 2 * reach + reach**3 // 60)) | 1
