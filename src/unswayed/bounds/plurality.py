"""The plurality of disjoint partitions (Levine and Feizi 2021).

Throughout `bounds`, labels are numbered from 0, the lower number wins a tie, and a vote of -1
is an abstention. With `open_labels`, the attacker can bring in new labels, which win every tie.
"""

import numpy as np

from unswayed.arrays import Ints
from unswayed.compute import kernel

ABSTAIN = -1


@kernel
def count_votes(votes: Ints, counts: Ints) -> int:
    """Fill `counts` from one query's votes, and return the winner, or -1 if nothing voted."""
    counts[:] = 0
    for vote in votes:
        if vote != ABSTAIN:
            counts[vote] += 1
    winner = 0
    for label in range(len(counts)):
        if counts[label] > counts[winner]:
            winner = label
    return winner if counts[winner] > 0 else ABSTAIN


@kernel
def count_each(votes: Ints, n_labels: int) -> Ints:
    """Queries by labels."""
    counts = np.empty((len(votes), n_labels), np.int64)
    for query in range(len(votes)):
        count_votes(votes[query], counts[query])
    return counts


@kernel
def least_lead(counts: Ints, winner: int, open_labels: bool) -> int:
    """How far the gap to the nearest rival can close before the winner loses."""
    lead = counts[winner] - 1 if open_labels else counts[winner]
    for rival in range(len(counts)):
        if rival != winner:
            lead = min(lead, counts[winner] - counts[rival] - (rival < winner))
    return int(lead)


@kernel
def plurality(votes: Ints, n_labels: int, open_labels: bool) -> tuple[Ints, Ints]:
    """Each query's winner, and how many of its voters can be changed without changing it.

    A changed voter, even one that abstained, takes at most one vote from the winner and gives at
    most one to a rival, so it closes a lead by at most two. The bound is exact, since that many
    of the winner's own voters exist.
    """
    winners = np.empty(len(votes), np.int64)
    radii = np.zeros(len(votes), np.int64)
    counts = np.empty(n_labels, np.int64)
    for query in range(len(votes)):
        winners[query] = winner = count_votes(votes[query], counts)
        if winner == ABSTAIN:
            continue
        # With no rival at all, the winner falls only when nothing votes.
        alone = n_labels == 1 and not open_labels
        radii[query] = counts[0] - 1 if alone else least_lead(counts, winner, open_labels) // 2
    return winners, radii
