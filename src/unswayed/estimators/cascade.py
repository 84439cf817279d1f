"""Robust stages for the clear cases and accurate ones for the rest, under one certificate."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from sklearn.utils import Tags, get_tags

from unswayed.errors import InputError
from unswayed.estimators.base import StableClassifier
from unswayed.recipes.base import Recipe
from unswayed.recipes.wrappers import CascadeRecipe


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

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = all(get_tags(stage).input_tags.sparse for stage in self.estimators)
        return tags

    def _method(self) -> CascadeRecipe:
        stages: list[Any] = [
            isinstance(one, StableClassifier) and one._method() for one in self.estimators
        ]
        if not all(isinstance(one, Recipe) and not getattr(one, "trigger", None) for one in stages):
            raise InputError(
                "a stage must be neighbours, partitions without a trigger, or a cascade."
            )
        return CascadeRecipe(tuple(stages), tuple(np.ravel(self.thresholds).tolist()))
