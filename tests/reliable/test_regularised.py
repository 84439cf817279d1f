"""Each complexity against exhaustive search over all labellings."""

from itertools import combinations, pairwise, product

import numpy as np
import pytest
from scipy import sparse
from scipy.sparse.csgraph import maximum_bipartite_matching
from scipy.spatial.distance import cdist

from unswayed import AlternationsClassifier, GlobalMarginClassifier, LocalMarginClassifier
from unswayed.bounds.matching import Graph, rematch


def alternations(points, said):
    order = np.argsort(points[:, 0])
    changes = [(a, b) for a, b in pairwise(order) if said[a] != said[b]]
    return np.inf if any(points[a, 0] == points[b, 0] for a, b in changes) else len(changes)


def local_margin(points, said):
    with np.errstate(divide="ignore"):
        return 1 / cdist(points[-1:], points)[0, said != said[-1]].min(initial=np.inf)


def global_margin(points, said):
    with np.errstate(divide="ignore"):
        return 1 / cdist(points, points)[said[:, None] != said].min(initial=np.inf)


def two_least(complexity, X, y, query, budget, n_labels):
    """One more label than the rows have stands for all that are unseen."""
    least, points = np.full(n_labels + 1, np.inf), np.vstack([X, query])
    for rows in combinations(range(len(y)), budget):
        for *changed, label in product(range(n_labels + 1), repeat=budget + 1):
            said = np.append(y, label)
            said[list(rows)] = changed
            least[label] = min(least[label], complexity(points, said))
    return least, np.sort(least)[:2]


@pytest.mark.parametrize(
    ("estimator", "complexity", "width"),
    [
        (AlternationsClassifier, alternations, 1),
        (LocalMarginClassifier, local_margin, 2),
        (GlobalMarginClassifier, global_margin, 2),
    ],
)
@pytest.mark.parametrize("seed", range(18))
def test_against_exhaustive_search(estimator, complexity, width, seed):
    rng = np.random.default_rng(seed)
    n_labels, budget = 1 + seed % 3, seed // 3 % 3
    points = rng.normal(size=(11, width)) if seed < 9 else rng.integers(0, 7, (11, width)) * 1.0
    X, y = points[4:], np.sort(np.arange(7) % n_labels)
    result = estimator(budget).fit(X, y).certify(points[:4])
    for row, query in enumerate(points[:4]):
        least, expected = two_least(complexity, X, y, query, budget, n_labels)
        found = np.array([result.c_low[row], result.c_high[row]])
        assert found[1] <= expected[1]
        if not result.abstained[row]:
            assert np.delete(least, result.prediction[row]).min() >= found[1]
        # A row that is given up takes some label, which the global margin does not charge for.
        if estimator is not GlobalMarginClassifier:
            assert np.minimum(found, 1e99) == pytest.approx(np.minimum(expected, 1e99))


def widest_by_removal(X, y, query, label, budget):
    points, said = np.vstack([X, query]), np.append(y, label)
    kept = (np.delete(np.arange(len(said)), rows) for rows in combinations(range(len(y)), budget))
    return min(global_margin(points[rows], said[rows]) for rows in kept)


@pytest.mark.parametrize("seed", range(12))
def test_the_global_margin_is_exact_for_two_labels(seed):
    rng = np.random.default_rng(seed)
    X, y, budget = rng.normal(size=(14, 2)).round(seed % 2 + 1), np.arange(12) % 2, seed % 4
    result = GlobalMarginClassifier(budget).fit(X[2:], y).certify(X[:2])
    for row in range(2):
        expected = sorted(widest_by_removal(X[2:], y, X[row], label, budget) for label in (0, 1))
        assert [result.c_low[row], result.c_high[row]] == pytest.approx(expected)


def test_a_repaired_matching_is_as_large_as_a_fresh_one():
    rng = np.random.default_rng(0)
    for _ in range(200):
        pairs = np.array(list(combinations(range(24), 2)))[rng.random(276) < rng.random() / 4]
        keys, removed, limit = rng.random(len(pairs)), rng.random(24) < 0.2, rng.random()
        graph = Graph.of(24, pairs, keys)
        left = pairs[(keys <= limit) & ~removed[pairs].any(axis=1)]
        edges = sparse.csr_array((np.ones(len(left)), left.T), (24, 24))
        size = (maximum_bipartite_matching(edges + edges.T) >= 0).sum()
        assert rematch(graph, graph.matching(), limit, removed) == (size + 1) // 2


@pytest.mark.parametrize("estimator", [LocalMarginClassifier, GlobalMarginClassifier])
@pytest.mark.parametrize("container", [np.asarray, sparse.csr_array])
def test_a_truth_with_a_margin_is_never_contradicted_under_attack(estimator, container):
    """Three bands with gaps of 0.3 between them, so the truth's complexity is at most 1 / 0.3."""
    rng = np.random.default_rng(0)
    X = rng.random((930, 2)) * [0.2, 1]
    y = rng.integers(0, 3, 930)
    X[:, 0] += y * 0.8
    for query, label in zip(X[:30], y[:30], strict=True):
        poisoned = np.vstack([X[30:], query + rng.normal(size=(5, 2)) * 0.01])
        labels = np.append(y[30:], [(label + 1) % 3] * 5)
        result = estimator(5).fit(container(poisoned), labels).certify(container(X[:30]))
        assert result.certified_up_to(1 / 0.3).all()
        assert (result.prediction == y[:30]).all()
    fooled = estimator(4).fit(poisoned, labels).certify(query[None])
    assert not (fooled.certified_up_to(1 / 0.3) & (fooled.prediction == label))[0]


def test_sampling_finds_the_same_global_margin_as_all_pairs():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(700, 3)), rng.integers(0, 2, 700)
    distances = cdist(X[y == 0], X[y == 1])
    margin = next(
        d
        for d in np.sort(distances.ravel())
        if (maximum_bipartite_matching(sparse.csr_array(distances <= d)) >= 0).sum() > 9
    )
    result = GlobalMarginClassifier(9).fit(X, y).certify([[99.0, 99.0, 99.0]])
    assert result.abstained[0]
    assert result.c_high[0] == pytest.approx(1 / margin)
