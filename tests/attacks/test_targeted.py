"""Attacks are real, keep to their threat, and show how tight the certificates are."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from poison import make_table, split
from scipy import sparse
from sklearn.base import clone
from sklearn.datasets import load_digits
from sklearn.dummy import DummyClassifier
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import Ridge, RidgeClassifier
from sklearn.pipeline import make_pipeline

from unswayed import (
    CertifiedClassifier,
    CertifiedRegressor,
    NeighborsClassifier,
    NeighborsRegressor,
    PartitionClassifier,
    PartitionRegressor,
    attack,
)
from unswayed.threats import THREATS

DIGITS, LABELS = load_digits(return_X_y=True)
X, y, QUERIES = DIGITS[:600] / 16, LABELS[:600], DIGITS[1000:1008] / 16
AMOUNTS = X[:, 20] + X[:, 36] + np.random.default_rng(0).normal(size=600) / 10


def assert_real(found, model, query):
    assert found.radius < found.changes
    after = clone(model).fit(*found.poisoned).predict(query)[0]
    assert after == found.poisoned_prediction != found.prediction
    added = 0 if found.added is None else len(found.added.y)
    counts = added, len(found.removed), len(found.relabelled)
    if found.unit == "contributors":
        assert counts[1:] == (0, 0)
        assert len(set(found.added.groups)) == found.changes
    elif found.threat == "rewrite":
        assert max(counts[:2]) + counts[2] == found.changes
    else:
        allowed = {"add_remove": counts[0] + counts[1], "remove": counts[1], "relabel": counts[2]}
        assert allowed[found.threat] == sum(counts) == found.changes


@pytest.mark.parametrize("threat", THREATS)
@pytest.mark.parametrize(
    "rule", [{"n_neighbors": 40}, {"n_per_class": 15}, {"radius": 2.2}], ids=str
)
def test_neighbours_break_at_exactly_one_past_the_radius(rule, threat):
    model = NeighborsClassifier(**rule, threat=threat)
    for query in QUERIES[:, None]:
        if not clone(model).fit(X, y).certify(query).abstained[0]:
            found = attack(model, X, y, query)
            if found.found or not (threat == "remove" and "radius" in rule):
                assert_real(found, model, query)
                assert found.changes == found.radius + 1


@pytest.mark.parametrize("threat", THREATS)
@pytest.mark.parametrize("rule", [{"n_neighbors": 30}, {"radius": 2.8}], ids=str)
def test_neighbour_regressors_break_at_exactly_one_past_the_radius(rule, threat):
    model = NeighborsRegressor(**rule, threat=threat)
    for query in QUERIES[:4, None]:
        (centre,) = clone(model).fit(X, AMOUNTS).predict(query)
        found = attack(model, X, AMOUNTS, query, low=centre - 0.1, high=centre + 0.1)
        assert_real(found, model, query)
        assert found.changes == found.radius + 1
        assert abs(found.poisoned_prediction - centre) > 0.1


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array, pd.DataFrame, pl.DataFrame])
def test_ridge_partitions_break_at_exactly_one_past_the_radius(form):
    model = PartitionClassifier(RidgeClassifier(0.01), 25)
    for query in QUERIES[:3, None]:
        found = attack(model, form(X), y, form(query))
        assert_real(found, model, form(query))
        assert found.changes == found.radius + 1


@pytest.mark.parametrize(
    "options",
    [*({"threat": threat} for threat in THREATS[1:]), {"spread": 3}, {"aggregation": "runoff"}],
    ids=str,
)
def test_other_partitions_break(options):
    model = PartitionClassifier(RidgeClassifier(0.01), 25, **options)
    assert_real(attack(model, X, y, QUERIES[:1], max_changes=200), model, QUERIES[:1])


def test_one_newcomer_takes_one_partition():
    model = PartitionClassifier(RidgeClassifier(), 25)
    found = attack(model, X, y, QUERIES[:1], groups=np.arange(600) % 200)
    assert_real(found, model, QUERIES[:1])
    assert found.changes == found.radius + 1


def test_a_median_breaks_at_exactly_one_past_the_radius():
    model = PartitionRegressor(Ridge(), 25)
    found = attack(
        model,
        X,
        AMOUNTS,
        QUERIES[:1],
        high=clone(model).fit(X, AMOUNTS).interval(QUERIES[:1], 4).high[0],
    )
    assert (found.radius, found.changes) == (4, 5)


@pytest.mark.parametrize("container", [list, pd.Series])
def test_text_pipelines_break(container):
    table = make_table(0)
    texts, query = container(table.remark.tolist()), container(["a lowish item number 3"])
    model = PartitionClassifier(make_pipeline(TfidfVectorizer(), RidgeClassifier(0.01)), 15)
    assert_real(attack(model, texts, table.target, query), model, query)


def test_the_default_models_break_and_the_users_data_is_untouched():
    for model, numbers in (CertifiedClassifier(2), False), (CertifiedRegressor(6), True):
        frame, target = split(make_table(0, numbers=numbers))
        query = split(make_table(1))[0][:1].iloc[:, ::-1]
        limits = (
            {"high": 1.2 * clone(model).fit(frame, target).predict(query)[0]} if numbers else {}
        )
        assert_real(attack(model, frame, target, query, **limits), model, query)
        assert frame.equals(split(make_table(0, numbers=numbers))[0])
        assert not hasattr(model, "model_")


def test_finding_nothing_is_said_plainly():
    found = attack(PartitionClassifier(DummyClassifier(), 5), X, y > 0, QUERIES[:1], max_changes=9)
    assert not found.found
    assert "no attack of up to 9" in str(found)


@pytest.mark.parametrize("threat", THREATS)
def test_the_commands_changes_flip_the_commands_prediction(run, threat):
    table = make_table(0)
    table.to_csv("train.csv", index=False)
    make_table(1, 5).to_csv("query.csv", index=False)
    job = f"train.csv query.csv --target target --budget 1 --threat {threat}"
    found = run(f"attack {job} --row 2 --max-changes 99 --out poison.jsonl --json").json
    rows = dict(enumerate(table.to_dict("records")))
    for place, change in enumerate(map(json.loads, Path("poison.jsonl").read_text().splitlines())):
        if change["_change"] == "remove":
            del rows[change["_row"]]
        elif change["_change"] == "relabel":
            rows[change["_row"]]["target"] = change["target"]
        else:
            rows[-1 - place] = change
    outputs = []
    for frame in table, pd.DataFrame(rows.values(), columns=table.columns):
        frame.to_csv("train.csv", index=False)
        run(f"classify {job} --out out.csv")
        outputs.append(pd.read_csv("out.csv").iloc[2])
    assert (outputs[0].prediction, outputs[0].radius) == (found["prediction"], found["radius"])
    assert outputs[1].prediction == found["poisoned_prediction"] != found["prediction"]


def test_the_command_attacks_numbers_and_arrays(run):
    np.savez("train.npz", x=X, y=AMOUNTS)
    np.savez("query.npz", x=QUERIES)
    Path("knn.toml").write_text('method = "neighbors"\nn_neighbors = 21')
    job = "attack train.npz query.npz --settings knn.toml --tolerance 0.2"
    assert "broken at" in run(f"{job} --out poison.npz").out
    with np.load("poison.npz") as poison:
        assert len(poison["x"]) + len(poison["removed"]) == run(f"{job} --json").json["radius"] + 1
    assert run(f"{job} --row 8").refused("no readable row 8")
