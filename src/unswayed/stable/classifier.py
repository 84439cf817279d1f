"""What the stable classifiers share: numbering the labels, and wrapping radii."""

from collections.abc import Callable
from typing import Any

import numpy as np
from sklearn.base import ClassifierMixin

from unswayed.arrays import Array, Floats, Hashes, Ints, Rows
from unswayed.errors import InputError
from unswayed.learners.shards import MAX_CLASSES
from unswayed.results import Certificate
from unswayed.stable.base import StableEstimator
from unswayed.stable.training import Training
from unswayed.tables.targets import LabelKey, count_honest_labels, exact_key, read_labels

MAX_LABELS = 100_000


class StableClassifier(ClassifierMixin, StableEstimator):
    """Subclasses give label numbers and radii in `decide`."""

    labels: Any = None
    #: Whether one change moves the radius by at most one, so that a cascade can rely on it.
    radius_is_lipschitz = False
    _label_key: Callable[[object], LabelKey] = staticmethod(exact_key)

    def certify(self, X: Rows) -> Certificate:
        """Each query's label, and how many changes to the training table cannot alter it."""
        winners, radii = self.decide(self.read_rows(X))
        abstained = winners < 0
        winners = np.where(abstained, self.label_counts_.argmax(), winners)
        if caps := self.labels_.caps:
            radii = np.minimum(radii, np.array([cap.radius for cap in caps.values()])[winners])
        prediction = self.labels_.values[winners]
        return Certificate(
            prediction=prediction, radius=radii, abstained=abstained, **self._statement(X)
        )

    def predict(self, X: Rows) -> Array:
        """The labels that `certify` gives."""
        return self.certify(X).prediction

    def predict_proba(self, X: Rows) -> Floats:
        """Each class's share of the votes. Only the winner is certified, not the shares."""
        counts = self.tally(self.read_rows(X))
        counts[~counts.any(axis=1), self.label_counts_.argmax()] = 1
        return np.asarray(counts / counts.sum(axis=1, keepdims=True))[
            :, self.labels_.sorted_order()
        ]

    def tally(self, X: Rows) -> Array:
        """Queries by label numbers: the votes for each."""
        raise NotImplementedError

    def decide(self, X: Rows) -> tuple[Ints, Ints]:
        """Label numbers, -1 where nothing votes, and radii."""
        raise NotImplementedError

    def fit_part(
        self, part: "StableClassifier", training: Training, open_labels: bool = False
    ) -> "StableClassifier":
        """Fit a classifier that this one is built from, with the same numbering of labels."""
        part.labels_, part.open_labels_ = self.labels_, self.open_labels_ or open_labels
        return part.fit_training(training)

    def _check_labels(self, n_labels: int, n_rows: int) -> None:
        if n_labels > MAX_LABELS:
            raise InputError(
                f"the target has {len(self.labels_.values):,} labels, and the limit is {MAX_LABELS:,}; "
                "for amounts, use a regressor."
            )

    def _closed_labels(self) -> Any:
        return self.labels

    def _read_targets(self, y: Any, contributors: Hashes | None) -> Array:
        codes, self.labels_ = read_labels(
            y,
            self.threat_,
            key=self._label_key,
            closed=self._closed_labels(),
            contributors=contributors,
        )
        if not self.labels_.closed and len(self.labels_.values) > min(MAX_LABELS, MAX_CLASSES):
            self._check_labels(
                *count_honest_labels(codes, contributors, getattr(self, "budget", 0) or 0)
            )
        self.open_labels_ = self._closed_labels() is None and not self.threat_.only_removes
        self.classes_ = self.labels_.values[self.labels_.sorted_order()]
        self.label_counts_ = np.bincount(codes[codes >= 0], minlength=len(self.classes_))
        return codes
