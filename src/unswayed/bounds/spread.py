"""Overlapping partitions: finite aggregation (Wang, Levine and Feizi 2022).

With k partitions and a spread of d there are k*d buckets and k*d models. Bucket b feeds the
models b + offset, modulo k*d, for each of d offsets. A changed row reaches one bucket.
"""

from functools import cache

import numpy as np

from unswayed.arrays import Array, Ints
from unswayed.bounds.plurality import ABSTAIN, count_votes
from unswayed.compute import kernel

#: Three times this must fit in a byte.
MAX_SPREAD = 64
_CANDIDATE_OFFSETS = 20_000


@cache
def offsets_for(n_models: int, spread: int) -> Ints:
    """Offsets whose differences repeat as little as possible, so that models share few buckets.

    Stored votes are read by this layout, so it must never change.
    """
    offsets = np.zeros(1, dtype=np.int64)
    uses = np.zeros(n_models, dtype=np.int64)
    candidates = np.arange(min(n_models, _CANDIDATE_OFFSETS))
    for _ in range(spread - 1):
        repeats = uses[(candidates[:, None] - offsets) % n_models].sum(axis=1)
        repeats[offsets] = np.iinfo(np.int64).max
        chosen = repeats.argmin()
        np.add.at(uses, np.append(chosen - offsets, offsets - chosen) % n_models, 1)
        offsets = np.append(offsets, chosen)
    return offsets


@kernel
def fewest_buckets(gains: Array, offsets: Ints, need: int) -> int:
    """A lower bound on how many buckets must be taken for their models' gains to reach `need`.

    A set of buckets gains at most the sum of each one's own total, so the largest totals are
    taken first. It is exact for disjoint partitions. `gains` are bytes of at most 3.
    """
    if need <= 0:
        return 0
    count = len(gains)
    totals = np.zeros(count, np.uint8)
    for offset in offsets:
        head, tail = totals[: count - offset], totals[count - offset :]
        shifted = gains[offset:]
        for bucket in range(len(head)):
            head[bucket] += shifted[bucket]
        for bucket in range(len(tail)):
            tail[bucket] += gains[bucket]
    frequency = np.zeros(3 * len(offsets) + 1, np.int32)
    for bucket in range(count):
        frequency[totals[bucket]] += 1
    taken = 0
    for total in range(len(frequency) - 1, 0, -1):
        if frequency[total] * total >= need:
            return taken + (need + total - 1) // total
        taken += frequency[total]
        need -= frequency[total] * total
    return count + 1


@kernel
def gains_against(votes: Ints, leader: int, rival: int) -> Array:
    """How far taking over each model closes the gap from the leader to the rival."""
    gains = np.empty(len(votes), np.uint8)
    for model in range(len(votes)):
        gains[model] = 1 + (votes[model] == leader) - (votes[model] == rival)
    return gains


@kernel
def gap_to_pass(counts: Ints, leader: int, rival: int) -> int:
    """How far the gap must close for the rival to rank first. Past `counts`, it is unseen."""
    if rival >= len(counts):
        return int(counts[leader])
    return int(counts[leader] - counts[rival] + (leader < rival))


@kernel
def rivals_of(counts: Ints, winner: int, open_labels: bool, spare: int) -> Ints:
    """The labels with votes, and the `spare` strongest of those without: they are all alike."""
    rivals = np.empty(len(counts) + spare, np.int64)
    found = 0
    for label in range(len(counts)):
        if label != winner and (counts[label] > 0 or (spare > 0 and not open_labels)):
            spare -= counts[label] == 0
            rivals[found] = label
            found += 1
    # With no rival at all the winner can still be silenced, which an unseen label stands in for.
    for unseen in range(spare if open_labels else found == 0):
        rivals[found] = len(counts) + unseen
        found += 1
    return rivals[:found]


@kernel
def spread_plurality(
    votes: Ints, n_labels: int, open_labels: bool, offsets: Ints
) -> tuple[Ints, Ints]:
    """Each query's winner, and how many buckets can be changed without changing it.

    The winner falls only if some rival passes it, and a changed bucket can take over no models
    but its own.
    """
    winners = np.empty(len(votes), np.int64)
    radii = np.zeros(len(votes), np.int64)
    counts = np.empty(n_labels, np.int64)
    for query in range(len(votes)):
        winners[query] = winner = count_votes(votes[query], counts)
        if winner == ABSTAIN:
            continue
        cost = votes.shape[1]
        for rival in rivals_of(counts, winner, open_labels, 1):
            gains = gains_against(votes[query], winner, rival)
            cost = min(cost, fewest_buckets(gains, offsets, gap_to_pass(counts, winner, rival)))
        radii[query] = cost - 1
    return winners, radii
