"""The form in which each stage of a model sees the rows."""

import warnings
from collections.abc import Callable, Sequence

import numpy as np

from unswayed.arrays import Rows
from unswayed.errors import InputError, Note
from unswayed.features.encoder import TextEncoder, locate
from unswayed.features.images import PhotoFeatures, ShapeFeatures, as_images
from unswayed.features.learned import MOST_ROWS_TO_LEARN_FROM, ScaledCells
from unswayed.features.spectral import MOST_GRAPH_ROWS, SpectralEmbedding
from unswayed.features.vectors import cells_of, logs_of, numbers_of, texts_of
from unswayed.stable.cascade import ByStage
from unswayed.stable.settings import Settings
from unswayed.stable.training import RemoteTable, Training
from unswayed.tables.rows import indexable, unmasked, without_negative_zeros
from unswayed.tables.schema import Schema
from unswayed.tables.table import Table, read_table

_OF_TABLES: dict[str, Callable[[Table], Rows]] = {
    "table": lambda table: table,
    "cells": cells_of,
    "logs": logs_of,
    "numbers": numbers_of,
}
_OF_IMAGES = {"shapes": ShapeFeatures(), "photos": PhotoFeatures()}


def read_raw(X: Rows, schema: Schema, columns: Sequence[str] | None = None) -> Rows:
    """Images, if X is an array of more than two dimensions; otherwise a table of canonical cells."""
    if isinstance(X, RemoteTable):
        return X
    X = unmasked(X)
    # Were it enough for one item not to be an image, that item could turn the rest into a table.
    listed = isinstance(X, list | tuple) and any(getattr(row, "ndim", 0) > 1 for row in X)
    if listed and len({getattr(row, "shape", None) for row in X}) > 1:
        raise InputError(
            "the images must all have one size; resize them, or pass a folder to the command."
        )
    if listed or (isinstance(X, np.ndarray) and X.ndim > 2):
        return without_negative_zeros(as_images(X))
    table = read_table(indexable(X), schema, columns)
    for doubt in () if isinstance(X, Table) else table.doubts:
        warnings.warn(doubt.in_python(), Note, 4)
    return table


def natural_features(X: Rows) -> str:
    """By the shape of a row, which is part of the header."""
    if isinstance(X, Table | RemoteTable):
        return "table"
    return "photos" if X.ndim == 4 and X.shape[3] > 2 else "shapes"


class Views:
    """Each name is a `features` setting. What is learned is learned in an order that ignores labels."""

    #: The encoder's revision and digest.
    pinned: tuple[str | None, str | None] = None, None

    def __init__(self, names: Sequence[str], settings: Settings, n_jobs: int | None) -> None:
        self.names, self.settings, self.n_jobs = names, settings, n_jobs
        self.scaled: ScaledCells | None = None
        self.embedding: SpectralEmbedding | None = None

    def learn(self, training: Training) -> Rows:
        """Learn what the threat allows, and return the training rows as the model takes them."""
        X, made = training.X, {}
        self._check(training)
        if "encoder" in self.names:
            self.pinned = locate(str(self.settings.encoder))[-2:]
        self.under_graph = "scaled" if natural_features(X) == "table" else natural_features(X)
        if {"scaled", "spectral"} & set(self.names):
            order = np.asarray(training.trusted_rows())
            if isinstance(X, Table):
                self.scaled = ScaledCells(X[order[:MOST_ROWS_TO_LEARN_FROM]])
        if "spectral" in self.names:
            vectors = made[self.under_graph] = self._view(self.under_graph, X, {})
            inner = order[:MOST_GRAPH_ROWS]
            outer = np.setdiff1d(np.arange(len(X)), inner)
            self.embedding = SpectralEmbedding(
                vectors[inner], self.settings.n_coordinates, self.n_jobs
            )
            placed = self.embedding.between(self.embedding.own_neighbours)
            if len(outer):
                placed = np.vstack([placed, self.embedding.place(vectors[outer])])
            made["spectral"] = placed[np.argsort(np.append(inner, outer))]
        return self(X, made)

    def __call__(self, X: Rows, made: dict[str, Rows] | None = None) -> Rows:
        """X as the model takes it. `made` holds the forms that exist already."""
        known = made or {}
        views = ByStage(lambda place: self._view(self.names[place], X, known), X.shape)
        return views if len(self.names) > 1 else views.view(0)

    def _check(self, training: Training) -> None:
        is_table = isinstance(training.X, Table | RemoteTable)
        for name in self.names:
            if name in ("scaled", "spectral") and not training.threat.trusts_features:
                raise InputError(
                    f"{name!r} features learn from all rows, which only the threat relabel allows."
                )
            if name in (_OF_IMAGES if is_table else ("scaled", "encoder")):
                raise InputError(
                    f"{name!r} features are not for {'tables' if is_table else 'images'}."
                )
        only_numbers = is_table and "numbers" in self.names and "table" not in self.names
        if only_numbers and (wordy := training.X.columns_of_text()):
            warnings.warn(
                f"This method reads only numbers, and ignores the text in {wordy}.", Note, 2
            )
        if "encoder" in self.names and not len(training.X.texts):
            raise InputError("the encoder reads text, and this table has none.")
        if "encoder" in self.names:
            warnings.warn(
                f"The encoder {self.settings.encoder} is trusted, and only text is read.", Note, 2
            )

    def _view(self, name: str, X: Rows, made: dict[str, Rows]) -> Rows:
        if name not in made:
            made[name] = self._make(name, X, made)
        return made[name]

    def _make(self, name: str, X: Rows, made: dict[str, Rows]) -> Rows:
        if name in _OF_IMAGES:
            return _OF_IMAGES[name].transform(X)
        if name == "table" and isinstance(X, RemoteTable):
            return X
        if name in _OF_TABLES:
            return _OF_TABLES[name](read_table(X, Schema()))
        if name == "scaled" and self.scaled is not None:
            return self.scaled(X)
        if name == "spectral" and self.embedding is not None:
            return self.embedding.place(self._view(self.under_graph, X, made))
        return TextEncoder(str(self.settings.encoder), *self.pinned).transform(texts_of(X))
