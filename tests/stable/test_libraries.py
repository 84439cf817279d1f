"""What other libraries do that a certificate must not rest on."""

import random
import time
import tomllib
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import joblib
import numpy as np
import pandas as pd
import polars as pl
import pytest
import sklearn
from sklearn.base import BaseEstimator
from sklearn.compose import make_column_transformer
from sklearn.datasets import load_digits
from sklearn.decomposition import PCA
from sklearn.feature_extraction.text import HashingVectorizer, TfidfVectorizer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import NearestCentroid
from sklearn.pipeline import make_pipeline, make_union
from sklearn.preprocessing import FunctionTransformer, Normalizer, OneHotEncoder, StandardScaler
from sklearn.svm import SVC
from threadpoolctl import threadpool_info, threadpool_limits

from unswayed import (
    CertifiedClassifier,
    CertifiedRegressor,
    InputError,
    NeighborsClassifier,
    NeighborsRegressor,
    PartitionClassifier,
    Partitioning,
    PartitionRegressor,
    audit,
    certify,
    tune,
    write_report,
)
from unswayed.compute import one_blas_thread
from unswayed.learners.shards import Shards

pytestmark = pytest.mark.filterwarnings("ignore")
DIGITS, LABELS = load_digits(return_X_y=True)
X, y, QUERIES = DIGITS[:600] / 16, LABELS[:600], DIGITS[600:700] / 16


def outcome(model, rows=X, labels=y, queries=QUERIES, **more):
    return model.fit(rows, labels, **more).certify(queries).to_frame()


@pytest.mark.parametrize(
    "step",
    [
        Normalizer(),
        FunctionTransformer(np.log1p),
        make_union(Normalizer(), "passthrough"),
        make_column_transformer((make_pipeline(Normalizer()), [9, 10]), remainder="passthrough"),
    ],
)
def test_a_pipeline_of_steps_that_learn_nothing_is_certified(step):
    pipeline = make_pipeline(step, NeighborsClassifier(21)).fit(X, y)
    expected = outcome(NeighborsClassifier(21), step.transform(X), y, step.transform(QUERIES))
    assert certify(pipeline, QUERIES).to_frame().equals(expected)
    numbers = make_pipeline(step, NeighborsRegressor(21)).fit(X, y)
    ranges = certify(numbers, QUERIES, budget=2)
    assert (certify(numbers, QUERIES, ranges.low, ranges.high).radius >= 2).all()


@pytest.mark.parametrize(
    "step",
    [
        StandardScaler(),
        PCA(3),
        SimpleImputer(strategy="constant", keep_empty_features=True),
        OneHotEncoder(handle_unknown="ignore"),
        FunctionTransformer(lambda rows: rows - rows.mean(axis=0)),
        make_union(Normalizer(), make_pipeline(StandardScaler())),
        make_column_transformer((Normalizer(), [9]), remainder=StandardScaler()),
    ],
)
def test_a_step_that_learns_is_refused_with_the_remedy(step):
    with pytest.raises(InputError, match="inside the partitions"):
        certify(make_pipeline(step, NeighborsClassifier()).fit(X, y), QUERIES)


def test_text_may_be_hashed_but_not_counted_and_a_search_learns_too():
    texts, labels = ["good day", "bad night"] * 9, [1, 0] * 9
    assert (
        certify(
            make_pipeline(HashingVectorizer(), NeighborsClassifier()).fit(texts, labels), texts
        ).radius.min()
        == 2
    )
    for model in (
        make_pipeline(TfidfVectorizer(), NeighborsClassifier()),
        GridSearchCV(CertifiedClassifier(), {}),
    ):
        with pytest.raises(InputError):
            certify(model.fit(texts, labels), texts)


@pytest.mark.parametrize("n_classes", [3, 10])
def test_a_run_off_takes_no_scores_for_pairs_of_classes(n_classes):
    ovo, ovr = (
        outcome(
            PartitionClassifier(SVC(decision_function_shape=shape), 5, aggregation="runoff"),
            labels=y % n_classes,
        )
        for shape in ("ovo", "ovr")
    )
    assert ovo.equals(ovr)


def test_a_run_off_of_centroids_is_the_same_on_both_paths():
    fast, general = (
        outcome(PartitionClassifier(learner, 9, aggregation="runoff"))
        for learner in (NearestCentroid(), make_pipeline(NearestCentroid()))
    )
    assert fast.equals(general)


def test_round_one_is_the_learners_own_prediction():
    class Backwards(RidgeClassifier):
        def decision_function(self, X):
            return -super().decision_function(X)

        def predict(self, X):
            return self.classes_[self.decision_function(X).argmin(axis=1)]

    found = outcome(PartitionClassifier(Backwards(), 5, aggregation="runoff"))
    assert (found.prediction == LABELS[600:700]).mean() > 0.7


class Drawing(BaseEstimator):
    def fit(self, X, y):
        time.sleep(0.002)
        self.answer_ = np.random.random() + random.random()  # noqa: NPY002
        return self

    def predict(self, X):
        return np.full(len(X), self.answer_)


def test_threads_do_not_share_a_seed():
    alone = PartitionRegressor(Drawing(), 40).fit(X, y).votes(X[:1])
    with joblib.parallel_config(backend="threading"):
        assert (PartitionRegressor(Drawing(), 40, n_jobs=4).fit(X, y).votes(X[:1]) == alone).all()


