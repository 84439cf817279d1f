"""A fitted scikit-learn estimator as a submodel."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn import config_context, get_config, linear_model, svm
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from sklearn.metrics import pairwise_distances
from sklearn.neighbors import NearestCentroid
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import MaxAbsScaler, MinMaxScaler, RobustScaler, StandardScaler

from unswayed.arrays import Array, Floats, Rows
from unswayed.errors import InputError
from unswayed.learners.affine import NOT_LINEAR, Affine
from unswayed.learners.general import Submodel
from unswayed.learners.logistic import UsedColumnsLogistic
from unswayed.learners.plain import Logistic, Trees
from unswayed.products import as_dense

# Having `coef_` is not enough: a Poisson regression has one, and is not linear.
_LINEAR = (
    *(linear_model.LogisticRegression, linear_model.LogisticRegressionCV, linear_model.Perceptron),
    *(linear_model.RidgeClassifier, linear_model.RidgeClassifierCV, linear_model.SGDClassifier),
    *(linear_model.LinearRegression, linear_model.Ridge, linear_model.RidgeCV, linear_model.Lasso),
    *(linear_model.ElasticNet, linear_model.HuberRegressor, linear_model.SGDRegressor),
    *(svm.LinearSVC, svm.LinearSVR, LinearDiscriminantAnalysis, UsedColumnsLogistic),
)


@dataclass(frozen=True, eq=False)
class UsersSubmodel(Submodel):
    """`config` is scikit-learn's at the time of the fit, which other threads would lack."""

    learner: Any
    config: dict[str, Any]

    def predict(self, X: Rows) -> Array:
        with config_context(**self.config):
            return np.asarray(self.learner.predict(X))

    def scores(self, X: Rows) -> Floats:
        learner = self.learner
        with config_context(**self.config):
            while isinstance(learner, Pipeline) and isinstance(
                learner[-1], Pipeline | NearestCentroid
            ):
                learner, X = learner[-1], learner[:-1].transform(X) if len(learner) > 1 else X
            if isinstance(learner, NearestCentroid) and str(learner.priors) == "uniform":
                # It predicts by plain distance, but its decision_function scales the features first.
                return -np.asarray(pairwise_distances(X, learner.centroids_, metric=learner.metric))
            return np.asarray(
                (getattr(learner, "decision_function", None) or learner.predict_proba)(X)
            )

    def affine(self, n_labels: int | None) -> Affine:
        return _affine_of(self.learner, n_labels)


def as_submodel(learner: Any, X: Rows) -> Submodel:
    """As plain arrays where it can be, so that it can be saved. X is what it was fitted on."""
    if type(learner) in (linear_model.LogisticRegression, UsedColumnsLogistic):
        return Logistic(learner.coef_, learner.intercept_, learner.classes_)
    if type(learner) in (HistGradientBoostingClassifier, HistGradientBoostingRegressor):
        # scikit-learn has no public way to read its trees, so what is read is checked.
        with suppress(AttributeError, LookupError, ValueError):
            if learner.is_categorical_ is None and np.array_equal(
                (trees := Trees.of(learner)).predict(X), learner.predict(X)
            ):
                return trees
    return UsersSubmodel(learner, get_config())


def _affine_of(model: Any, n_labels: int | None) -> Affine:
    """A fitted linear model, or a Pipeline of scalers that ends in one."""
    *scalers, last = [step for _, step in model.steps] if isinstance(model, Pipeline) else [model]
    if type(last) not in _LINEAR:
        raise InputError(NOT_LINEAR)
    weights = np.atleast_2d(as_dense(last.coef_, np.float64))
    intercepts, bulk = last.intercept_ + np.zeros(len(weights)), np.zeros(len(weights))
    for scaler in reversed(scalers):
        scale, shift = _scale_and_shift(scaler)
        intercepts, bulk = (
            intercepts + (weights * shift).sum(axis=1),
            bulk + np.abs(weights * shift).sum(axis=1),
        )
        weights = weights * scale
    return Affine.of(weights, intercepts, n_labels, bulk)


def _scale_and_shift(scaler: Any) -> tuple[Any, Any]:
    kind = type(scaler)
    if getattr(scaler, "clip", False) or kind not in (
        StandardScaler,
        RobustScaler,
        MinMaxScaler,
        MaxAbsScaler,
    ):
        raise InputError(NOT_LINEAR)
    if kind is MinMaxScaler:
        return scaler.scale_, scaler.min_
    scale = 1.0 if scaler.scale_ is None else 1 / scaler.scale_.astype(np.float64)
    centre = (
        scaler.mean_ if getattr(scaler, "with_mean", False) else getattr(scaler, "center_", None)
    )
    return scale, 0.0 if centre is None else -centre * scale
