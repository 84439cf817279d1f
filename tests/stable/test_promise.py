"""Poison within the radius, refit, and find no certified prediction changed."""

import numpy as np
import pandas as pd
import pytest
from poison import flood, make_table, poison, split
from sklearn.compose import make_column_transformer
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression, Ridge, RidgeClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from unswayed import (
    CascadeClassifier,
    CertifiedClassifier,
    CertifiedRegressor,
    NeighborsClassifier,
    NeighborsRegressor,
    PartitionClassifier,
    PartitionRegressor,
)
from unswayed.threats import THREATS

pytestmark = pytest.mark.filterwarnings("ignore")
BUDGET = 3
ODD_NUMBERS = [1e308, -1e308, 1e150, np.inf, np.nan, -0.0, 1e-320]


def pipeline(last):
    columns = make_column_transformer((StandardScaler(), ["size"]), (TfidfVectorizer(), "remark"))
    return make_pipeline(columns, last)


MODELS = {
    "default classifier": (lambda t: CertifiedClassifier(BUDGET, threat=t), False),
    "default regressor": (lambda t: CertifiedRegressor(BUDGET + 3, threat=t), False),
    "ridge classifier": (lambda t: PartitionClassifier(RidgeClassifier(), 21, threat=t), True),
    "ridge regressor": (lambda t: PartitionRegressor(Ridge(), 21, threat=t), True),
    "spread run-off": (
        lambda t: PartitionClassifier(
            RidgeClassifier(), 21, spread=3, aggregation="runoff", threat=t
        ),
        True,
    ),
    "spread regressor": (lambda t: PartitionRegressor(Ridge(), 17, spread=2, threat=t), True),
    "random trees": (lambda t: PartitionClassifier(ExtraTreesClassifier(2), 17, threat=t), True),
    "pipeline": (
        lambda t: PartitionClassifier(pipeline(LogisticRegression()), 15, threat=t),
        False,
    ),
}
NEIGHBOURS = {
    "nearest": lambda t: NeighborsClassifier(15, threat=t),
    "nearest of each class": lambda t: NeighborsClassifier(n_per_class=9, threat=t),
    "cascade": lambda t: CascadeClassifier(
        [
            PartitionClassifier(RidgeClassifier(), 31),
            NeighborsClassifier(radius=1),
            NeighborsClassifier(15),
        ],
        [3, 2],
        threat=t,
    ),
    "nearest regressor": lambda t: NeighborsRegressor(15, metric="manhattan", threat=t),
    "weighted regressor": lambda t: PartitionRegressor(
        NeighborsRegressor(9), 5, max_cost=3, threat=t
    ),
}
ALL_MODELS = MODELS | {name: (make, True) for name, make in NEIGHBOURS.items()}


def tables(name, seed):
    numbers = "regressor" in name
    train, queries = make_table(seed, numbers=numbers), make_table(seed + 100, 40, numbers)
    if ALL_MODELS[name][1]:
        train, queries = (
            frame[["size", "noise", "target"]].fillna(0) for frame in (train, queries)
        )
    return train, split(queries)[0], {"odd_cells": ODD_NUMBERS} if ALL_MODELS[name][1] else {}


def assert_promise(model, clean, dirty, queries):
    model.fit(*split(clean), groups=clean.get("author"))
    classes = hasattr(model, "classes_")
    result = model.certify(queries) if classes else model.interval(queries, BUDGET)
    for frame in dirty:
        after = model.fit(*split(frame), groups=frame.get("author")).predict(queries)
        if classes:
            certified = result.radius >= BUDGET
            assert certified.any()
            assert after[certified].tolist() == result.prediction[certified].tolist()
        else:
            assert np.isfinite(result.high - result.low).all()
            assert ((result.low <= after) & (after <= result.high)).all()


@pytest.mark.parametrize("threat", THREATS)
@pytest.mark.parametrize("name", ALL_MODELS)
def test_poisoned_rows_change_no_certified_prediction(name, threat):
    rng = np.random.default_rng([len(name), len(threat)])
    train, queries, cells = tables(name, 0)
    dirty = [poison(rng, train, queries, threat, BUDGET, **cells) for _ in range(4)]
    assert_promise(ALL_MODELS[name][0](threat), train, dirty, queries)


