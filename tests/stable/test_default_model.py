"""The default models are useful on the kinds of table that people have."""

import numpy as np
import pandas as pd
import pytest
from families import table
from poison import make_table, split
from sklearn.datasets import load_wine
from sklearn.metrics import balanced_accuracy_score

from unswayed import CertifiedClassifier, CertifiedRegressor, InputError
from unswayed.learners.tabular import learner


def test_a_hundred_rows_and_no_budget():
    X, y = load_wine(return_X_y=True)
    order = np.random.default_rng(0).permutation(len(y))
    model = CertifiedClassifier().fit(X[order[:100]], y[order[:100]])
    result = model.certify(X[order[100:]])
    assert (result.prediction == y[order[100:]]).mean() > 0.9
    assert (result.radius >= 1).mean() > 0.7


def test_a_rare_class_in_text_is_found_and_certified():
    rng = np.random.default_rng(0)
    words = ["".join(rng.choice(list("abcdefghij"), 5)) for _ in range(300)]
    spam = rng.random(3000) < 0.08
    texts = [" ".join([*rng.choice(words, 6), *["win a cash prize"] * int(one)]) for one in spam]
    result = CertifiedClassifier(15).fit(texts[:2400], spam[:2400]).certify(texts[2400:])
    assert balanced_accuracy_score(spam[2400:], result.prediction) > 0.95
    assert (result.radius[spam[2400:]] >= 15).mean() > 0.8


def test_skewed_prices_get_narrow_ranges():
    X, y = split(make_table(0, 2000, numbers=True))
    result = CertifiedRegressor(20).fit(X[200:], y[200:]).interval(X[:200])
    assert np.median(np.abs(result.prediction / y[:200] - 1)) < 0.1
    assert np.median(result.high / result.low) < 1.1


def test_five_rows_a_partition_follow_a_power_law():
    X = np.random.default_rng(0).lognormal(sigma=0.5, size=(1200, 6))
    y = 1000 * X[:, 0] ** 1.7
    prediction = CertifiedRegressor(20).fit(X[200:], y[200:]).predict(X[:200])
    assert np.median(np.abs(np.log(prediction / y[:200]))) < 0.03


def test_idle_categories_do_not_crowd_out_a_number_among_neighbours():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.choice(list("abcde"), (900, 3)), columns=["p", "q", "r"])
    y = frame["size"] = 10 * rng.lognormal(size=900)
    model = CertifiedRegressor(20).fit(frame[300:], y[300:])
    assert "nearest" in model.model_.describe()
    assert np.median(np.abs(np.log(model.predict(frame[:300]) / y[:300]))) < 0.2


@pytest.mark.parametrize("shift", [-5, 0.0, 1e9])
def test_a_straight_line_is_followed_wherever_it_lies(shift):
    X = np.random.default_rng(0).uniform(size=(600, 3))
    y = X @ [3, 2, 0] + shift
    assert CertifiedRegressor(2).fit(X[100:], y[100:]).score(X[:100], y[:100]) > 0.97


def test_large_partitions_learn_curves_and_dates():
    rng = np.random.default_rng(0)
    days, u = rng.integers(0, 700, 2600), rng.normal(size=2600)
    frame = pd.DataFrame({"day": pd.Timestamp("2022-01-01") + pd.to_timedelta(days, "D"), "u": u})
    y = np.sin(2 * u) + days / 300
    assert CertifiedRegressor(0).fit(frame[200:], y[200:]).score(frame[:200], y[:200]) > 0.98


def test_other_queries_change_no_prediction():
    X, y = split(make_table(0, numbers=True))
    model = CertifiedRegressor(4).fit(X, y)
    assert model.predict(X)[:20].tolist() == [
        model.predict(X[row : row + 1])[0] for row in range(20)
    ]


@pytest.mark.parametrize("numbers", [False, True])
def test_processes_and_single_queries_change_no_bit_of_a_score(numbers, monkeypatch):
    X, labels, values = table(500)
    model = (CertifiedRegressor if numbers else CertifiedClassifier)(
        settings={"method": "partitions", "n_partitions": 9}, n_jobs=1
    )
    scorer = model.fit(X, values if numbers else labels).model_.model.voters.scorer
    monkeypatch.setattr(learner, "_LEAST_FITS_FOR_PROCESSES", 1)
    other = (
        model.set_params(n_jobs=2).fit(X, values if numbers else labels).model_.model.voters.scorer
    )
    queries = scorer.prepare(X[:9])
    singly = [other.rough(queries[[row]]).scores[0] for row in range(9)]
    assert (scorer.rough(queries).scores == singly).all()


def test_when_nothing_votes_the_answer_is_marked_and_has_no_radius():
    result = CertifiedClassifier(1).fit([[1], [2], [3]], ["only"] * 3).certify([[2]])
    assert (result.prediction[0], result.radius[0], result.abstained[0]) == ("only", 0, True)


@pytest.mark.parametrize("budget", [0.01, -1, "5", True, 10**9])
def test_a_budget_must_be_a_sensible_count(budget):
    with pytest.raises(InputError, match="budget"):
        CertifiedClassifier(budget).fit([[1], [2]], [0, 1])
