import numpy as np
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.datasets import load_digits
from sklearn.neighbors import KNeighborsClassifier

from unswayed import InputError, NeighborsClassifier, NeighborsRegressor
from unswayed.bounds.neighbours import ball_radii, line_radii
from unswayed.geometry.space import METRICS, Estimate, Space
from unswayed.models.base import Question
from unswayed.threats import THREATS


def awkward_rows(kind, rng, count):
    X = rng.normal(size=(count, 6)) * (rng.random((count, 6)) < 0.7)
    if kind == "ties":
        return X.round()
    if kind == "far":
        return (X + 3000).astype(np.float32)
    X[::17] *= 10.0 ** rng.choice([-300, -30, 15, 25, 200], size=(len(X[::17]), 1))
    return X


def by_brute_force(model, queries):
    """From every exact distance, with no estimate in between."""
    found, model = [], model.model_.model
    for query in queries:
        _, distances, line = model.nearest(query[None])
        if model.radius is None:
            found.append(line_radii(line[None], True, model.rule))
        else:
            counts = np.bincount(line[distances <= model.radius], minlength=3)
            found.append(ball_radii(counts[None], model.open_labels, model.threat.replaces))
    return np.concatenate(found, axis=1)


@pytest.mark.parametrize("kind", ["ties", "far", "wild"])
@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize("rule", [{"n_neighbors": 31}, {"n_per_class": 9}, {"radius": 1}], ids=str)
def test_estimates_and_sparse_rows_give_the_exact_answer(rule, metric, kind):
    rng = np.random.default_rng(len(kind))
    X, queries = awkward_rows(kind, rng, 400), awkward_rows(kind, rng, 60)
    y = np.digitize(X[:, 0] - np.median(X[:, 0]) + 0.3 * rng.normal(size=400), [-0.4, 0.4])
    for threat in THREATS:
        model = NeighborsClassifier(**rule, metric=metric, threat=threat)
        expected = by_brute_force(model.fit(X, y), queries)
        assert np.array_equal(model.model_.answer(queries, Question())[:2], expected)
        order = rng.permutation(len(y))
        model.fit(sparse.csr_array(X[order]), y[order])
        assert np.array_equal(
            model.model_.answer(sparse.csr_array(queries), Question())[:2], expected
        )


@pytest.mark.parametrize(
    "rule", [{"n_neighbors": 40}, {"n_per_class": 12}, {"radius": 0.3}], ids=str
)
@pytest.mark.parametrize("threat", THREATS)
def test_any_error_within_the_bound_is_repaired(threat, rule, monkeypatch):
    rng, rough = np.random.default_rng(0), Space.rough

    def noisy(space, X):
        keys = rough(space, X).keys
        keys = np.maximum(keys + 0.02 * rng.choice([-1, 1], keys.shape), 0).astype(np.float32)
        return Estimate(keys, np.full(len(keys), 0.02), np.full(len(keys), 1e-6))

    X, queries = rng.uniform(size=(500, 2)), rng.uniform(size=(200, 2))
    y = np.digitize(X[:, 0] + 0.1 * rng.normal(size=500), [0.3, 0.7])
    model = NeighborsClassifier(**rule, threat=threat, n_jobs=1).fit(X, y)
    monkeypatch.setattr(Space, "rough", noisy)
    assert np.array_equal(
        model.model_.answer(queries, Question())[:2], by_brute_force(model, queries)
    )


@pytest.mark.parametrize("metric", METRICS)
def test_distances_and_votes_are_scikit_learns(metric):
    X, y = load_digits(return_X_y=True)
    X = X + np.random.default_rng(0).normal(size=X.shape)
    model = NeighborsClassifier(15, metric=metric).fit(X[100:], y[100:])
    peer = KNeighborsClassifier(15, metric=metric).fit(X[100:], y[100:])
    assert np.allclose(model.predict_proba(X[:100]), peer.predict_proba(X[:100]))
    assert np.array_equal(model.predict(X[:100]), peer.predict(X[:100]))
    rows, distances, _ = model.model_.model.nearest(X[:1])
    assert np.allclose(
        distances, cdist(X[:1], X[100:][rows], metric.replace("manhattan", "cityblock"))
    )


@pytest.mark.parametrize("rule", [{"n_neighbors": 20}, {"radius": 0.25}], ids=str)
@pytest.mark.parametrize("threat", THREATS)
def test_a_range_is_the_narrowest_that_is_certified(threat, rule):
    rng = np.random.default_rng(0)
    X, queries = rng.uniform(size=(300, 2)), rng.uniform(size=(30, 2))
    model = NeighborsRegressor(**rule, threat=threat).fit(X, (X.sum(axis=1) * 20).round())
    result = model.interval(queries, 3)
    assert (model.certify(queries, result.low, result.high).radius >= 3).all()
    assert (model.certify(queries, high=result.high - 0.5).radius < 3).all()
    assert (model.certify(queries, low=result.low + 0.5).radius < 3).all()


def test_duplicates_with_different_labels_tie_in_proportion():
    model = NeighborsClassifier(50).fit(np.zeros((1000, 1)), [0] * 200 + [1] * 800)
    assert model.predict_proba([[0.0]])[0, 1] > 0.65


def test_under_relabel_a_row_without_a_label_keeps_its_place():
    model = NeighborsClassifier(3, threat="relabel").fit(
        [[0], [1], [2], [3], [4]], [None, None, *"abb"]
    )
    assert model.predict([[0]])[0] == "a"


@pytest.mark.parametrize(
    ("options", "extra", "words"),
    [
        ({"n_neighbors": 3, "radius": 1}, {}, "only one"),
        ({"metric": "chebyshev"}, {}, "metric"),
        ({}, {"groups": [1, 2]}, "contributors"),
        ({}, {"sample_weight": [1, 2]}, "sample_weight"),
    ],
)
def test_what_neighbours_cannot_certify_is_refused(options, extra, words):
    with pytest.raises(InputError, match=words):
        NeighborsClassifier(**options).fit([[0], [1]], [0, 1], **extra)