def test_a_second_thread_can_limit_blas():
    def threads():
        return {one["num_threads"] for one in threadpool_info() if one["user_api"] == "blas"}

    def limited():
        with one_blas_thread():
            return threads()

    with threadpool_limits(2, user_api="blas"), ThreadPoolExecutor(1) as pool:
        before = threads()
        assert (pool.submit(limited).result(), threads()) == ({1}, before)


def test_weights_reach_a_pipeline_under_metadata_routing():
    model, weights = (
        PartitionClassifier(make_pipeline(StandardScaler(), LogisticRegression()), 3),
        1.0 + y,
    )
    expected = outcome(model, sample_weight=weights)
    with sklearn.config_context(enable_metadata_routing=True):
        assert outcome(model, sample_weight=weights).equals(expected)


def test_polars_objects_are_values_not_addresses():
    cells = np.linspace(0, 1, 200).tolist()
    plain, boxed = (pl.DataFrame([pl.Series("x", cells, kind)]) for kind in (pl.Float64, pl.Object))
    labels = pl.Series(["a"] * 100 + ["b"] * 100, dtype=pl.Object)
    model = CertifiedClassifier(2)
    assert outcome(model, boxed, labels, boxed).equals(
        outcome(model, plain, labels.to_list(), plain)
    )


@pytest.mark.parametrize(
    "model", [CertifiedClassifier(1), NeighborsClassifier(), PartitionClassifier(RidgeClassifier())]
)
def test_a_masked_cell_is_missing(model):
    hidden, unlabelled = np.random.default_rng(0).random(X.shape) < 1e-4, np.arange(600) % 7 == 0
    rows, labels = (
        np.ma.array(X + 999 * hidden, mask=hidden),
        np.ma.array(y + 50 * unlabelled, mask=unlabelled),
    )
    expected = outcome(model, np.where(hidden, np.nan, X), np.where(unlabelled, None, y))
    assert outcome(model, rows, labels).equals(expected)
    assert len(model.classes_) == 10


def test_a_masked_vote_abstains():
    votes = np.ma.array([[1, 1, 1, 2]], mask=[[1, 1, 1, 0]])
    assert (
        Partitioning(4).certify_votes(votes).prediction
        == Partitioning(4).interval(votes, 0).prediction
        == 2
    )


def test_nanoseconds_are_dates_in_an_audit():
    frame = pd.DataFrame({"d": pd.to_datetime(np.linspace(1.5e18, 1.6e18, 200)).astype("M8[ns]")})
    labels = np.arange(200) > 99
    assert audit(frame, labels, frame, labels).best.X.d.dt.year.between(2017, 2020).all()


def test_none_in_a_schema_is_left_out_of_the_settings():
    tuning = tune(X[:300, 20:24], y[:300] > 4, 1, schema={"date_order": None, "decimal": ","})
    assert tomllib.loads(tuning.to_toml())["schema"] == {"decimal": ","}


def test_a_report_needs_an_audit(tmp_path):
    with pytest.raises(InputError, match="audit"):
        write_report(tmp_path / "r.html", NeighborsClassifier().fit(X, y).certify(QUERIES))


@pytest.mark.parametrize("kind", [CertifiedClassifier, CertifiedRegressor])
def test_empty_partitions_cost_no_memory(kind):
    model = kind(40_000, settings={"features": "table"}).fit(X[:300, 20:24], y[:300] % 2)
    tracemalloc.start()
    model.predict(np.tile(QUERIES[:, 20:24], (10, 1)))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 10**8


@pytest.mark.parametrize("aggregation", ["plurality", "runoff"])
def test_leaving_out_empty_partitions_changes_no_answer(aggregation, monkeypatch):
    model, groups = (
        PartitionClassifier(NearestCentroid(), 300, aggregation=aggregation),
        np.arange(600) % 20,
    )
    found, votes = outcome(model, groups=groups), model.votes(QUERIES)
    assert (votes.shape, model.n_abstaining_) == ((100, 300), 300 - len(set(model.partitions_)))
    monkeypatch.setattr(Shards, "without_spare", lambda shards: shards)
    assert outcome(model, groups=groups).equals(found)
    assert (model.votes(QUERIES) == votes).all()


@pytest.mark.parametrize("threat", ["add_remove", "remove", "relabel"])
def test_in_a_full_partition_one_change_is_a_row_in_and_a_row_out(threat):
    rng = np.random.default_rng(0)
    rows, queries = rng.uniform(size=(40, 1)), rng.uniform(size=(60, 1))
    targets = rng.normal(size=40)
    model = PartitionRegressor(NeighborsRegressor(5), 1, max_cost=4, max_rows=12, threat=threat)
    result = model.fit(rows, targets).interval(queries, 1)
    tables = [(rows, np.where(np.arange(40) == row, np.nan, targets)) for row in range(40)]
    if threat == "add_remove":
        tables += [(np.vstack([rows, q]), np.append(targets, t)) for q in queries for t in (-9, 9)]
    after = np.array([model.fit(*table).predict(queries) for table in tables])
    assert ((result.low <= after) & (after <= result.high)).all()