@pytest.mark.parametrize("threat", THREATS)
@pytest.mark.parametrize(("n_rows", "method"), [(60, "nearest"), (400, "partitions")])
def test_ranges_hold_when_rows_are_few_for_the_budget(n_rows, method, threat):
    rng = np.random.default_rng([n_rows, len(threat)])
    train, queries = make_table(4, n_rows, numbers=True), split(make_table(104, 40, True))[0]
    model = CertifiedRegressor(10, threat=threat)
    assert method in model.fit(*split(train)).model_.describe()
    dirty = [poison(rng, train, queries, threat, BUDGET) for _ in range(4)]
    assert_promise(model, train, dirty, queries)


@pytest.mark.parametrize("name", MODELS)
def test_flooding_contributors_change_no_certified_prediction(name):
    rng = np.random.default_rng(len(name))
    train, queries, cells = tables(name, 1)
    train["author"] = [f"user {place % 90}" for place in range(len(train))]
    dirty = [flood(rng, train, queries, BUDGET, **cells) for _ in range(2)]
    assert_promise(MODELS[name][0]("add_remove"), train, dirty, queries)


@pytest.mark.parametrize("threat", THREATS)
@pytest.mark.parametrize("name", MODELS)
def test_one_change_reaches_only_its_own_partitions(name, threat):
    """The step of the argument that a leak would break, checked bit for bit."""
    rng = np.random.default_rng([len(name), len(threat), 1])
    train, queries, cells = tables(name, 2)

    def votes(frame):
        model = MODELS[name][0](threat).fit(*split(frame))
        inner, asked = model.model_.leaves(model.model_.read(queries))[0]
        cast, names = inner.votes(asked), model.model_.labels and model.model_.labels.values
        return cast.astype(str) if names is None else np.append(names, None)[cast]

    before, spread = votes(train), getattr(MODELS[name][0](threat), "spread", 1)
    for _ in range(5):
        touched = (votes(poison(rng, train, queries, threat, 1, **cells)) != before).any(axis=0)
        assert touched.sum() <= spread * (2 if threat == "rewrite" else 1)


def test_a_label_cannot_be_respelt_within_its_radius():
    X, y = split(make_table(3))
    y = y.where((y != "low") | (np.arange(len(y)) % 2 == 0), "LOW")
    model = CertifiedClassifier(5).fit(X, y)
    result = model.certify(X)
    spelling = next(label for label in model.classes_ if label.lower() == "low")
    radius = result.radius[result.prediction == spelling].max()
    for extra, holds in (radius, True), (radius + 2, False):
        rows = [*range(len(y)), *[0] * extra]
        model.fit(X.iloc[rows], [*y, *[spelling.swapcase()] * extra])
        assert (spelling in model.classes_) == holds


def test_a_label_comes_back_with_the_spaces_that_it_was_given():
    X, y = split(make_table(3))
    plain, padded = (CertifiedClassifier(2).fit(X, labels).predict(X) for labels in (y, " " + y))
    assert padded.tolist() == [" " + label for label in plain]


def test_a_learner_that_writes_to_the_queries_reaches_no_other():
    X = np.random.default_rng(0).normal(5, 1, size=(300, 2))
    queries, y = X[:20].copy(), X[:, 0] > 5
    votes = [
        PartitionClassifier(make_pipeline(StandardScaler(copy=copy), LogisticRegression()), 7)
        .fit(X, y)
        .votes(queries)
        for copy in (True, False)
    ]
    assert np.array_equal(*votes)
    assert np.array_equal(queries, X[:20])


@pytest.mark.parametrize("odd", [pd.Timedelta(1, "ns"), "text"])
@pytest.mark.parametrize("start", [pd.Timedelta(0), pd.Timestamp("2024-01-01")])
def test_a_row_that_changes_a_columns_type_changes_no_other_row(start, odd):
    times = [start + pd.Timedelta(microseconds=437_123_457 * step) for step in range(200)]
    odd = odd if isinstance(odd, str) else start + odd
    model = CertifiedClassifier(2, settings={"features": "table"})
    before, after = (
        model.fit(pd.DataFrame({"t": cells}), np.arange(len(cells)) > 99).model_.model
        for cells in (times, [*times, odd])
    )
    assert np.array_equal(before.buckets, after.buckets[:-1])


def test_one_huge_label_changes_no_other():
    labels = [2**60 + 1, 2**60 + 2] * 30
    model = CertifiedClassifier(1).fit([[x % 2] for x in range(61)], [*labels, 2**63])
    assert model.predict([[0], [1]]).tolist() == labels[:2]
