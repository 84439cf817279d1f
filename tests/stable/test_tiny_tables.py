"""Every attack on tiny tables, through `fit`: radii are sound, and one more is not."""

import numpy as np
import pytest
from exhaustive import true_radius
from sklearn.base import BaseEstimator

from unswayed import PartitionClassifier, PartitionRegressor
from unswayed.recipes.training import Source, Training
from unswayed.threats import Threat

N_PARTITIONS = 4


class Loudest(BaseEstimator):
    """Always answers the target of its largest row, so any one row can take it over."""

    def fit(self, X, y):
        self.answer_ = y[np.argmax(X[:, 0])]
        return self

    def predict(self, X):
        return np.full(len(X), self.answer_)


def one_value_for_each_partition(start, threat):
    values = np.arange(start, start + 60.0)
    training = Training(Source(values[:, None]), np.zeros(60, np.int32), Threat(threat))
    rows, buckets = training.deal(N_PARTITIONS, seed=0)
    return [values[rows[buckets == bucket][0]] for bucket in range(N_PARTITIONS)]


def moves(threat, targets):
    loud = [(x, y) for x in one_value_for_each_partition(1000, threat) for y in targets]

    def neighbours(table):
        shorter = [table[:place] + table[place + 1 :] for place in range(len(table))]
        options = {
            "remove": shorter,
            "add_remove": shorter + [(*table, row) for row in loud],
            "rewrite": shorter + [(*rest, row) for rest in [table, *shorter] for row in loud],
            "relabel": [
                (*r, (x, y)) for r, (x, _) in zip(shorter, table, strict=True) for y in targets
            ],
        }
        return [tuple(sorted(option)) for option in options[threat] if option]

    return neighbours


def fit(model, table):
    return model.fit(np.array([[x] for x, _ in table]), [y for _, y in table])


def table_of(votes, threat, underneath):
    """One deciding row a partition, over a quieter row that takes over if it is removed."""
    table = list(zip(one_value_for_each_partition(100, threat), votes, strict=False))
    quiet = one_value_for_each_partition(1, threat)[: len(votes)]
    return tuple(sorted(table + [(x, underneath) for x in quiet]))


@pytest.mark.parametrize("threat", ["add_remove", "rewrite", "relabel", "remove"])
@pytest.mark.parametrize("votes", ["bbbb", "cccc", "bbbc", "cccb", "bbb", "bb", "bbcc"])
def test_classifier_radius_equals_exhaustive_search(votes, threat):
    model = PartitionClassifier(Loudest(), N_PARTITIONS, threat=threat)
    table = table_of(votes, threat, underneath="c" if votes[0] == "b" else "b")
    result = fit(model, table).certify(np.zeros((1, 1)))

    def unchanged(state):
        return fit(model, state).predict(np.zeros((1, 1)))[0] == result.prediction[0]

    truth = true_radius(table, moves(threat, "abc"), unchanged, result.radius[0] + 1)
    # A rewrite cannot remove a row and leave an unseen label in its place, which the bound allows.
    assert result.radius[0] == truth or (threat == "rewrite" and result.radius[0] < truth)


def test_one_rewrite_reaches_two_partitions():
    model = PartitionClassifier(Loudest(), N_PARTITIONS, threat="rewrite")
    table = table_of("cccc", "rewrite", underneath="b")
    assert fit(model, table).certify(np.zeros((1, 1))).radius[0] == 0
    outcomes = {fit(model, t).predict(np.zeros((1, 1)))[0] for t in moves("rewrite", "b")(table)}
    assert outcomes == {"b", "c"}


@pytest.mark.parametrize("threat", ["add_remove", "rewrite", "relabel", "remove"])
@pytest.mark.parametrize("high", [1, 2, 3, 4])
def test_regressor_radius_equals_exhaustive_search(high, threat):
    model = PartitionRegressor(Loudest(), N_PARTITIONS, threat=threat)
    table, query = table_of([1, 2, 3, 4], threat, underneath=9), np.zeros((1, 1))
    (radius,) = fit(model, table).certify(query, high=high).radius
    assert (model.interval(query, max(radius, 0)).high[0] <= high) == (radius >= 0)
    assert model.interval(query, radius + 1).high[0] > high

    def unchanged(state):
        return fit(model, state).predict(query)[0] <= high

    assert radius == true_radius(table, moves(threat, [9]), unchanged, 3)
