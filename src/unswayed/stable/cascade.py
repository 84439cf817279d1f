"""Robust stages for the clear cases and accurate ones for the rest, under one certificate."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.utils import Tags, get_tags

from unswayed.arrays import Array, Ints, Rows
from unswayed.bounds.cascade import cascade
from unswayed.errors import InputError, require_count
from unswayed.stable.base import StableEstimator
from unswayed.stable.classifier import StableClassifier
from unswayed.stable.training import Training
from unswayed.threats import Threat


@dataclass(frozen=True)
class ByStage:
    """The same rows in another form for each stage, each made only when it is asked for."""

    view: Callable[[int], Rows]
    shape: tuple[int, ...]


class CascadeClassifier(StableClassifier):
    """Ask the stages in turn; the first whose own radius reaches its threshold answers.

        >>> from sklearn.datasets import load_digits
        >>> from unswayed import NeighborsClassifier
        >>> X, y = load_digits(return_X_y=True)
        >>> stages = [NeighborsClassifier(n_per_class=60), NeighborsClassifier(3)]
        >>> result = CascadeClassifier(stages, thresholds=[10]).fit(X[1:], y[1:]).certify(X[:1])
        >>> int(result.prediction[0]), int(result.radius[0])
        (0, 49)

    A threshold of t buys accuracy on unclear queries, and costs the clear ones up to t of their
    radius. Where later stages agree and are robust, it can also add up to t.

    Args:
        estimators: Classifiers from most robust to most accurate. All but the last must be
            neighbours, or partitions without spread or run-off. They take this one's threat and labels.
        thresholds: One radius for each stage but the last, which always answers.

    The other arguments are those of `PartitionClassifier`.
    """

    n_jobs = None

    def __init__(
        self,
        estimators: Sequence[StableClassifier],
        thresholds: Sequence[int] = (),
        *,
        threat: str = "add_remove",
        labels: Any = None,
    ) -> None:
        self.estimators = estimators
        self.thresholds = thresholds
        self.threat = threat
        self.labels = labels

    def parts(self) -> Iterable[StableEstimator]:
        return self.estimators_

    def describe(self) -> str:
        return "; then ".join(stage.describe() for stage in self.estimators_)

    def decide(self, X: Rows) -> tuple[Ints, Ints]:
        return self._ask(X)[:2]

    def tally(self, X: Rows) -> Array:
        """The votes of the stage that answers."""
        tallies = np.array([stage.tally(seen) for stage, seen in self._with_inputs(X)])
        return np.asarray(tallies[self._ask(X)[2], np.arange(tallies.shape[1])])

    def stages(self, X: Rows) -> list[tuple[StableEstimator, Rows]]:
        return [leaf for stage, seen in self._with_inputs(X) for leaf in stage.stages(seen)]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = all(get_tags(stage).input_tags.sparse for stage in self.estimators)
        return tags

    def _fit(self, training: Training) -> None:
        self._check()
        self.estimators_: list[StableClassifier] = []
        for place, stage in enumerate(map(clone, self.estimators)):
            own = replace(training, X=_input(training.X, place))
            guarded = place < len(self.thresholds)
            if guarded and training.threat.only_removes:
                own = replace(own, threat=Threat())  # The bound needs changes that can be undone.
            # A guarded stage's radius must not jump when the last row of some label goes.
            self.estimators_.append(self.fit_part(stage, own, guarded and not self.labels_.closed))

    def _check(self) -> None:
        if np.ndim(self.thresholds) != 1 or len(self.thresholds) != len(self.estimators) - 1:
            raise InputError("a cascade needs a list with a threshold for each stage but the last.")
        for threshold in self.thresholds:
            require_count("threshold", threshold, 1)
        for place, stage in enumerate(self.estimators):
            if (
                not isinstance(stage, StableClassifier)
                or hasattr(stage, "settings")
                or getattr(stage, "trigger", None)
            ):
                raise InputError(
                    "a stage must be neighbours, partitions without a trigger, or a cascade."
                )
            if place < len(self.thresholds) and not stage.radius_is_lipschitz:
                raise InputError(
                    "only a cascade's last stage can have spread or a run-off, or be a cascade."
                )

    def _with_inputs(self, X: Rows) -> list[tuple[StableClassifier, Rows]]:
        return [(stage, _input(X, place)) for place, stage in enumerate(self.estimators_)]

    def _ask(self, X: Rows) -> tuple[Ints, Ints, Ints]:
        answers = np.array([stage.decide(seen) for stage, seen in self._with_inputs(X)])
        return cascade(answers[:, 0], answers[:, 1], np.array(self.thresholds, dtype=np.int64))


def _input(X: Rows, place: int) -> Rows:
    return X.view(place) if isinstance(X, ByStage) else X
