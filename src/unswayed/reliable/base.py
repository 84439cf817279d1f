"""What the estimators with correct predictions share."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from unswayed.arrays import Array, Floats, Ints, Native, Rows
from unswayed.errors import InputError, require_count
from unswayed.reliable.results import Complexities
from unswayed.results import Predictions
from unswayed.tables.rows import count_rows, index_of, indexable, take_rows
from unswayed.tables.targets import read_labels
from unswayed.threats import Threat

#: A bad row may have been added or rewritten, and any number of rows may have been removed.
THREAT = Threat("rewrite")


class CorrectClassifier(ClassifierMixin, BaseEstimator):
    budget: int

    def fit(self, X: Rows, y: Any) -> Self:
        """Fit to the rows that have a label."""
        self._budget = require_count("budget", self.budget, 0, 10**9)
        codes, labels = read_labels(y, THREAT)
        X = indexable(X)
        if len(getattr(X, "shape", ())) > 1:
            validate_data(self, X, reset=True, skip_check_array=True)
        if count_rows(X) != len(codes):
            raise InputError(f"X has {count_rows(X)} rows, but y has {len(codes)}.")
        self._labelled, self._n_rows = np.flatnonzero(codes >= 0), len(codes)
        if not len(self._labelled):
            raise InputError("no training row has a label.")
        self._labels = labels.values
        self._fit(take_rows(X, self._labelled), codes[self._labelled].astype(np.int64))
        self.classes_ = labels.values[labels.sorted_order()]
        return self

    def predict(self, X: Rows) -> Array:
        """The labels that `certify` gives, guesses included: only `certify` tells them apart."""
        return self.certify(X).prediction

    def certify(self, X: Rows) -> Predictions:
        raise NotImplementedError

    def _read_queries(self, X: Rows) -> Native:
        check_is_fitted(self, "classes_")
        X = indexable(X)
        if not count_rows(X):
            raise InputError("there are no queries: X has 0 rows.")
        return X

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.no_validation = tags.input_tags.sparse = True
        return tags

    def _statement(self, X: Rows) -> dict[str, Any]:
        return {"threat": THREAT.name, "unit": THREAT.unit, "index": index_of(X)}

    def _fit(self, X: Rows, codes: Ints) -> None:
        raise NotImplementedError


class RegularisedClassifier(CorrectClassifier):
    """A reliable learner for classes so rich that only a bound on complexity rules anything out.

    If at most `budget` rows are bad, the truth is one of the rules within the budget. So where
    every such rule with another label has complexity c_high or more, a simpler truth has this
    label (Blum, Saless 2024).
    """

    def certify(self, X: Rows) -> Complexities:
        """Each query's label, with c_low and c_high."""
        X = self._read_queries(X)
        least = self._complexities(X)
        c_low, c_high = np.sort(least, axis=1)[:, :2].T
        return Complexities(
            prediction=self._labels[least[:, :-1].argmin(axis=1)],
            abstained=~(c_low < c_high),
            c_low=c_low,
            c_high=c_high,
            budget=self._budget,
            **self._statement(X),
        )

    def _complexities(self, X: Rows) -> Floats:
        """Queries by labels, and last a label that no row has: lower bounds on the complexity."""
        raise NotImplementedError
