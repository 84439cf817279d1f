"""Each hypothesis class against exhaustive search."""

from fractions import Fraction
from itertools import permutations, product

import numpy as np
import pytest
from truths import LAYOUTS, fewest_for_halfspaces, fewest_for_segments, points

from unswayed import Halfspaces, Intervals, Rules, Stumps, Thresholds
from unswayed.reliable.halfspaces.exact import conflict_among, signs, surely_conflict
from unswayed.reliable.halfspaces.orientation import side


def tiny(seed, layout, n, width, n_labels=2):
    rng = np.random.default_rng(seed)
    X = points(rng, layout, n + 3, width)
    return X[3:], rng.permutation(np.arange(n) % n_labels), X[:4]


def exhaustive(search, X, y, queries, n_labels=2, **more):
    return np.array([[search(X, y, q, c, **more) for c in range(n_labels)] for q in queries])


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("width", [1, 2])
def test_the_plane_is_exact(layout, width):
    for seed in range(4):
        X, y, queries = tiny(seed, layout, 7, width)
        fewest = exhaustive(fewest_for_halfspaces, X, y, queries)
        for budget in (0, 1, 7):
            oracle = Halfspaces().prepare(X, y)
            found = oracle.mistakes(queries, budget)
            assert (found.lower == np.minimum(fewest, budget + 1)).all()
            assert (found.upper[fewest <= budget] == fewest[fewest <= budget]).all()
            assert (found.upper >= fewest).all()
            assert oracle.fewest(budget) == (fewest.min(), fewest.min())


@pytest.mark.parametrize("layout", LAYOUTS)
def test_bounds_in_space_hold_and_the_search_closes_them(layout):
    for seed in range(3):
        X, y, queries = tiny(seed, layout, 7, 3)
        fewest = exhaustive(fewest_for_halfspaces, X, y, queries)
        for search, budget in product((0, 500), range(3)):
            oracle = Halfspaces(search=search).prepare(X, y)
            (lower, upper), found = oracle.fewest(budget), oracle.mistakes(queries, budget)
            assert lower <= fewest.min() <= upper
            assert ((found.lower <= fewest) & (fewest <= found.upper)).all()
            if search and layout in ("round", "duplicated", "badly scaled") and upper <= budget:
                assert ((found.lower > budget) == (fewest > budget)).all()


def test_the_search_in_space_agrees_with_the_plane():
    """With a third feature that is constant, the rows are still in a plane."""
    rng = np.random.default_rng(0)
    X, queries = rng.normal(size=(600, 2)), rng.normal(size=(150, 2)) * [0.15, 1]
    y = (X[:, 0] > 0) ^ (np.arange(600) < 4)
    exact = Halfspaces().prepare(X, y).mistakes(queries, 9).contest()[2]
    lifted = [np.pad(rows, ((0, 0), (0, 1))) for rows in (X, queries)]
    quick, searched = (
        Halfspaces(search=search).prepare(lifted[0], y).mistakes(lifted[1], 9).contest()[2]
        for search in (0, 2000)
    )
    assert (quick <= exact).all()
    assert 0 < (quick > 9).sum() < (exact > 9).sum() < 150
    assert ((searched > 9) == (exact > 9)).all()


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("n_labels", [2, 3])
def test_segments_are_exact(layout, n_labels):
    pairs = list(permutations(range(n_labels), 2))
    order = list(range(n_labels))[::-1]
    for seed in range(2):
        X, y, queries = tiny(seed, layout, 7, 2, n_labels)
        for hypotheses, columns, patterns in (
            (Stumps(), [0, 1], pairs),
            (Intervals(), [0, 1], [(a, b, a) for a, b in pairs]),
            (Thresholds(1), [1], pairs),
            (Thresholds(0, order), [0], [order]),
        ):
            fewest = exhaustive(
                fewest_for_segments,
                X[:, columns],
                y,
                queries[:, columns],
                n_labels,
                patterns=patterns,
            )
            oracle = hypotheses.prepare(X, y)
            found = oracle.mistakes(queries, 0)
            assert (found.lower == fewest).all()
            assert (found.upper == fewest).all()
            assert oracle.fewest(0) == (fewest.min(), fewest.min())


@pytest.mark.parametrize("seed", range(12))
def test_no_label_that_is_rare_or_unseen_escapes_the_bounds(seed):
    X, _, queries = tiny(seed, "round", 8, 1)
    y = np.random.default_rng(seed).choice(3, 8, p=[[1, 0, 0], [0.5, 0.3, 0.2]][seed % 3 > 0])
    patterns = list(permutations(range(4), 2))
    fewest = exhaustive(fewest_for_segments, X, y, queries, 4, patterns=patterns)
    found = Halfspaces().prepare(X, y).mistakes(queries, 8)
    best, own, rival = found.contest()
    for row, label in enumerate(found.labels[best]):
        assert fewest[row, label] <= own[row]
        assert own[row] >= rival[row] or rival[row] <= np.delete(fewest[row], label).min()


def test_rules_count_their_mistakes_and_may_bring_new_labels():
    X, y = np.arange(6.0)[:, None], np.array(list("aaabbb"))
    rules = [
        lambda X: np.where(X[:, 0] < 3, "a", "b"),
        lambda X: np.where(X[:, 0] < 2, "a", np.where(X[:, 0] < 9, "b", "c")),
        lambda X: np.where(X[:, 0] < 0, None, "a"),
    ]
    found = Rules(rules).prepare(X, y).mistakes(np.array([[2.0], [10.0], [-1.0]]), 0)
    assert found.labels.tolist() == ["a", "b", "c"]
    assert np.minimum(found.lower, 9).tolist() == [[0, 1, 9], [3, 0, 1], [0, 9, 9]]
    assert found.contest()[2].tolist() == [1, 1, 3]


def test_sides_are_exact_at_any_scale():
    rng = np.random.default_rng(0)
    for _ in range(3000):
        a, b = rng.integers(-9, 9, (2, 2)) * 10.0 ** rng.choice([-320, -160, -1, 0, 160, 306], 2)
        c = a + (b - a) * rng.choice([0.3, 2, 1 / 3])
        c = np.nextafter(c, c + rng.integers(-1, 2, 2) * 1e308)
        (ax, ay), (bx, by), (x, y) = (map(Fraction, point) for point in (a, b, c))
        area = (bx - ax) * (y - ay) - (by - ay) * (x - ax)
        assert side(*a, *b, *c) == (area > 0) - (area < 0)


def test_a_point_just_outside_a_cone_is_not_confirmed():
    rng = np.random.default_rng(0)
    sets = rng.normal(size=(2000, 4, 3))
    amounts = rng.random((2000, 1, 3))
    amounts[:, 0, 0] = rng.choice([0, 1e-17, -1e-17, 1e-3], 2000)
    sets[:, :1] = -amounts @ sets[:, 1:]
    sure = surely_conflict(sets)
    exact = np.array([bool(conflict_among(vectors)) for vectors in sets])
    assert not (sure & ~exact).any()
    assert sure[amounts[:, 0, 0] > 1e-4].mean() > 0.99
    assert 0.3 < exact[amounts[:, 0, 0] < 1e-4].mean() < 0.7


def test_signs_survive_cancellation():
    vectors = np.array([[1e16, 1.0, -1e16], [1e308, 0.0, 1e308], [0.5, 0.25, -0.75]])
    assert signs(vectors, (Fraction(1),) * 3).tolist() == [1, 1, 0]
