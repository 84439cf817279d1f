import math
from fractions import Fraction
from itertools import product

import numpy as np
import pytest
from adversaries import crowd, leader
from scipy.stats import binom
from sklearn.model_selection import cross_val_score

from unswayed import (
    Conjunctions,
    InputError,
    MaliciousOracles,
    OccamClassifier,
    ReliableClassifier,
    Rules,
    Stumps,
    find_confusion,
    plan,
)
from unswayed.errors import Note

CUBE = np.array(list(product((0, 1), repeat=3)))


@pytest.mark.parametrize(
    ("error", "noise", "count"),
    [(0.1, 0, 50), (0.1, 0.04, 1000), (0.3, 0.15, 2), (0.25, 0.05, 10**9)],
)
def test_the_exact_size_is_the_least_over_all_thresholds(error, noise, count):
    found = plan(error, 0.95, noise, count)
    rows, thresholds = np.ogrid[1 : found.rows_per_class_exact + 1, :200]
    failures = 2 * binom.sf(thresholds, rows, noise) + count * binom.cdf(
        thresholds, rows, (1 - noise) * error
    )
    assert failures[:-1].min() > 0.05 >= failures[-1].min() == pytest.approx(found.failure)
    assert failures[-1].argmin() == found.threshold


def test_the_three_ranges_of_noise():
    low, edge, high = (plan(0.1, 0.95, noise, 1000) for noise in (0.0249, 0.025, 0.08))
    assert low.rows_per_class == math.ceil(240 * math.log(40_000)) > low.rows_per_class_exact
    assert (edge.verdict, edge.rows_per_class) == ("learnable", None)
    assert high.rows_per_class_exact == pytest.approx(22_000, rel=0.05)
    assert [plan(0.25, 0.9, noise, 9).verdict for noise in (0.1999999, 0.2, 1)] == [
        "learnable",
        *["impossible"] * 2,
    ]
    assert plan(0.25, 0.9, 0.1999999, 9).rows_per_class_exact is None


def test_named_and_enormous_classes():
    assert plan(0.1, 0.95, 0.02, "Conjunctions:3") == plan(0.1, 0.95, 0.02, Conjunctions(3))
    assert plan(0.1, 0.95, 0.02, "1e3") == plan(0.1, 0.95, 0.02, 1000)
    sizes = [plan(0.1, 0.95, 0.02, f"parities:{bits}").rows_per_class_exact for bits in (800, 1600)]
    assert sizes[1] / sizes[0] == pytest.approx(2, rel=0.05)
    for bad in ("trees:3", "parities", "parities:1", "2.5", 1, "nan"):
        with pytest.raises(InputError):
            plan(0.1, 0.95, 0.02, bad)


def test_the_command(run):
    command = "plan --error 10% --confidence 0.95 --hypotheses 1000 --noise"
    found = run(f"{command} 0.02 --json").json
    assert (found["verdict"], found["rows_per_class"]) == ("learnable", 2544)
    assert run(f"{command} 0.1 --json").json["rows_per_class_exact"] is None
    assert "No number of rows helps" in run(f"{command} 0.1").out
    assert run(f"{command} 0.1 --error 0").refused("error must be")


