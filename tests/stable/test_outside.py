"""Models that are trained elsewhere get the certificates that the estimators give."""

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_wine
from sklearn.linear_model import Ridge, RidgeClassifier

from unswayed import InputError, PartitionClassifier, Partitioning, PartitionRegressor

X, y = load_wine(return_X_y=True)
X, y = np.vstack([X, X[:9]]), np.append(y, y[:9])


def train(learner, shards):
    return [learner().fit(X[rows], y[rows]) for rows in shards]


@pytest.mark.parametrize("threat", ["add_remove", "rewrite", "relabel"])
@pytest.mark.parametrize("spread", [1, 3])
def test_votes_scores_and_numbers(spread, threat):
    plan, options = Partitioning(7, spread, threat), {"spread": spread, "threat": threat}
    models = train(RidgeClassifier, plan.assign(X, y))
    votes = np.column_stack([model.predict(X) for model in models])
    expected = PartitionClassifier(RidgeClassifier(), 7, **options).fit(X, y).certify(X)
    assert plan.certify_votes(votes).to_frame().equals(expected.to_frame())

    scores = np.stack([model.decision_function(X) for model in models], axis=1)
    runoff = PartitionClassifier(RidgeClassifier(), 7, aggregation="runoff", **options).fit(X, y)
    assert plan.certify_scores(scores, "runoff").to_frame().equals(runoff.certify(X).to_frame())

    numbers = np.column_stack([model.predict(X) for model in train(Ridge, plan.assign(X, y))])
    regressor = PartitionRegressor(Ridge(), 7, **options).fit(X, y)
    assert np.allclose(plan.interval(numbers, 1).high, regressor.interval(X, 1).high)
    assert np.array_equal(
        plan.certify_range(numbers, high=1).radius, regressor.certify(X, high=1).radius
    )


def test_minus_one_is_a_label_and_nan_abstains():
    result = Partitioning(4).certify_votes([[-1, -1, -1, 1], [np.nan, None, np.nan, 1]])
    assert (result.prediction.tolist(), result.radius.tolist()) == ([-1, 1], [1, 0])


def test_a_transposed_array_is_refused():
    with pytest.raises(InputError, match=r"\(queries, 6\)"):
        Partitioning(3, spread=2).certify_votes(np.zeros((6, 40)))


def test_the_commands(run):
    pd.DataFrame(X).add_prefix("f").assign(kind=y).to_csv("train.csv", index=False)
    assert (
        run("assign train.csv --target kind --partitions 5 --spread 2 --out rows.csv").status == 0
    )
    shards = [part.row.to_numpy() for _, part in pd.read_csv("rows.csv").groupby("model")]
    plan = Partitioning(5, 2)
    assert list(map(list, shards)) == list(map(list, plan.assign(X, y)))

    scores = np.stack(
        [model.decision_function(X) for model in train(RidgeClassifier, shards)], axis=1
    )
    np.save("scores.npy", scores)
    np.savez("votes.npz", votes=scores.argmax(axis=2), other=[1])
    layout = "--partitions 5 --spread 2 --out out.csv"
    run(f"radii scores.npy {layout} --aggregation runoff --labels a,b,c")
    expected = plan.certify_scores(scores, "runoff", list("abc"))
    assert pd.read_csv("out.csv").to_dict() == expected.to_frame().to_dict()
    assert "Stable" in run(f"radii votes.npz {layout}").out
    assert pd.read_csv("out.csv").radius.tolist() == plan.certify_scores(scores).radius.tolist()
    assert run(f"radii votes.npz {layout} --regress --budget 1 --json").json["task"] == "regress"
    assert run("radii votes.npz --partitions 5").refused("(queries, 5)")
