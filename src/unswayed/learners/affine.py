"""Linear submodels in the query's own units, and what they can say anywhere near a query."""

from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from sklearn import linear_model, svm
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import MaxAbsScaler, MinMaxScaler, RobustScaler, StandardScaler

from unswayed.arrays import Bools, Floats, Ints, Matrix
from unswayed.errors import InputError
from unswayed.learners.logistic import UsedColumnsLogistic
from unswayed.products import as_dense, rounding_factor, squared_lengths
from unswayed.threats import Trigger

# Having `coef_` is not enough: a Poisson regression has one, and is not linear.
_LINEAR = (
    *(linear_model.LogisticRegression, linear_model.LogisticRegressionCV, linear_model.Perceptron),
    *(linear_model.RidgeClassifier, linear_model.RidgeClassifierCV, linear_model.SGDClassifier),
    *(linear_model.LinearRegression, linear_model.Ridge, linear_model.RidgeCV, linear_model.Lasso),
    *(linear_model.ElasticNet, linear_model.HuberRegressor, linear_model.SGDRegressor),
    *(svm.LinearSVC, svm.LinearSVR, LinearDiscriminantAnalysis, UsedColumnsLogistic),
)
NOT_LINEAR = (
    "a trigger can be certified only for linear submodels: one of scikit-learn's linear "
    "classifiers or regressors, alone or after its scalers."
)


class Affine(NamedTuple):
    """Scores `X[:, columns] @ weights.T + intercepts`, one for each of a submodel's labels.

    `bulk` is the size of the terms that were summed into each intercept, for bounding rounding.
    """

    columns: Ints
    weights: Floats
    intercepts: Floats
    bulk: Floats

    @classmethod
    def of(
        cls, weights: Matrix, intercepts: Floats, n_labels: int | None, bulk: Any = 0
    ) -> "Affine":
        """Where the scores are one short of the labels, the first label scores 0."""
        weights = sparse.csr_array(weights, dtype=np.float64)
        columns = np.unique(weights.indices)
        parts = weights[:, columns].toarray(), intercepts, np.abs(intercepts) + bulk
        if n_labels is not None and len(intercepts) < n_labels:
            parts = tuple(np.insert(part, 0, 0, axis=0) for part in parts)  # type: ignore[assignment]
        return cls(columns, *parts)

    def reachable(self, X: Matrix, trigger: Trigger) -> Bools:
        """Queries by labels: all that could score highest within the trigger's reach.

        A step of size s changes the margin between two labels by at most s times the dual norm of
        the difference of their weights (Hölder's inequality).
        """
        scores, error = self._scores(X, trigger)
        top = scores.argmax(axis=1)
        sway = np.zeros((len(self.weights), len(self.weights)))
        for label in np.unique(top):
            sway[label] = trigger.sway(self.weights - self.weights[label])
        rows = np.arange(len(top))
        least = (scores[rows, top] - error[rows, top])[:, None]
        return np.asarray(~(least - sway[top] > scores + error))

    def range(self, X: Matrix, trigger: Trigger) -> tuple[Floats, Floats]:
        """The least and most that a regressor predicts within the trigger's reach."""
        scores, error = self._scores(X, trigger)
        reach = np.nan_to_num(error + trigger.sway(self.weights), nan=np.inf, posinf=np.inf)[:, 0]
        return np.nan_to_num(scores[:, 0]) - reach, np.nan_to_num(scores[:, 0]) + reach

    def _scores(self, X: Matrix, trigger: Trigger) -> tuple[Floats, Floats]:
        """Scores, and how far the submodel's own arithmetic, even in float32, can stray from them."""
        with np.errstate(all="ignore"):
            X = X[:, self.columns].astype(np.float64)
            step = trigger.size * (np.sqrt(len(self.columns)) if trigger.norm == "linf" else 1)
            lengths = np.sqrt(squared_lengths(X)) + step
            terms = np.outer(lengths, np.linalg.norm(self.weights, axis=1)) + self.bulk
            error = np.where(
                terms < 1e37, terms * rounding_factor(len(self.columns) + 16, np.float32), np.inf
            )
            return X @ self.weights.T + self.intercepts, error


def affine_of(model: Any, n_labels: int | None) -> Affine:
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
