"""The kernel ridge classifier that scikit-learn lacks."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.kernel_ridge import KernelRidge
from sklearn.utils.validation import check_is_fitted

from unswayed.arrays import Array, Floats, Rows


class KernelRidgeClassifier(ClassifierMixin, BaseEstimator):
    """Regresses +1 for a row's class and -1 for the others, and predicts the highest score.

    The parameters are those of `sklearn.kernel_ridge.KernelRidge`. In a `PartitionClassifier`,
    the "rbf" and "linear" kernels take the fast path.
    """

    def __init__(self, alpha: float = 1.0, kernel: str = "rbf", gamma: float | None = None) -> None:
        self.alpha = alpha
        self.kernel = kernel
        self.gamma = gamma

    def fit(self, X: Rows, y: Any, sample_weight: Floats | None = None) -> Self:
        self.classes_, places = np.unique(y, return_inverse=True)
        signs = np.where(places[:, None] == np.arange(len(self.classes_)), 1.0, -1.0)
        self._ridge = KernelRidge(**self.get_params()).fit(X, signs, sample_weight)
        return self

    def decision_function(self, X: Rows) -> Floats:
        """A score for each class; with two classes, for the second alone."""
        check_is_fitted(self)
        scores: Floats = self._ridge.predict(X)
        return scores[:, 1] if len(self.classes_) == 2 else scores

    def predict(self, X: Rows) -> Array:
        scores = self.decision_function(X)
        places = (scores > 0).astype(int) if scores.ndim == 1 else scores.argmax(axis=1)
        return np.asarray(self.classes_[places])
