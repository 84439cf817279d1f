"""Poison and a trigger together."""

from itertools import product

import numpy as np
import pytest
from exhaustive import one_voter_changes, plurality_winner, true_radius
from sklearn.datasets import make_blobs
from sklearn.linear_model import LogisticRegression, PoissonRegressor, Ridge, RidgeClassifier
from sklearn.neighbors import NearestCentroid
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, RobustScaler, StandardScaler

from unswayed import (
    InputError,
    KernelRidgeClassifier,
    PartitionClassifier,
    PartitionRegressor,
    Trigger,
)
from unswayed.bounds.ensemble import Ensemble
from unswayed.threats import NORMS, Threat

X, y = make_blobs(400, centers=[[0, 0], [4, 0], [0, 4]], random_state=0)
X = X * [1, 0.3] + 5
QUERIES = X[:60] + 0.1


def sphere(norm, size):
    angles = np.linspace(0, 2 * np.pi, 48, endpoint=False)
    steps = np.column_stack([np.cos(angles), np.sin(angles)])
    order = {"l1": 1, "l2": 2, "linf": np.inf}[norm]
    return size * steps / np.linalg.norm(steps, order, axis=1, keepdims=True)


@pytest.mark.parametrize("norm", NORMS)
@pytest.mark.parametrize(
    "learner",
    [
        RidgeClassifier(),
        NearestCentroid(),
        make_pipeline(StandardScaler(), LogisticRegression()),
        make_pipeline(RobustScaler(), MinMaxScaler(), RidgeClassifier()),
    ],
)
def test_every_triggered_query_keeps_the_label_and_the_radius(learner, norm):
    model = PartitionClassifier(learner, 21).fit(X, y)
    moved = [model.certify(QUERIES + step) for step in sphere(norm, 0.3)]
    joint = model.set_params(trigger=Trigger(0.3, norm)).certify(QUERIES)
    radii = [np.where(one.prediction == joint.prediction, one.radius, -1) for one in moved]
    worst = np.min(radii, axis=0)
    assert (joint.radius <= worst).all()
    assert (joint.radius == worst).mean() > 0.7
    assert joint.radius.min() == -1 < 5 < joint.radius.max()
    assert joint.trigger == Trigger(0.3, norm)


@pytest.mark.parametrize("spread", [1, 3])
@pytest.mark.parametrize("norm", NORMS)
def test_a_range_covers_every_triggered_query(norm, spread):
    model = PartitionRegressor(make_pipeline(StandardScaler(), Ridge()), 9, spread=spread).fit(X, y)
    moved = [model.interval(QUERIES + step, 2) for step in sphere(norm, 0.2)]
    joint = model.set_params(trigger=Trigger(0.2, norm)).interval(QUERIES, 2)
    low, high = np.min([one.low for one in moved], 0), np.max([one.high for one in moved], 0)
    assert ((joint.low <= low) & (high <= joint.high)).all()
    assert np.allclose(joint.high, high, atol=0.03)


@pytest.mark.parametrize("open_labels", [False, True])
def test_the_bound_equals_exhaustive_search_over_reachable_votes(open_labels):
    rng = np.random.default_rng(0)
    attack = one_voter_changes([None, 0, 1, 2, *[-5] * open_labels])
    for _ in range(500):
        count = int(rng.integers(1, 8))
        reachable = rng.random((count, 3)) < rng.permutation([0.95, 0.15, 0.05])
        options = [np.flatnonzero(row).tolist() or [None] for row in reachable]
        if (winner := plurality_winner([one[0] for one in options])) is not None:
            ensemble = Ensemble(count, 1, Threat())
            (radius,) = ensemble.plurality_in_a_ball(
                np.array([winner]), reachable[None], open_labels
            )
            tallies = {tuple(sorted(votes, key=str)) for votes in product(*options)}
            truth = (
                true_radius(v, attack, lambda s, w=winner: plurality_winner(s) == w, 9)
                for v in tallies
            )
            assert radius == min(truth)


@pytest.mark.parametrize(
    "model",
    [
        PartitionClassifier(KernelRidgeClassifier()),
        PartitionClassifier(make_pipeline(MinMaxScaler(clip=True), RidgeClassifier())),
        PartitionClassifier(RidgeClassifier(), aggregation="runoff"),
        PartitionRegressor(PoissonRegressor()),
    ],
)
def test_what_is_not_linear_is_refused(model):
    with pytest.raises(InputError, match="trigger"):
        model.set_params(trigger=Trigger(0.1)).fit(X, y).predict(QUERIES)


def test_a_partition_with_one_label_does_not_stop_the_job():
    model = PartitionClassifier(RidgeClassifier(fit_intercept=False), 150, trigger=Trigger(0.01))
    assert model.fit(X - X.mean(axis=0), y).certify(QUERIES - X.mean(axis=0)).radius.max() >= 0
