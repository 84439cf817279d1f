"""Recipes for the models that wrap others."""

import warnings
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from unswayed.arrays import Rows
from unswayed.bounds.switch import Condition, all_hold
from unswayed.errors import InputError, Note, require_count
from unswayed.features.encoder import Encoder
from unswayed.features.images import ImageVectors
from unswayed.features.spectral import SpectralEmbedding
from unswayed.features.vectors import MOST_ROWS_TO_LEARN_FROM, TableVectors
from unswayed.learners.reuse import Reuse
from unswayed.models.wrappers import Cascade, Featured, Switch
from unswayed.recipes.base import Recipe
from unswayed.recipes.settings import Settings
from unswayed.recipes.training import Training
from unswayed.threats import Threat


@dataclass(frozen=True)
class FeatureRecipe(Recipe):
    """`name` is a value of the setting `features`."""

    name: str
    inner: Recipe
    settings: Settings

    @property
    def moves_by_one(self) -> bool:
        return self.inner.moves_by_one

    def fit(self, training: Training, reuse: Reuse) -> Featured:
        features, seen = self._learn(training)
        return Featured(features, self.inner.fit(replace(training, features=seen), reuse))

    def _learn(self, training: Training) -> tuple[Any, Rows]:
        """What is learned is learned in an order that ignores labels."""
        name, X, encoder = self.name, training.X, str(self.settings.encoder)
        order = training.trusted_rows() if name in ("scaled", "spectral") else np.arange(0)
        if order is None:
            raise InputError(
                f"{name!r} features learn from all rows, which only the threat relabel allows."
            )
        if name == "spectral":
            return SpectralEmbedding.learn(X, order, self.settings.n_coordinates, training.n_jobs)
        features: Any = ImageVectors(name) if name in ("shapes", "photos") else TableVectors(name)
        if name == "scaled":
            features = TableVectors.scaled_to(X[order[:MOST_ROWS_TO_LEARN_FROM]])
        elif name == "encoder":
            if not len(X.texts):
                raise InputError("the encoder reads text, and this table has none.")
            warnings.warn(f"The encoder {encoder} is trusted, and only text is read.", Note, 2)
            features = Encoder(encoder, None, None).pinned()
        elif name == "numbers" and training.source.is_table and (wordy := X.columns_of_text()):
            warnings.warn(
                f"This method reads only numbers, and ignores the text in {wordy}.", Note, 2
            )
        return features, features(X)


@dataclass(frozen=True)
class CascadeRecipe(Recipe):
    stages: tuple[Recipe, ...]
    thresholds: tuple[int, ...]

    def __post_init__(self) -> None:
        if len(self.thresholds) != len(self.stages) - 1:
            raise InputError("a cascade needs a list with a threshold for each stage but the last.")
        for threshold in self.thresholds:
            require_count("threshold", threshold, 1)
        if not all(stage.moves_by_one for stage in self.stages[:-1]):
            raise InputError(
                "only a cascade's last stage can have spread or a run-off, or be a cascade."
            )

    def fit(self, training: Training, reuse: Reuse) -> Cascade:
        guarded = training
        if training.threat.only_removes:
            # The bound needs changes that can be undone, and a radius that does not jump when the
            # last row of some label goes.
            guarded = replace(training, threat=Threat(), open_labels=not training.closed_labels)
        stages = [stage.fit(guarded, reuse) for stage in self.stages[:-1]]
        return Cascade(
            (*stages, self.stages[-1].fit(training, reuse)), tuple(map(int, self.thresholds))
        )


@dataclass(frozen=True)
class SwitchRecipe(Recipe):
    """Use `first` where all of some conditions on the table hold, and `second` otherwise.

    The one that is not in use is fitted too only if the switch is within `reach` changes.
    """

    first: Recipe
    second: Recipe
    conditions: Callable[[Training], Iterable[Condition]]
    reach: int

    def fit(self, training: Training, reuse: Reuse) -> Switch:
        hold, safe = all_hold(self.conditions(training), self.reach)
        used, other = (self.first, self.second) if hold else (self.second, self.first)
        return Switch(
            used.fit(training, reuse),
            other.fit(training, reuse) if safe < self.reach else None,
            safe,
        )
