"""The model under attack: scikit-learn's own, and the objective that it minimises."""

import warnings
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.svm import LinearSVC

from unswayed.arrays import Floats, Matrix
from unswayed.errors import InputError, require_choice

LOSSES = ("hinge", "logistic")
_HINGE_WIDTH = 0.02
_MOST_SOLVER_WORK = 3 * 10**9


@dataclass(frozen=True)
class Learner:
    """Mean loss + (strength / 2) |w, b|^2, or else the user's `model`, with its fixed C."""

    loss: str
    strength: float
    model: Any = None

    @classmethod
    def of(cls, loss: str, strength: float, model: Any) -> "Learner":
        if model is None:
            if not (isinstance(strength, Real) and 0 < strength < np.inf):
                raise InputError(f"strength must be a number above 0, not {strength!r}.")
            return cls(require_choice("loss", loss, LOSSES), float(strength))
        hinge = type(model) is LinearSVC and model.loss == "hinge"
        if not (hinge or type(model) is LogisticRegression):
            raise InputError('model must be a LinearSVC(loss="hinge") or a LogisticRegression.')
        squared = getattr(model, "penalty", "l2") in ("l2", "deprecated") and np.inf > model.C
        plain = model.fit_intercept and model.class_weight is None
        if not (squared and plain) or getattr(model, "l1_ratio", None):
            raise InputError("model needs an L2 penalty, an intercept and no class weights.")
        return cls("hinge" if hinge else "logistic", np.nan, clone(model))

    @property
    def smoothed(self) -> tuple[float, float]:
        """The loss as the quick solver takes it."""
        return (1.0, _HINGE_WIDTH) if self.loss == "hinge" else (0.0, 1.0)

    @property
    def least_loss_of_a_mistake(self) -> float:
        return float(self.losses(np.zeros(1))[0])

    def losses(self, margins: Floats) -> Floats:
        return np.maximum(1 - margins, 0) if self.loss == "hinge" else np.logaddexp(0, -margins)

    def penalty(self, width: int, n_clean: int, n_poison: int) -> Floats:
        """Each weight's strength, and last the intercept's, with losses summed and over n_clean."""
        if self.model is None:
            return np.full(width + 1, self.strength * (1 + n_poison / n_clean))
        penalised = self.loss == "hinge" or self.model.solver == "liblinear"
        intercept = penalised / self.model.intercept_scaling**2
        return np.append(np.ones(width), intercept) / float(self.model.C * n_clean)

    def fit(self, X: Matrix, signs: Floats) -> tuple[Floats, bool]:
        """The weights, and last the intercept, that scikit-learn finds; and whether it converged."""
        X = sparse.csr_array((X.data, X.indices.astype("i4"), X.indptr.astype("i4")), X.shape)
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            fitted = self._estimator(len(signs), X.nnz).fit(X, signs)
        return np.append(fitted.coef_, fitted.intercept_), np.max(fitted.n_iter_) < fitted.max_iter

    def _estimator(self, n_rows: int, n_entries: int) -> Any:
        if self.model is not None:
            return clone(self.model).set_params(random_state=self.model.random_state or 0)
        passes = int(np.clip(_MOST_SOLVER_WORK // (n_entries + n_rows), 1_000, 100_000))
        options = {"C": 1 / (n_rows * self.strength), "max_iter": passes, "random_state": 0}
        if self.loss == "hinge":
            return LinearSVC(loss="hinge", **options)
        return LogisticRegression(solver="liblinear", **options)

    def __str__(self) -> str:
        if self.model is not None:
            return " ".join(repr(self.model).split())
        name = "a linear SVM" if self.loss == "hinge" else "logistic regression"
        return f"{name} with penalty {self.strength:g}"
