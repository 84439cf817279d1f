"""The learner that tolerates malicious noise, by fitting each class almost."""

import math
import warnings
from numbers import Real
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from unswayed.arrays import Array, Rows
from unswayed.errors import InputError, Note
from unswayed.limits.planning import as_fraction, best_threshold, failure_bound
from unswayed.reliable.oracle import Finite
from unswayed.tables.rows import count_rows, indexable, take_rows
from unswayed.tables.targets import read_labels
from unswayed.threats import Threat


class OccamClassifier(ClassifierMixin, BaseEstimator):
    """The hypothesis whose worse class has the least training error (Kearns, Li 1988).

        >>> from unswayed import Conjunctions
        >>> X = np.random.default_rng(0).integers(0, 2, (4000, 5))
        >>> model = OccamClassifier(Conjunctions(5), error=0.1, noise=0.02).fit(X, X[:, 0] & X[:, 3])
        >>> model.hypotheses.describe(model.chosen_), model.accepted_, model.failure_ < 0.001
        ('x0 and x3', True, True)

    If the truth is among the hypotheses and the rows are drawn independently, then except with
    probability `failure_` the choice is accepted, and errs on under `error` of each class. That is
    a statement about averages, not a certificate for any one prediction.

    Args:
        hypotheses: `Rules` or `Conjunctions`.
        noise: The rate of malicious rows to allow for. It must be below error / (1 + error).

    Attributes:
        chosen_: The place of the hypothesis in its class.
        accepted_: Whether it is within the threshold on both classes.
    """

    def __init__(self, hypotheses: Finite, error: float = 0.1, noise: float = 0.0) -> None:
        self.hypotheses = hypotheses
        self.error = error
        self.noise = noise

    def fit(self, X: Rows, y: Any) -> Self:
        """Fit to the rows that have a label."""
        if not isinstance(self.hypotheses, Finite):
            raise InputError(f"hypotheses must be Rules or Conjunctions, not {self.hypotheses!r}.")
        error, noise = self.error, self.noise
        shares = (
            isinstance(error, Real) and isinstance(noise, Real) and 0 < error < 1 and 0 <= noise < 1
        )
        if not (shares and as_fraction(noise) < as_fraction(error) / (1 + as_fraction(error))):
            raise InputError(
                f"error must be a share, and noise below error / (1 + error); got {error!r} and {noise!r}."
            )
        X, (codes, labels) = indexable(X), read_labels(y, Threat())
        if count_rows(X) != len(codes):
            raise InputError(f"X has {count_rows(X)} rows, but y has {len(codes)}.")
        if len(labels.values) != 2:
            raise InputError(f"the Occam learner needs two classes, not {len(labels.values)}.")
        gives = getattr(self.hypotheses, "labels", labels.values).tolist()
        if set(gives) != set(labels.values.tolist()):
            raise InputError(
                f"the hypotheses give {gives}, but the rows have {labels.values.tolist()}; "
                "name these as positive= and negative=."
            )
        members = [np.flatnonzero(codes == code) for code in (0, 1)]
        mistakes = np.array(
            [
                self.hypotheses.mistakes_on(take_rows(X, rows), label)
                for rows, label in zip(members, labels.values.tolist(), strict=True)
            ]
        )
        sizes, log_count = np.array(list(map(len, members))), math.log(len(self.hypotheses))
        thresholds = best_threshold(sizes, error, noise, log_count)
        # Scaled so that any hypothesis within both thresholds comes before any that is not.
        self.chosen_ = int((mistakes / (thresholds[:, None] + 0.5)).max(axis=0).argmin())
        self.accepted_ = bool((mistakes[:, self.chosen_] <= thresholds).all())
        # With unequal classes, the truth's chance and the bad hypotheses' may peak in different ones.
        bounds = failure_bound(sizes, thresholds, error, noise, log_count)
        self.failure_ = min(float(bounds[0] if sizes[0] == sizes[1] else bounds.sum()), 1.0)
        self.classes_ = labels.values[labels.sorted_order()]
        if not self.accepted_:
            doubt = (
                "No hypothesis fits: the truth may not be among them, or the noise may be higher."
            )
            warnings.warn(doubt, Note, 2)
        return self

    def predict(self, X: Rows) -> Array:
        check_is_fitted(self)
        return self.hypotheses.apply(self.chosen_, indexable(X))
