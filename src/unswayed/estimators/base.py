"""What all estimators with stable predictions share."""

from copy import copy
from dataclasses import replace
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin, is_classifier
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from unswayed.arrays import Array, Floats, Native, Rows
from unswayed.errors import InputError
from unswayed.learners.reuse import Reuse
from unswayed.models.predictor import Predictor
from unswayed.recipes.job import Job
from unswayed.results import Certificate, Interval
from unswayed.tables.rows import indexable


class StableEstimator(BaseEstimator):
    """Subclasses turn their parameters into a recipe or settings, in `_method`."""

    threat: str
    model_: Predictor
    __metadata_request__fit = {"sample_weight": None}  # noqa: RUF012

    def fit(self, X: Rows, y: Any, groups: Any = None, **params: Any) -> Self:
        """Fit to the rows that have a target.

        Args:
            groups: Each row's contributor. Radii and budgets then count contributors.
            **params: `sample_weight`, which goes to the learner or is refused.
        """
        return self._fit(X, y, groups, Reuse(), **params)

    def update(self, X: Rows, y: Any, groups: Any = None, **params: Any) -> Self:
        """`fit` to the whole table as it now is, refitting only the partitions that have changed.

        The result is exactly that of `fit`. `n_refitted_` counts the submodels that it took. If it
        fails, the model is left as it was.
        """
        return self._fit(X, y, groups, Reuse(self._fitted().reusable()), **params)

    @property
    def fingerprint_(self) -> str:
        return self.model_.fingerprint

    @property
    def n_skipped_(self) -> int:
        return self.model_.n_skipped

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        # No single row may stop a fit, so none is checked here; a learner judges its own rows.
        tags.no_validation = True
        return tags

    def _method(self) -> Any:
        raise NotImplementedError

    def _fit(self, X: Rows, y: Any, groups: Any, reuse: Reuse, sample_weight: Any = None) -> Self:
        reader = self.model_.reader if hasattr(self, "model_") else None
        layout = reader.layout if reader and reader.layout.features else None
        # On a copy, so that a failure leaves nothing changed.
        fitted = copy(self)
        model = (job := job_of(self)).fit(
            fitted._checked(X, True), y, groups, weights=sample_weight, reuse=reuse, layout=layout
        )
        fitted.model_, fitted.n_refitted_ = model, reuse.n_refitted
        fitted._settings = (
            job.settings.to_dict()
        )  # A file of them may be gone when the model is saved.
        self.__dict__ = dict(vars(fitted))
        return self

    def _checked(self, X: Rows, reset: bool = False) -> Native:
        if len(getattr(X := indexable(X), "shape", ())) > 1:
            try:
                validate_data(self, X, reset=reset, skip_check_array=True)
            except ValueError as error:
                raise InputError(str(error)) from None
        return X

    def _fitted(self) -> Predictor:
        check_is_fitted(self, "model_")
        model: Predictor = self.model_
        if hasattr(self, "trigger"):  # It can be set without fitting again.
            return replace(model, model=replace(model.model, trigger=self.trigger))  # type: ignore[type-var]
        return model

    @property
    def _n_jobs(self) -> int | None:
        return getattr(self, "n_jobs", None)


def job_of(estimator: Any) -> Job:
    optional: dict[str, Any] = {
        name: getattr(estimator, name, None) for name in ("budget", "labels", "schema", "n_jobs")
    }
    return Job(is_classifier(estimator), estimator._method(), estimator.threat, **optional)


class StableClassifier(ClassifierMixin, StableEstimator):
    def certify(self, X: Rows) -> Certificate:
        """Each query's label, and how many changes to the training table cannot alter it."""
        return self._fitted().certify(self._checked(X), n_jobs=self._n_jobs)

    def predict(self, X: Rows) -> Array:
        """The labels that `certify` gives."""
        return self.certify(X).prediction

    def predict_proba(self, X: Rows) -> Floats:
        """Each class's share of the votes. Only the winner is certified, not the shares."""
        return self._fitted().shares(self._checked(X), self._n_jobs)[:, self._order]

    @property
    def classes_(self) -> Array:
        return np.asarray(self.model_.label_values[self._order])

    @property
    def _order(self) -> Any:
        return self.model_.labels and self.model_.labels.sorted_order()


class StableRegressor(RegressorMixin, StableEstimator):
    def predict(self, X: Rows) -> Floats:
        """The lower median of the votes."""
        return self.interval(X, 0).prediction

    def interval(self, X: Rows, budget: int | None = None) -> Interval:
        """The range that each prediction keeps to under `budget` changes, or the model's own."""
        if (budget := getattr(self, "budget", None) if budget is None else budget) is None:
            raise InputError("give a budget, to this call or to the model.")
        return self._fitted().intervals(self._checked(X), [budget], self._n_jobs)[0]

    def certify(self, X: Rows, low: Any = None, high: Any = None) -> Certificate:
        """How many changes keep each prediction from `low` to `high`; -1 if it is outside now.

        Each limit is a number, one number a query, or None for no limit on that side.
        """
        return self._fitted().certify(self._checked(X), low, high, self._n_jobs)