@pytest.mark.parametrize("noise", [0.02, 0.05])
def test_the_learner_fails_less_often_than_planned_and_more_with_fewer_rows(noise):
    for run, count in ((lambda *more: crowd(*more, 30), 30), (leader, 730)):
        rows = plan(0.1, 0.8, noise, count).rows_per_class_exact
        planned, fewer = (
            np.mean([run(seed, size, noise) for seed in range(100)]) for size in (rows, rows // 5)
        )
        assert planned < 0.2 < fewer


def test_the_adversary_sees_the_past_and_writes_at_its_rate():
    def adversary(turn):
        assert len(turn.X) == len(turn.y)
        return [10 + len(turn.X)]

    oracles = MaliciousOracles([[0]], [[1]], 0.2, adversary, random_state=0)
    first = [oracles.positive(), oracles.negative()]
    X, y = oracles.sample(1000)
    written = X[:, 0] > 1
    assert (X[written, 0] == 12 + np.flatnonzero(written)).all()
    assert (X[~written, 0] == y[~written]).all()
    assert written.mean() == pytest.approx(0.2, abs=0.03)
    assert (oracles.X[:2] == first).all()


@pytest.mark.parametrize("error", [0.1, 0.37, 0.003])
def test_at_the_limit_two_concepts_give_exactly_the_same_data(error):
    hypotheses = Conjunctions(3)
    found = find_confusion(hypotheses, CUBE, error)
    assert found.noise_limit == Fraction(str(error)) / (1 + Fraction(str(error)))
    for label in (0, 1):
        for noise in (None, 0.45):
            assert found.induced(0, label, noise) == found.induced(1, label, noise)
        less = found.noise_limit - Fraction(1, 10**9)
        assert found.induced(0, label, less) != found.induced(1, label, less)

    def worst(which, said):
        return max(sum(np.array(found.honest(which, c))[np.array(said) != c]) for c in (0, 1))

    assert [
        worst(which, hypotheses.apply(found.concepts[which], found.points)) for which in (0, 1)
    ] == [0, 0]
    assert all(
        max(worst(0, said), worst(1, said)) >= found.error for said in product((0, 1), repeat=4)
    )


@pytest.mark.parametrize("noise", [None, 0.4])
def test_the_oracles_draw_from_the_induced_distribution(noise):
    found = find_confusion(Conjunctions(3), CUBE, 0.25)
    for which, label in product((0, 1), repeat=2):
        X, y = found.oracles(which, noise, random_state=which).sample(3000)
        shares = (X[y == label, None] == found.points).all(axis=2).mean(axis=0)
        assert shares == pytest.approx(np.array(found.induced(0, label, noise), float), abs=0.03)


def test_nested_thresholds_are_not_distinct():
    rules = Rules([lambda X, cut=cut: X[:, 0] >= cut for cut in range(6)])
    with pytest.raises(InputError, match="not distinct"):
        find_confusion(rules, np.arange(5)[:, None], 0.1)


@pytest.mark.parametrize("seed", range(5))
def test_conjunctions_equal_their_own_list_of_rules(seed):
    rng, hypotheses = np.random.default_rng(seed), Conjunctions(3, "yes", "no")
    X, y = (
        rng.choice([0, 1, np.nan], (30, 3), p=[0.45, 0.45, 0.1]),
        rng.choice(["no", "yes", "?"], 30),
    )
    rules = Rules([lambda X, place=place: hypotheses.apply(place, X) for place in range(28)])
    assert len({tuple(rules.apply(place, CUBE)) for place in range(28)}) == len(hypotheses)
    for label in ("no", "yes", "?"):
        assert (hypotheses.mistakes_on(X, label) == rules.mistakes_on(X, label)).all()
    quick, listed = (one.prepare(X, y).mistakes(CUBE, 0) for one in (hypotheses, rules))
    assert (quick.lower == listed.lower[:, 1:]).all()


def test_conjunctions_in_scikit_learn_and_as_a_reliable_class():
    X = np.tile(CUBE, (40, 1))
    y = X[:, 0] & ~X[:, 2] & 1
    assert cross_val_score(OccamClassifier(Conjunctions(3)), X, y).min() == 1
    assert ReliableClassifier(Conjunctions(3), 5).fit(X, y).certify(CUBE).certified.all()
    with pytest.warns(Note, match="No hypothesis fits"):
        OccamClassifier(Conjunctions(3)).fit(X, X[:, 0] ^ X[:, 1])
    with pytest.raises(InputError, match="Rules or Conjunctions"):
        OccamClassifier(Stumps()).fit(X, y)
    with pytest.raises(InputError, match="noise below"):
        OccamClassifier(Conjunctions(3), 0.25, 0.2).fit(X, y)
