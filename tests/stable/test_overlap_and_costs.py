"""Spread, run-off and weighted submodels, through the estimators."""

import numpy as np
import pytest
from sklearn.datasets import load_digits
from sklearn.linear_model import LogisticRegression, Ridge, RidgeClassifier
from sklearn.pipeline import make_pipeline
from sklearn.tree import DecisionTreeClassifier, ExtraTreeRegressor

from unswayed import (
    InputError,
    KernelRidgeClassifier,
    NeighborsRegressor,
    PartitionClassifier,
    PartitionRegressor,
)

DIGITS, LABELS = load_digits(return_X_y=True)
RNG = np.random.default_rng(0)
X, QUERIES = RNG.uniform(size=(600, 2)), RNG.uniform(size=(25, 2))
Y = X.sum(axis=1) + 0.2 * RNG.normal(size=600)


def digits(learner, **options):
    model = PartitionClassifier(learner, 40, **options).fit(DIGITS[200:] / 16, LABELS[200:])
    return model.certify(DIGITS[:200] / 16)


def test_spread_and_runoff_raise_the_radii():
    plain, spread, both = (
        digits(RidgeClassifier(), **options).radius.mean()
        for options in ({}, {"spread": 8}, {"spread": 8, "aggregation": "runoff"})
    )
    assert plain < spread < both


@pytest.mark.parametrize("learner", [RidgeClassifier(), KernelRidgeClassifier(gamma=0.1)])
def test_runoff_is_the_same_on_both_paths(learner):
    fast, general = (digits(one, aggregation="runoff") for one in (learner, make_pipeline(learner)))
    assert fast.to_frame().equals(general.to_frame())


@pytest.mark.parametrize("learner", [DecisionTreeClassifier(), LogisticRegression()])
def test_runoff_takes_probabilities_or_margins(learner):
    assert (digits(learner, aggregation="runoff").prediction == LABELS[:200]).mean() > 0.8


def test_one_row_reaches_as_many_models_as_the_spread():
    model = PartitionRegressor(Ridge(), 10, spread=4)
    before = model.fit(X, Y).votes(QUERIES)
    assert (before != model.fit(X[1:], Y[1:]).votes(QUERIES)).any(axis=0).sum() == 4


@pytest.mark.parametrize("spread", [1, 3])
@pytest.mark.parametrize(
    ("learner", "threat"),
    [
        (NeighborsRegressor(9), "add_remove"),
        (NeighborsRegressor(9), "rewrite"),
        (Ridge(), "remove"),
    ],
)
def test_costs_narrow_the_ranges_and_agree_with_radii(learner, threat, spread):
    plain, weighted = (
        PartitionRegressor(learner, 9, spread=spread, max_cost=cost, threat=threat).fit(X, Y)
        for cost in (1, 2)
    )
    wide, narrow = plain.interval(QUERIES, 2), weighted.interval(QUERIES, 2)
    assert np.array_equal(wide.prediction, narrow.prediction)
    assert ((wide.low <= narrow.low) & (narrow.high <= wide.high)).all()
    assert (narrow.high - narrow.low).sum() < (wide.high - wide.low).sum()
    assert (weighted.certify(QUERIES, narrow.low, narrow.high).radius >= 2).all()
    assert (weighted.certify(QUERIES, high=np.nextafter(narrow.high, -9)).radius < 2).all()


@pytest.mark.parametrize("spread", [1, 2])
@pytest.mark.parametrize("learner", [Ridge(), ExtraTreeRegressor()])
def test_leaving_one_out_covers_every_real_removal_exactly(learner, spread):
    model = PartitionRegressor(learner, 3, spread=spread, max_cost=2, threat="remove")
    result = model.fit(X[:24], Y[:24]).interval(QUERIES, 1)
    model.set_params(max_cost=1)
    refits = [
        model.fit(np.delete(X[:24], row, 0), np.delete(Y[:24], row)).predict(QUERIES)
        for row in range(24)
    ]
    assert ((result.low <= refits) & (refits <= result.high)).all()
    if spread == 1:
        assert np.array_equal(result.high, np.max([*refits, result.prediction], axis=0))


def test_nested_partitions_use_another_hash():
    model = PartitionRegressor(PartitionRegressor(Ridge(), 5), 5, max_cost=3).fit(X, Y)
    assert [
        inner.predictor.model.n_abstaining for inner in model.model_.model.voters.models.values()
    ] == [0] * 5
    assert np.isfinite(model.interval(QUERIES, 8).high).all()


@pytest.mark.parametrize("threat", ["add_remove", "rewrite", "relabel"])
def test_leaving_one_out_is_refused_where_it_proves_nothing(threat):
    with pytest.raises(InputError, match="certify themselves"):
        PartitionRegressor(Ridge(), max_cost=2, threat=threat).fit(X, Y)
