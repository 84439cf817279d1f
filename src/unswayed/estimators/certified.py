"""The default estimators: raw tables in, with nothing to set but the budget."""

from typing import Any

import numpy as np
from sklearn.utils import Tags

from unswayed.arrays import Array, Rows
from unswayed.estimators.base import StableClassifier, StableEstimator, StableRegressor
from unswayed.recipes.settings import Settings
from unswayed.tables.schema import Schema


class _Certified(StableEstimator):
    settings: Any

    @property
    def n_features_in_(self) -> int:
        return int(self._of_columns("width"))

    @property
    def feature_names_in_(self) -> Array:
        return np.array(self._of_columns("names"), dtype=object)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = tags.input_tags.sparse = True
        return tags

    def _method(self) -> Settings:
        return Settings.of(self.settings)

    def _checked(self, X: Rows, reset: bool = False) -> Rows:
        return X  # The model's own reader matches columns by name.

    def _of_columns(self, what: str) -> Any:
        reader = self.model_.reader
        if not (
            found := reader
            and (
                len(reader.layout.features) or reader.width
                if what == "width"
                else reader.layout.features
            )
        ):
            raise AttributeError(f"the training rows' columns had no {what}.")
        return found


class CertifiedClassifier(_Certified, StableClassifier):
    """Classify raw tables of numbers, categories, dates, free text and missing cells; or images.

        >>> from sklearn.datasets import load_breast_cancer
        >>> X, y = load_breast_cancer(return_X_y=True, as_frame=True)
        >>> result = CertifiedClassifier(budget=5).fit(X[1:], y[1:]).certify(X[:1])
        >>> int(result.prediction[0]), bool(result.radius[0] >= 5)
        (0, True)

    Every cell is read by itself, so nothing about X but its columns is trusted. A frame's columns
    are matched by name. Labels that differ only in letter case or spacing are one label.

    Args:
        budget: The number of changes to aim the model at. Any radius that it reports holds.
        threat: "add_remove", "rewrite", "relabel" or "remove".
        labels: A closed set of labels; rows with any other are skipped.
        schema: How to read cells that could be read two ways.
        settings: A settings file, or a dict with its keys, to choose another method.
        n_jobs: Threads; every core unless set.
    """

    def __init__(
        self,
        budget: int | None = None,
        *,
        threat: str = "add_remove",
        labels: Any = None,
        schema: Schema | None = None,
        settings: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        self.budget = budget
        self.threat = threat
        self.labels = labels
        self.schema = schema
        self.settings = settings
        self.n_jobs = n_jobs


class CertifiedRegressor(_Certified, StableRegressor):
    """Predict a number from raw tables, with a range that poison cannot push it out of.

        >>> from sklearn.datasets import load_diabetes
        >>> X, y = load_diabetes(return_X_y=True, as_frame=True)
        >>> result = CertifiedRegressor(budget=5).fit(X[1:], y[1:]).interval(X[:1])
        >>> bool(100 < result.low[0] <= result.prediction[0] <= result.high[0] < 350)
        True

    The arguments are those of `CertifiedClassifier`, less `labels`.
    """

    def __init__(
        self,
        budget: int | None = None,
        *,
        threat: str = "add_remove",
        schema: Schema | None = None,
        settings: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        self.budget = budget
        self.threat = threat
        self.schema = schema
        self.settings = settings
        self.n_jobs = n_jobs
