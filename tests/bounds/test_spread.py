"""Spread, run-off and covering programs against every attack on tiny ensembles."""

from itertools import combinations, combinations_with_replacement, permutations, product

import numpy as np
import pytest
from exhaustive import plurality_winner

from unswayed.bounds.covering import cheap_bounds, least_changes, solve
from unswayed.bounds.runoff import runoff, top_votes
from unswayed.bounds.spread import offsets_for, spread_plurality
from unswayed.bounds.sweep import sweep

UNSEEN = (-6, -5)


def models_of(buckets, n_models, spread):
    return {(b + offset) % n_models for b in buckets for offset in offsets_for(n_models, spread)}


def safe_buckets(ballots, spread, choices, elect):
    """The most buckets whose models can cast any of `choices` without changing the winner."""
    count, winner = len(ballots), elect(ballots)
    for size in range(1, count + 1):
        for taken in {
            frozenset(models_of(b, count, spread)) for b in combinations(range(count), size)
        }:
            kept = [ballot for model, ballot in enumerate(ballots) if model not in taken]
            forged = choices(len(taken))
            if any(elect([*kept, *cast]) != winner for cast in forged):
                return size - 1
    return count


@pytest.mark.parametrize("spread", [1, 2, 3])
def test_spread_is_never_above_exhaustive_search(spread):
    rng, tight = np.random.default_rng(spread), []
    for _ in range(700):
        n_labels, open_labels = int(rng.integers(1, 6)), bool(rng.integers(2))
        shares = rng.dirichlet(np.full(n_labels + 1, 0.3))
        coded = (rng.choice(n_labels + 1, spread * rng.integers(1, 7), p=shares) - 1).astype(
            np.int32
        )
        votes = [None if vote < 0 else vote for vote in coded]
        (winner,), (radius,) = spread_plurality(
            coded[None], n_labels, open_labels, offsets_for(len(votes), spread)
        )
        if winner >= 0:
            labels = [None, *range(n_labels), *UNSEEN[:open_labels]]
            truth = safe_buckets(
                votes, spread, lambda n, c=labels: [[v] * n for v in c], plurality_winner
            )
            assert winner == plurality_winner(votes)
            assert radius <= truth
            tight.append(radius == truth)
    assert np.mean(tight) > 0.75


def runoff_winner(ballots):
    """A ballot maps labels to scores; a label that it lacks scores lowest. None abstains."""
    ballots = [ballot for ballot in ballots if ballot]
    votes = [min(ballot, key=lambda label: (-ballot[label], label)) for ballot in ballots]
    finalists = sorted(set(votes), key=lambda label: (-votes.count(label), label))[:2]
    if len(finalists) < 2:
        return min(finalists, default=None)
    low, high = sorted(finalists)
    lead = sum(
        (b.get(low, -9) > b.get(high, -9)) - (b.get(low, -9) < b.get(high, -9)) for b in ballots
    )
    return low if lead >= 0 else high


@pytest.mark.parametrize("spread", [1, 2])
def test_runoff_is_never_above_exhaustive_search(spread):
    rng, tight = np.random.default_rng(spread), []
    for _ in range(1000):
        n_labels, open_labels = int(rng.integers(2, 5)), bool(rng.integers(2))
        count = spread * int(rng.integers(1, 8 if spread == 1 else 5))
        scores = np.round(rng.normal(size=(count, n_labels)) + 1.5 * rng.normal(size=n_labels))
        scores[rng.random(scores.shape) < 0.1] = -np.inf
        scores[rng.random(count) < 0.1, 0] = np.nan
        ballots = [
            None if np.isnan(row).any() else {c: int(s) for c, s in enumerate(row) if s > -np.inf}
            for row in scores
        ]
        (winner,), (radius,) = runoff(
            scores[None], top_votes(scores[None]), open_labels, offsets_for(count, spread)
        )
        assert winner == (-1 if runoff_winner(ballots) is None else runoff_winner(ballots))
        if winner >= 0:
            labels = [*range(n_labels), *UNSEEN * open_labels]

            def forgeries(n, labels=labels):
                # An attack promotes at most two labels, and gains nothing by ranking any other.
                for one, other in permutations(labels, 2):
                    pair = {one: 2, other: 1}, {other: 2, one: 1}, None
                    yield from combinations_with_replacement(pair, n)

            truth = safe_buckets(ballots, spread, forgeries, runoff_winner)
            assert radius <= truth, scores
            tight.append(radius == truth)
    assert np.mean(tight) > 0.85


@pytest.mark.parametrize("most_cost", [1, 2, 3])
@pytest.mark.parametrize("spread", [1, 2, 3])
def test_covering_equals_exhaustive_search(spread, most_cost):
    rng = np.random.default_rng([spread, most_cost])
    for _ in range(250):
        count = spread * int(rng.integers(1, 7 // spread + 1))
        gains = rng.choice(3, count, p=[0.2, 0.2, 0.6]).astype(np.uint8)
        costs = np.where(gains == 2, rng.integers(1, most_cost + 1, count), 1)
        if not gains.any():
            continue
        need, offsets = int(rng.integers(1, int(gains.sum()) + 1)), offsets_for(count, spread)
        attacks = np.array(list(product(range(most_cost + 1), repeat=count)))
        cover = sum(np.roll(attacks, offset, axis=1) for offset in offsets)
        truth = attacks.sum(axis=1)[(cover >= costs) @ gains.astype(int) >= need].min()
        lower, upper = cheap_bounds(gains, costs, offsets, need, 0, True)
        assert lower <= truth <= upper
        assert solve(gains, costs, offsets, need, 99) == truth
        cut, *closed = (
            sweep(gains, costs, offsets, need, ends)
            for ends in range(-1, (costs.max() + 1) ** offsets.max())
        )
        assert cut <= min(closed) == truth
        assert least_changes(gains, costs, offsets, need, 0, True) == truth
        for enough in truth, truth + 1:
            bound = least_changes(gains, costs, offsets, need, int(enough), True)
            assert (bound >= enough) == (truth >= enough)


def test_the_layout_is_that_of_every_release():
    assert offsets_for(800, 6).tolist() == [0, 1, 3, 7, 12, 20]
    assert sorted(offsets_for(5, 5)) == [0, 1, 2, 3, 4]
