"""The changes that a switch withstands, against a search over every way to move its margins."""

from itertools import product

import numpy as np
import pytest

from unswayed.bounds.switch import Condition, all_hold, switched_radii


@pytest.mark.parametrize("rates", [(1,), (7,), (1, 2), (3, 1, 2)])
def test_the_safe_changes_are_exact(rates):
    for margins in product(range(-6, 8), repeat=len(rates)):
        conditions = list(map(Condition, margins, rates))
        holds, safe = all_hold(conditions, 99)

        def outcomes(changes, conditions=conditions):
            ends = product(*((m - changes * r, m + changes * r) for m, r in conditions))
            return {min(end) > 0 for end in ends}

        assert outcomes(safe) == {holds}
        assert outcomes(safe + 1) == {True, False}
        assert all_hold(conditions, 2) in [
            (holds, count) for count in range(min(safe, 2), safe + 1)
        ]


def test_a_radius_ends_where_a_model_that_could_be_in_use_gives_way():
    for own, other, safe in product(range(5), repeat=3):
        fewest = next(
            changes for changes in range(9) if changes > own or (changes > safe and changes > other)
        )
        assert switched_radii(np.array([own]), np.array([other]), safe) == [fewest - 1]
