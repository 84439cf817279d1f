"""Run-off elections (Rezaei, Banihashem, Chegini and Feizi 2023), with or without spread.

In round one each model votes for its highest score. The two labels with most votes meet in a
final, where each model backs the one that it scores higher, and neither if the scores are equal.
A label that a model has not seen scores minus infinity. A model with a NaN abstains.
"""

import numpy as np

from unswayed.arrays import Array, Floats, Ints
from unswayed.bounds.plurality import ABSTAIN, count_votes
from unswayed.bounds.spread import fewest_buckets, gains_against, gap_to_pass, rivals_of
from unswayed.compute import kernel


@kernel
def top_votes(scores: Floats) -> Ints:
    """Each model's vote on each query, from scores of queries by models by labels."""
    votes = np.empty(scores.shape[:2], np.int32)
    for query in range(len(scores)):
        for model in range(scores.shape[1]):
            best, vote, broken = -np.inf, ABSTAIN, False
            for label in range(scores.shape[2]):
                score = scores[query, model, label]
                vote = label if score > best else vote
                best = score if score > best else best
                broken |= score != score
            votes[query, model] = ABSTAIN if broken else vote
    return votes


@kernel
def runoff(scores: Floats, votes: Ints, open_labels: bool, offsets: Ints) -> tuple[Ints, Ints]:
    """Each query's winner, and how many buckets can be changed without changing it.

    The winner falls only if it misses the final, or loses there. To miss it, two rivals must both
    pass it in round one. To lose, one rival must both pass every third label and beat it in the
    final. Each of these needs at least the most that any of its conditions needs alone.
    """
    winners = np.empty(len(votes), np.int64)
    radii = np.zeros(len(votes), np.int64)
    counts = np.empty(scores.shape[2], np.int64)
    for query in range(len(votes)):
        winner = count_votes(votes[query], counts)
        if winner != ABSTAIN:
            second = _strongest_other(counts, winner, winner)
            if second != ABSTAIN and _final(scores[query], votes[query], winner, second)[1] <= 0:
                winner = second
            cost = _cost_to_lose(scores[query], votes[query], counts, winner, open_labels, offsets)
            cost = _cost_to_miss(votes[query], counts, winner, open_labels, offsets, cost)
            radii[query] = max(cost - 1, 0)
        winners[query] = winner
    return winners, radii


@kernel
def _strongest_other(counts: Ints, first: int, second: int) -> int:
    strongest, most = ABSTAIN, 0
    for label in range(len(counts)):
        if label != first and label != second and counts[label] > most:
            strongest, most = label, counts[label]
    return strongest


@kernel
def _final(scores: Floats, votes: Ints, leader: int, rival: int) -> tuple[Array, int]:
    """Each model's gain to the rival if taken over, and the gain that the rival needs to win."""
    seen = rival < scores.shape[1]
    gains = np.empty(len(votes), np.uint8)
    need = int(seen and leader < rival)
    for model in range(len(votes)):
        own, other = scores[model, leader], scores[model, rival] if seen else -np.inf
        backing = (int(own > other) - int(own < other)) * int(votes[model] != ABSTAIN)
        gains[model] = 1 + backing
        need += backing
    return gains, need


@kernel
def _cost_to_lose(
    scores: Floats, votes: Ints, counts: Ints, winner: int, open_labels: bool, offsets: Ints
) -> int:
    least = len(votes)
    for rival in range(len(counts) + (open_labels or len(counts) == 1)):
        if rival == winner:
            continue
        third, cost = _strongest_other(counts, winner, rival), 0
        if third != ABSTAIN:
            need = gap_to_pass(counts, third, rival)
            cost = fewest_buckets(gains_against(votes, third, rival), offsets, need)
        if cost < least:
            gains, need = _final(scores, votes, winner, rival)
            least = min(least, max(cost, fewest_buckets(gains, offsets, need)))
    return least


@kernel
def _cost_to_miss(
    votes: Ints, counts: Ints, winner: int, open_labels: bool, offsets: Ints, least: int
) -> int:
    """The cost for two rivals to pass the winner, if that is below `least`."""
    rivals = rivals_of(counts, winner, open_labels, 2)
    needs, alone = np.empty_like(rivals), np.empty_like(rivals)
    gains = np.empty(len(votes), np.uint8)
    for one in range(len(rivals)):
        needs[one] = gap_to_pass(counts, winner, rivals[one])
        alone[one] = fewest_buckets(gains_against(votes, winner, rivals[one]), offsets, needs[one])
        for other in range(one):
            cost, need = max(alone[one], alone[other]), needs[one] + needs[other]
            if cost >= least or need > 3 * len(offsets) * (least - 1):
                continue
            # A model of the winner's closes both gaps as it leaves, and one as it arrives.
            for model in range(len(votes)):
                theirs = (votes[model] == rivals[one]) | (votes[model] == rivals[other])
                gains[model] = 1 + 2 * (votes[model] == winner) - theirs
            least = min(least, max(cost, fewest_buckets(gains, offsets, need)))
    return least
