"""A choice between two models that looks at the whole table, and what it takes to alter it."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from unswayed.arrays import Ints


class Condition(NamedTuple):
    """It holds while `margin` is positive. One change moves the margin by at most `rate`."""

    margin: int
    rate: int = 1


def all_hold(conditions: Iterable[Condition], enough: int) -> tuple[bool, int]:
    """Whether every condition holds, and how many changes cannot alter that.

    If all hold, the attacker needs to break only one; if not, to mend all that fail. Once
    `enough` changes are safe, the conditions that are left are not looked at.
    """
    cannot_break, cannot_mend = [], []
    for margin, rate in conditions:
        if margin > 0:
            cannot_break.append((margin - 1) // rate)
        else:
            cannot_mend.append(-margin // rate)
            if cannot_mend[-1] >= enough:
                break
    return (False, max(cannot_mend)) if cannot_mend else (True, min(cannot_break))


def switched_radii(radii: Ints, other_radii: Ints | int, safe: int) -> Ints:
    """From the radii at which the model in use, and the other one, keep to the same answer.

    Up to `safe` changes the model stays in use. Past that the answer is one model's or the
    other's, so both must hold.
    """
    return np.minimum(radii, np.maximum(safe, other_radii))
