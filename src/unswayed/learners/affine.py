"""Linear submodels in the query's own units, and what they can say anywhere near a query."""

from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from unswayed.arrays import Bools, Floats, Ints, Matrix
from unswayed.products import rounding_factor, squared_lengths
from unswayed.threats import Trigger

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
