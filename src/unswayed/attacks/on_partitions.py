"""Plan an attack on partitions by trying a move in every bucket at once and seeing which work."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from unswayed.arrays import Ints, Rows
from unswayed.attacks.copies import near_copies
from unswayed.attacks.goal import Goal
from unswayed.attacks.moves import Move
from unswayed.recipes.training import Source, Training
from unswayed.tables.rows import take_rows
from unswayed.tables.targets import read_contributors

#: The moves to try in each bucket, as one bundle.
Trial = dict[int, list[Move]]

_BUNDLES = (1, 2, 4, 12)
_ROWS_OF_A_CONTRIBUTOR = 40
_MOST_CANDIDATE_CELLS = 5 * 10**7


def partition_plans(goal: Goal, place: int, limit: int) -> Iterator[list[Move]]:
    """Lists of moves, best first within each. Later lists may spend several moves on one bucket."""
    victim = goal.victim
    stage, seen = victim.stages()[place]
    before = goal.sides(stage.votes(seen)[0])
    feeds = stage.ensemble.models_of(np.arange(stage.ensemble.n_models))
    tried: list[tuple[Trial, Ints]] = []
    for trial in filter(None, _trials(goal, place, stage)):
        try:
            after, seen = victim.partitions_after([m for ms in trial.values() for m in ms], place)
            gains = before - goal.sides(after.votes(seen)[0])
        except ValueError:  # Emptying every partition at once leaves nothing to fit.
            gains = before
        tried.append((trial, gains))
        yield _best_first(tried, feeds, limit, stage.ensemble.threat.partitions_touched > 1)


def _trials(goal: Goal, place: int, stage: Any) -> Iterator[Trial]:
    threat, backers = stage.ensemble.threat, np.flatnonzero(goal.backers)
    held: dict[int, list[int]] = {}
    for row, bucket in zip(backers.tolist(), stage.buckets[backers].tolist(), strict=True):
        held.setdefault(bucket, []).append(row)
    held.pop(-1, None)

    def of_backers(count: int, relabel: bool) -> Trial:
        def move(row: int) -> Move:
            return Move(relabel=row, target=goal.target) if relabel else Move(remove=row)

        return {bucket: list(map(move, rows[:count])) for bucket, rows in held.items()}

    if threat.by_contributor:
        yield _new_contributors(goal, stage)
    elif threat.only_removes or threat.trusts_features:
        for count in (*_BUNDLES, len(backers)):
            yield of_backers(count, threat.trusts_features)
    else:
        copies, by_bucket = _aimed_copies(goal, place, stage)
        for count in _BUNDLES:
            yield {
                bucket: [
                    Move(rows=take_rows(copies, np.array([row])), target=goal.target)
                    for row in rows[:count]
                ]
                for bucket, rows in by_bucket.items()
            }
            if count < _BUNDLES[2]:
                yield of_backers(count, relabel=False)


def _buckets_to_reach(stage: Any) -> int:
    """Where nearly all are empty, any few will do."""
    return int(min(stage.ensemble.n_models, max(len(stage.voters.fitted), 50)))


def _aimed_copies(goal: Goal, place: int, stage: Any) -> tuple[Rows, dict[int, list[int]]]:
    """Near-copies of the query, and those that hash to each bucket."""
    victim, n_buckets = goal.victim, _buckets_to_reach(stage)
    width = (
        int(np.prod(getattr(victim.row, "shape", (1,))))
        if not hasattr(victim.row, "nnz")
        else victim.row.nnz
    )
    count = min(
        max(12 * n_buckets, 400), max(_MOST_CANDIDATE_CELLS // max(width, 1), 4 * n_buckets)
    )
    copies = near_copies(victim.row, count, np.random.default_rng(0))
    training = Training(
        Source(victim.model.read(copies)), np.zeros(count, np.int32), stage.ensemble.threat
    )
    # A second copy of the same row would land elsewhere if it were added without the first.
    rows, _, numbers = training.arrange(np.arange(count))
    fresh = replace(
        training, targets=np.where(np.isin(np.arange(count), rows[numbers == 0]), 0, -1)
    )
    by_bucket: dict[int, list[int]] = {}
    for row, bucket in zip(*fresh.deal(stage.ensemble.n_models, stage.seed), strict=True):
        by_bucket.setdefault(int(bucket), []).append(int(row))
    return copies, by_bucket


def _new_contributors(goal: Goal, stage: Any) -> Trial:
    n_buckets = _buckets_to_reach(stage)
    names = [f"newcomer {number}" for number in range(12 * n_buckets + 100)]
    places = np.arange(len(names))
    training = Training(
        Source(places[:, None]),
        np.zeros_like(places),
        stage.ensemble.threat,
        read_contributors(names),
    )
    rows = near_copies(goal.victim.row, _ROWS_OF_A_CONTRIBUTOR, np.random.default_rng(0))
    dealt = zip(*training.deal(stage.ensemble.n_models, stage.seed), strict=True)
    return {int(b): [Move(rows=rows, target=goal.target, contributor=names[n])] for n, b in dealt}


def _best_first(
    tried: list[tuple[Trial, Ints]], feeds: Ints, limit: int, rewrites: bool
) -> list[Move]:
    """Take the bundle that gains most for each move, among models not yet taken, and repeat."""
    buckets = sorted({bucket for trial, _ in tried for bucket in trial})
    sizes = np.array([[len(trial.get(b, ())) or np.inf for b in buckets] for trial, _ in tried])
    feeds = feeds[buckets]
    gains = np.array([gain for _, gain in tried], dtype=np.float64)
    moves: list[Move] = []
    while len(moves) < limit * (1 + rewrites):
        worth = gains[:, feeds].sum(axis=2) / sizes
        trial, bucket = np.unravel_index(worth.argmax(), worth.shape)
        if worth[trial, bucket] <= 0:
            break
        moves += tried[trial][0][buckets[bucket]]
        gains[:, feeds[bucket]] = 0
    if not rewrites:
        return moves
    # Rewriting one row is a removal from one bucket and an addition to another.
    adding, removing = ([m for m in moves if (m.remove is None) == add] for add in (True, False))
    paired = [add._replace(remove=gone.remove) for add, gone in zip(adding, removing, strict=False)]
    return paired + adding[len(paired) :] + removing[len(paired) :]
