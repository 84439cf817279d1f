from functools import partial

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.tree import DecisionTreeClassifier

from unswayed import (
    MostRobustClassifier,
    make_hard_function,
    make_learnable,
    make_lipschitz,
    make_pseudorandom,
    make_schmidt,
    make_trapdoor,
    run_worlds,
)

CODED = [partial(make_hard_function, bits=13), make_pseudorandom, make_trapdoor]


@pytest.mark.parametrize("make", [make_lipschitz, make_schmidt, make_learnable, *CODED])
def test_generators_are_seeded_and_the_fragile_classifier_is_easy_to_break(make):
    X, y, world = make(200, random_state=1, return_world=True)
    again, other = make(200, random_state=1), make(200, random_state=2)
    assert (again[0] == X).all()
    assert (other[0] != X).any()
    attacked = world.attack(X, y, world.fragile, random_state=0)
    assert (again[0] == X).all()
    assert world.fragile.score(X, y) > 0.97
    assert world.fragile.score(attacked, y) < 0.6
    if world.robust:
        assert world.robust.score(world.attack(X, y, world.robust, random_state=0), y) > 0.98


@pytest.mark.parametrize("make", CODED)
def test_the_key_holder_is_perfect_up_to_the_codes_radius_and_learners_are_not(make):
    X, y, world = make(2000, radius=4, random_state=0, return_world=True)
    for flips in range(5):
        attacked = world.attack(X[:60], y[:60], random_state=flips, flips=flips)
        assert ((attacked != X[:60])[:, 1:].sum(axis=1) == flips).all()
        assert world.robust.score(attacked, y[:60]) == 1
    assert world.robust.score(world.attack(X[:60], y[:60], random_state=0, flips=10), y[:60]) < 0.8
    test, truth = world.sample(400, 1)
    for learner in (LogisticRegression(), DecisionTreeClassifier()):
        assert learner.fit(X, y).score(test, truth) == 1
        assert learner.score(world.attack(test, truth, random_state=0), truth) == pytest.approx(
            0.5, abs=0.08
        )
        blind = learner.fit(X[:, 1:], y).score(test[:, 1:], truth)
        assert blind == pytest.approx(0.5, abs=0.09)


def test_the_search_doubles_with_each_bit():
    costs = []
    for bits in range(5, 10):
        X, _, world = make_hard_function(
            300, bits=bits, radius=1, random_state=bits, return_world=True
        )
        for row in X:
            world.robust.predict([row])
        costs.append(world.hashes_tried)
    assert np.polyfit(range(5), np.log2(costs), 1)[0] == pytest.approx(1, abs=0.05)


@pytest.mark.parametrize("radius", [0.3, 1.0, 3.0])
def test_the_lipschitz_bound_holds_for_even_splits(radius):
    X, y, world = make_lipschitz(
        4000, lipschitz=2, radius=radius, random_state=0, return_world=True
    )
    assert np.linalg.norm(world.attack(X, y) - X, axis=1) == pytest.approx(radius)
    assert 1 - world.fragile.score(world.attack(X, y), y) >= world.bound
    for direction in [*world.rotation[:3], np.ones(50) / 50**0.5]:
        scores = X @ direction
        assert (abs(scores - np.median(scores)) <= radius).mean() >= world.bound


def test_robustness_needs_more_rows_as_the_dimension_grows():
    def robust_accuracy(width, n_rows):
        X, y, world = make_schmidt(
            n_rows + 200, n_features=width, random_state=0, return_world=True
        )
        mean = (X * (2 * y[:, None] - 1))[:n_rows].mean(axis=0)
        margins = (2 * y - 1)[n_rows:] * (X[n_rows:] @ mean)
        assert (margins > 0).mean() > 0.97
        return (margins > world.radius * abs(mean).sum()).mean()

    assert robust_accuracy(1024, 10) > 0.8 > 0.3 > robust_accuracy(16_384, 10)
    assert robust_accuracy(16_384, 40) > 0.8


@pytest.mark.parametrize("count", [10, 10_000])
def test_the_most_robust_candidate_is_found_from_about_log_n_rows(count):
    for seed in range(10):
        n_rows = 4 + int(np.log2(count))
        X, y, world = make_learnable(
            n_rows, n_candidates=count, random_state=seed, return_world=True
        )
        model, (test, truth) = (
            MostRobustClassifier(world.candidates, 2).fit(X, y),
            world.sample(300, 0),
        )
        assert model.score(world.attack(test, truth, model), truth) > 0.98


def test_one_call_runs_a_classifier_through_every_world():
    table = run_worlds(DecisionTreeClassifier(random_state=0), (40, 200), n_test=100)
    assert table.shape == (12, 5)
    assert sorted({name[0] for name in table.world}) == list("12345")
    last = table[table.n_samples == 200].set_index("world")
    assert last.loc["5: robustly learnable"].tolist() == pytest.approx([200, 1, 0, 1], abs=0.02)
    assert (last.attacked < 0.7).all()
    assert last.robust_reference.isna().tolist() == [True] + [False] * 5
