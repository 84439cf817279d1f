from itertools import combinations_with_replacement

import numpy as np
import pytest
from exhaustive import lower_median, one_voter_changes, true_radius

from unswayed.bounds.median import Ballots, median_range, radius_within
from unswayed.bounds.plurality import plurality

FAR = 99.0
ATTACK = one_voter_changes([None, -FAR, FAR])
TALLIES = [
    votes
    for n_voters in range(1, 8)
    for votes in combinations_with_replacement([1.0, 2.0, 3.0, None], n_voters)
    if votes[0] is not None
]


def safe_changes(votes, low, high):
    def inside(state):
        return lower_median(state) is not None and low <= lower_median(state) <= high

    return true_radius(votes, ATTACK, inside, 9)


@pytest.mark.parametrize(("low", "high"), [(1, 3), (2, 2), (1, 2), (1.5, 3)])
def test_radius_between_two_limits_equals_exhaustive_search(low, high):
    for votes in TALLIES:
        limits = np.array([low], float), np.array([high], float)
        (radius,) = radius_within(
            Ballots.of(np.array([votes], float)), *limits, lambda v, *_: plurality(v, 2, False)
        )
        assert radius == safe_changes(votes, low, high), votes


@pytest.mark.parametrize(("low", "high"), [(-np.inf, 2), (2, np.inf)])
def test_radius_for_one_limit_equals_exhaustive_search(low, high):
    for votes in TALLIES:
        limits = np.array([low], float), np.array([high], float)
        (radius,) = radius_within(
            Ballots.of(np.array([votes], float)), *limits, lambda v, *_: plurality(v, 2, False)
        )
        assert radius == safe_changes(votes, low, high), votes


@pytest.mark.parametrize("budget", [1, 2, 3])
def test_range_holds_and_cannot_be_narrowed(budget):
    for votes in TALLIES:
        ((low, high),) = median_range(np.array([votes], float), np.array([-budget, budget]))
        for end, sign in (low, -1), (high, 1):
            limit = sign * 50 if np.isinf(end) else end

            def holds(limit, votes=votes, sign=sign):
                return safe_changes(votes, *sorted([limit, -sign * np.inf])) >= budget

            assert holds(limit) == np.isfinite(end), votes
            assert not holds(limit - sign / 2), votes
