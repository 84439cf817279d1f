"""The estimators behave as scikit-learn users expect."""

import pickle
from dataclasses import FrozenInstanceError

import numpy as np
import pandas as pd
import polars as pl
import pytest
from lightgbm import LGBMClassifier, LGBMRegressor
from poison import make_table, split
from sklearn.datasets import make_blobs
from sklearn.feature_extraction import DictVectorizer
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression, Ridge, RidgeClassifier, SGDClassifier
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeRegressor
from sklearn.utils.estimator_checks import parametrize_with_checks
from xgboost import XGBClassifier

from unswayed import (
    CascadeClassifier,
    CertifiedClassifier,
    CertifiedRegressor,
    InputError,
    NeighborsClassifier,
    NeighborsRegressor,
    PartitionClassifier,
    PartitionRegressor,
)
from unswayed.learners.shards import MAX_CLASSES
from unswayed.models.base import Question

X, y = make_blobs(300, centers=[[0, 0], [5, 0], [0, 5]], random_state=0)
NAMES = np.array(["c", "a", "b"])[y]


@parametrize_with_checks(
    [
        PartitionClassifier(RidgeClassifier(), 3),
        PartitionClassifier(LogisticRegression(), 3),
        PartitionRegressor(Ridge(), 3),
        PartitionRegressor(DecisionTreeRegressor(), 3),
        NeighborsClassifier(),
        NeighborsRegressor(),
        CascadeClassifier([NeighborsClassifier(9), NeighborsClassifier(3)], [2]),
        CertifiedClassifier(),
        CertifiedRegressor(),
    ]
)
def test_estimator_checks(estimator, check):
    check(estimator)


def test_grid_search_and_pickle():
    grid = {"n_partitions": [3, 9], "estimator__alpha": [0.1, 10]}
    search = GridSearchCV(PartitionClassifier(RidgeClassifier()), grid, scoring="roc_auc_ovr")
    model = search.fit(X, NAMES).best_estimator_
    assert search.best_score_ > 0.95
    assert (
        pickle.loads(pickle.dumps(model)).certify(X).to_frame().equals(model.certify(X).to_frame())
    )


@pytest.mark.parametrize(
    "learner", [XGBClassifier(n_estimators=5), LGBMClassifier(min_child_samples=2, verbose=-1)]
)
def test_boosted_trees_take_text_labels_and_categorical_frames(learner):
    frame = pd.DataFrame(X, columns=["u", "v"]).assign(kind=pd.Categorical(NAMES))
    model = PartitionClassifier(learner.set_params(enable_categorical=True), 5).fit(frame, NAMES)
    assert model.n_abstaining_ == 0
    assert model.score(frame, NAMES) > 0.95


def test_lightgbm_regresses():
    model = PartitionRegressor(LGBMRegressor(min_child_samples=2, verbose=-1), 5).fit(X, X[:, 0])
    assert model.score(X, X[:, 0]) > 0.9


@pytest.mark.parametrize("container", [list, np.array, pd.Series, pl.Series])
def test_raw_text_reaches_the_pipeline(container):
    table = make_table(0)
    texts = container(table["remark"].tolist())
    model = PartitionClassifier(make_pipeline(TfidfVectorizer(), RidgeClassifier()), 5)
    assert model.fit(texts, table["target"]).score(texts, table["target"]) > 0.95


def test_records_reach_the_pipeline():
    records = [{"u": u, "v": v} for u, v in X]
    model = PartitionClassifier(make_pipeline(DictVectorizer(), RidgeClassifier()), 5)
    assert model.fit(records, y).score(records, y) > 0.95


def test_workers_and_row_order_change_no_vote():
    model = PartitionClassifier(SGDClassifier(max_iter=2, tol=None), 9)
    order = np.random.default_rng(0).permutation(len(X))
    serial = model.fit(X, y).votes(X)
    assert (serial == model.set_params(n_jobs=2).fit(X[order], y[order]).votes(X)).all()


def test_class_weights_follow_their_labels_into_each_partition():
    learner = LogisticRegression(class_weight={"c": 1e-6, "a": 1, "b": 1})
    assert set(PartitionClassifier(learner, 5).fit(X, NAMES).predict(X)) == {"a", "b"}


def test_sample_weights_are_routed_or_refused():
    weights = (y != 0) + 1e-6
    routed = PartitionClassifier(make_pipeline(LogisticRegression()), 5)
    assert set(routed.fit(X, y, sample_weight=weights).predict(X)) == {1, 2}
    for model in PartitionClassifier(KNeighborsClassifier()), CertifiedClassifier():
        with pytest.raises(InputError, match="sample_weight"):
            model.fit(X, y, sample_weight=weights)


