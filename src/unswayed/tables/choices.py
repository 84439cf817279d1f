"""Choices that must look at the whole table, and how many changes each is safe against."""

from collections import Counter
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from unswayed.arrays import Hashes, Ints
from unswayed.threats import Threat

Choice = TypeVar("Choice", bound=Hashable)


@dataclass(frozen=True)
class Cap:
    """No radius may pass `radius`, because more changes could alter what `reason` describes."""

    radius: int
    reason: str

    def explain(self) -> str:
        return f"Radii stop at {self.radius:,}, since more changes could alter {self.reason}."


def count_backers(
    choices: Iterable[Choice], contributors: Iterable[Hashable] | None
) -> Counter[Choice]:
    """How many rows, or how many contributors, use each choice."""
    if contributors is None:
        return Counter(choices)
    return Counter(choice for choice, _ in set(zip(choices, contributors, strict=True)))


def commonest(backers: Mapping[Choice, int], threat: Threat) -> tuple[Choice, int]:
    """The choice with most backers, and how many changes cannot displace it.

    Every rival, seen or not, is taken to win ties. One change takes a backer from the winner or
    gives one to a rival; where it can replace a value, it does both.
    """
    winner = min(backers, key=lambda choice: (-backers[choice], repr(choice)))
    runner_up = max((count for choice, count in backers.items() if choice != winner), default=0)
    lead = max(backers[winner] - runner_up - 1, 0)
    return winner, lead // 2 if threat.replaces else lead


def past_the_budget(rows: Ints, contributors: Hashes | None, budget: int) -> bool:
    """Whether these rows are too many to be the attacker's, so that they may stop the job."""
    return len(rows if contributors is None else np.unique(contributors[rows])) > max(budget, 1)


def passes(backers: int, voters: int, percent: int, threat: Threat) -> tuple[bool, int | None]:
    """Whether over `percent` of the voters are backers, and how many changes cannot alter that.

    The score is 100 for each backer, less `percent` for each voter. A voter who comes or goes moves
    it by `percent` or by the rest of 100, and one who changes sides by 100. None stands for any
    number of changes: removals make no backer.
    """
    score = 100 * backers - percent * voters
    if threat.only_removes and not backers:
        return False, None
    step = 100 if threat.replaces or threat.by_contributor else max(percent, 100 - percent)
    return score > 0, (score - 1 if score > 0 else -score) // step
