"""How a model reads its queries: as it read its training rows."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from unswayed.arrays import Hashes, Native
from unswayed.errors import InputError, Note
from unswayed.features.images import as_images
from unswayed.tables.profile import Profile
from unswayed.tables.rows import indexable, unmasked, without_negative_zeros
from unswayed.tables.schema import Layout, Schema
from unswayed.tables.spreading import query_table, training_table
from unswayed.tables.table import Table, read_table
from unswayed.threats import Threat


def read_raw(
    X: Native,
    schema: Schema,
    like: Layout | None = None,
    threat: Threat = Threat(),  # noqa: B008
    owners: Hashes | None = None,
) -> Native:
    """Images, if X is an array of more than two dimensions; otherwise a table of canonical cells.

    Queries are read `like` the training rows. Those are read under a `threat`, with their `owners`.
    """
    notes: list[str] = []

    def build(names: tuple[str, ...] | None, columns: Sequence[Any], schema: Schema) -> Table:
        if like is None:
            table, notes[:] = training_table(names, columns, schema, threat, owners)
            return table
        if like.features and len(columns) != len(like.features):
            raise _wrong_width(len(columns), len(like.features))
        return query_table(like.features or None, columns, schema, like)

    X = unmasked(X)
    # Were it enough for one item not to be an image, that item could turn the rest into a table.
    listed = isinstance(X, list | tuple) and any(getattr(row, "ndim", 0) > 1 for row in X)
    if listed and len({getattr(row, "shape", None) for row in X}) > 1:
        raise InputError(
            "the images must all have one size; resize them, or pass a folder to the command."
        )
    if listed or (isinstance(X, np.ndarray) and X.ndim > 2):
        return without_negative_zeros(as_images(X))
    table = read_table(indexable(X), schema, (like and like.features) or None, build)
    for note in () if isinstance(X, Table) else notes + [one.in_python() for one in table.doubts]:
        warnings.warn(note, Note, 4)
    if not table.shape[1]:
        raise InputError("X has 0 feature(s); at least 1 is required.")
    return table


@dataclass(frozen=True)
class Reader:
    """Attributes:
    width: The number of columns; None for images.
    layout: The training file's, or what a file of the same rows would have.
    profile: What the training columns held, if queries are checked against it.
    """

    schema: Schema
    width: int | None
    layout: Layout
    profile: Profile | None = None

    def __call__(self, X: Native) -> Native:
        rows = read_raw(X, self.schema, self.layout)
        if self.width is None:
            if np.ndim(X) == 3 and np.shape(X)[2] <= 4:
                raise InputError("X looks like one colour image; pass X[None] for a single query.")
            return as_images(X) if isinstance(rows, Table) else rows
        if not isinstance(rows, Table):
            raise InputError("X looks like images, but the model was fitted on a table.")
        if rows.shape[1] != self.width:
            raise _wrong_width(rows.shape[1], self.width)
        return rows


def _wrong_width(found: int, wanted: int) -> InputError:
    return InputError(f"X has {found} features, but the model is expecting {wanted} features.")
