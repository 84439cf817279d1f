from itertools import combinations_with_replacement

import numpy as np
import pytest
from exhaustive import one_voter_changes, plurality_winner, true_radius

from unswayed.bounds.plurality import plurality

UNSEEN = -5  # Sorts first, so it wins ties.


@pytest.mark.parametrize("open_labels", [False, True])
@pytest.mark.parametrize("n_labels", [1, 2, 3, 4])
def test_radius_equals_exhaustive_search_on_every_tally(n_labels, open_labels):
    known = [None, *range(n_labels)]
    attack = one_voter_changes(known + [UNSEEN] * open_labels)
    for n_voters in range(1, 8):
        for votes in combinations_with_replacement(known, n_voters):
            coded = np.array([[-1 if vote is None else vote for vote in votes]], dtype=np.int32)
            (winner,), (radius,) = plurality(coded, n_labels, open_labels)
            expected = plurality_winner(votes)
            assert winner == (-1 if expected is None else expected)
            truth = true_radius(votes, attack, lambda v, e=expected: plurality_winner(v) == e, 9)
            assert radius == truth, votes
