import numpy as np
import pytest
from scipy import sparse
from sklearn.datasets import make_classification
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import LogisticRegression, Ridge, RidgeClassifier
from sklearn.neighbors import NearestCentroid
from sklearn.pipeline import make_pipeline

from unswayed import KernelRidgeClassifier, PartitionClassifier, PartitionRegressor
from unswayed.learners.general import GeneralVoters
from unswayed.learners.logistic import UsedColumnsLogistic
from unswayed.learners.scoring import ScoredVoters

pytestmark = pytest.mark.filterwarnings("ignore")
CLASSIFIERS = [
    RidgeClassifier(tol=1e-10),
    RidgeClassifier(0.1, class_weight="balanced", tol=1e-10),
    KernelRidgeClassifier(gamma=0.05),
    KernelRidgeClassifier(kernel="linear"),
    NearestCentroid(),
]
REGRESSORS = [
    Ridge(tol=1e-10),
    Ridge(fit_intercept=False, tol=1e-10),
    KernelRidge(kernel="rbf"),
    KernelRidge(),
]


def data(n_classes=4):
    X, y = make_classification(500, 12, n_informative=6, n_classes=n_classes, random_state=0)
    X[np.abs(X) < 0.5] = 0
    return X[:400], y[:400], X[400:]


def ensemble(learner, n_partitions, general=False):
    kind = PartitionRegressor if any(learner is one for one in REGRESSORS) else PartitionClassifier
    return kind(make_pipeline(learner) if general else learner, n_partitions)


@pytest.mark.parametrize("n_partitions", [5, 150])
@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("learner", CLASSIFIERS + REGRESSORS, ids=repr)
def test_votes_are_those_of_the_general_path(learner, form, n_partitions):
    X, y, queries = data()
    X[7, 3] = np.nan
    fast, general = (ensemble(learner, n_partitions, g).fit(form(X), y) for g in (False, True))
    on_fast_path = form is np.asarray or getattr(learner, "kernel", "") != "rbf"
    assert isinstance(fast.model_.model.voters, ScoredVoters) == on_fast_path
    assert isinstance(general.model_.model.voters, GeneralVoters)
    assert fast.n_abstaining_ == general.n_abstaining_ > 0
    same = np.isclose(fast.votes(form(queries)), general.votes(form(queries)), 1e-6, 1e-6, True)
    assert same.mean() > 0.999


@pytest.mark.parametrize("learner", CLASSIFIERS[:4] + REGRESSORS, ids=repr)
def test_sample_weights_count_as_on_the_general_path(learner):
    X, y, queries = data()
    weights = np.random.default_rng(0).exponential(size=len(y))
    fast, general = (
        ensemble(learner, 9, g).fit(X, y, sample_weight=weights).votes(queries)
        for g in (False, True)
    )
    assert np.allclose(fast, general)
    assert not np.allclose(fast, ensemble(learner, 9).fit(X, y).votes(queries))


@pytest.mark.parametrize("precision", [np.float32, np.float64])
@pytest.mark.parametrize("learner", CLASSIFIERS + REGRESSORS, ids=repr)
def test_batch_order_and_threads_change_no_bit(learner, precision):
    """Mirrored classes put queries on the boundary, where rounding alone would decide."""
    rng = np.random.default_rng(0)
    half = rng.normal(size=(30, 40)) + 3
    X, y = np.vstack([half, half[:, ::-1]]).astype(precision), np.repeat([0, 1], 30)
    queries = rng.normal(size=(150, 40)) + 3
    queries = ((queries + queries[:, ::-1]) / 2).astype(precision)
    groups = np.tile(np.arange(30), 2)
    model = ensemble(learner, 7).fit(X, y, groups)
    together = model.votes(queries)
    alone = np.vstack([model.votes(query[None]) for query in queries])
    order = rng.permutation(60)
    model.set_params(n_jobs=1).fit(X[order], y[order], groups[order])
    np.testing.assert_array_equal(together, alone)
    np.testing.assert_array_equal(together, model.votes(queries))


def test_a_large_sparse_partition_matches_scikit_learn():
    X, y = make_classification(1700, 30, random_state=0)
    model = PartitionClassifier(RidgeClassifier(), 1).fit(sparse.csr_array(X), y)
    assert (model.predict(X) == RidgeClassifier().fit(X, y).predict(X)).mean() > 0.995


def test_queries_that_are_not_finite_are_refused():
    X, y, _ = data()
    with pytest.raises(ValueError, match="NaN"):
        PartitionClassifier(RidgeClassifier()).fit(X, y).predict(np.full((1, 12), np.nan))


def test_singular_partitions_still_vote():
    rng = np.random.default_rng(0)
    seconds, signal = 1.7e9 + rng.uniform(0, 3e9, 300), rng.normal(size=300)
    X = np.column_stack([seconds, seconds, signal])
    model = PartitionClassifier(RidgeClassifier(), 11).fit(X, signal > 0)
    assert model.n_abstaining_ == 0
    assert model.score(X, signal > 0) > 0.9


def test_logistic_regression_on_the_used_columns_is_the_same_model():
    X = sparse.random_array((60, 900), density=0.01, rng=0, format="csr")
    quick, usual = (
        kind().fit(X[:40], np.arange(40) % 3) for kind in (UsedColumnsLogistic, LogisticRegression)
    )
    assert quick.decision_function(X) == pytest.approx(usual.decision_function(X), abs=1e-9)