def test_a_query_that_a_submodel_rejects_costs_no_other_query_its_vote():
    kinds = np.array([["common"], ["usual"]] * 30 + [["rare"]])
    labels = kinds[:, 0] == "common"
    model = PartitionClassifier(make_pipeline(OneHotEncoder(), RidgeClassifier()), 5)
    votes = model.fit(kinds, labels).votes(kinds[-3:])
    assert (votes >= 0).sum(axis=1).tolist() == [5, 5, 1]
    with pytest.raises(ValueError, match="unknown categories"):
        model.predict([["common"], ["never seen"]])


def test_the_learners_own_error_is_raised_when_every_partition_fails():
    with pytest.raises(ValueError, match="alpha"):
        PartitionClassifier(RidgeClassifier(alpha=-1)).fit(X, y)


def test_a_precomputed_kernel_is_refused():
    with pytest.raises(InputError, match="precomputed"):
        PartitionClassifier(SVC(kernel="precomputed")).fit(X @ X.T, y)


def test_duplicates_spread_except_under_relabel():
    copies, labels = np.zeros((200, 2)), np.arange(200) % 2
    for threat, used in ("add_remove", 11), ("relabel", 1):
        model = PartitionClassifier(RidgeClassifier(), threat=threat).fit(copies, labels)
        assert len(set(model.partitions_)) == used


def test_a_closed_label_set_skips_other_rows_and_has_no_unseen_rival():
    open_set = PartitionClassifier(RidgeClassifier(), 4).fit(X, NAMES)
    closed = PartitionClassifier(RidgeClassifier(), 4, labels=["b", "a"]).fit(X, NAMES)
    assert closed.n_skipped_ == 100
    assert [model.certify([[9.0, 0]]).radius[0] for model in (open_set, closed)] == [1, 2]


def test_a_flood_of_labels_is_limited_within_its_partition():
    flood = np.zeros((3000, 2))
    labels, groups = [*NAMES, *map(str, range(3000))], [*range(300), *["flooder"] * 3000]
    model = PartitionClassifier(RidgeClassifier(), 9).fit(np.vstack([X, flood]), labels, groups)
    assert np.diff(model.model_.model.voters.label_starts).max() == MAX_CLASSES
    assert model.certify(X).unit == "contributors"
    assert model.score(X, NAMES) > 0.95


def test_the_default_model_matches_columns_by_name_in_any_library():
    frame, labels = split(make_table(0))
    expected = CertifiedClassifier(3).fit(frame, labels).certify(frame).to_frame()
    queries = frame[frame.columns[::-1]].rename(columns=str.upper).assign(extra=1)
    model = CertifiedClassifier(3).fit(pl.from_pandas(frame), labels.tolist())
    assert model.certify(queries).to_frame().equals(expected)
    with pytest.raises(InputError, match="no column 'size'"):
        model.predict(frame.drop(columns="size"))


def test_token_lists_may_be_empty():
    documents = [[name] * (1 + place % 3) for place, name in enumerate(NAMES)]
    learner = make_pipeline(TfidfVectorizer(analyzer=list), RidgeClassifier())
    model = PartitionClassifier(learner, 5).fit([*documents, []], [*NAMES, "a"])
    assert model.score(documents, NAMES) == 1


def test_results_keep_the_queries_index():
    frame = pd.DataFrame(X)
    assert CertifiedClassifier().fit(frame, y).certify(frame[50:53]).to_frame().index[0] == 50


def test_a_learner_of_the_wrong_kind_is_refused():
    with pytest.raises(InputError, match="needs a classifier"):
        PartitionClassifier(Ridge()).fit(X, y)


_SHOWN = {
    "fit",
    "update",
    "predict",
    "certify",
    "model_",
    "fingerprint_",
    "n_refitted_",
    "n_skipped_",
    "n_features_in_",
}


@pytest.mark.parametrize(
    ("model", "more"),
    [
        (CertifiedClassifier(), "classes_ predict_proba"),
        (CertifiedRegressor(), "interval"),
        (NeighborsClassifier(), "classes_ predict_proba"),
        (CascadeClassifier([NeighborsClassifier()]), "classes_ predict_proba"),
        (PartitionRegressor(Ridge()), "interval votes partitions_ n_abstaining_"),
    ],
)
def test_an_estimator_shows_only_what_the_manual_names(model, more):
    inherited = {*dir(Ridge().fit(X, y)), *model.get_params()} - _SHOWN
    shown = {name for name in dir(model.fit(X, y)) if name[0] != "_" and hasattr(model, name)}
    assert shown - inherited == {*_SHOWN, *more.split()}


def test_a_model_is_frozen_and_its_own_answers_are_capped():
    labels = np.where(np.arange(300) % 2, NAMES, np.char.upper(NAMES))
    model = CertifiedClassifier(3).fit(X, labels).model_
    capped, inner = (one.answer(model.read(X), Question()).radius for one in (model, model.model))
    assert capped.tolist() == model.certify(X).radius.tolist() != inner.tolist()
    with pytest.raises(FrozenInstanceError):
        model.caps = ()
