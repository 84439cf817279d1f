"""Changes to a training table, and the table after them."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from unswayed.arrays import Array, Native
from unswayed.tables.rows import count_rows, stack_rows, take_rows


class Move(NamedTuple):
    """One change: remove a row, add `rows` with `target`, or both; or give `relabel` that target."""

    remove: int | None = None
    rows: Native = None
    relabel: int | None = None
    target: Any = None
    contributor: str | None = None


class Dataset(NamedTuple):
    """The arguments of `fit`, with the targets and contributors as arrays of objects."""

    X: Native
    y: Array
    groups: Array | None

    def after(self, moves: Sequence[Move]) -> "Dataset":
        y, kept = self.y.copy(), np.ones(len(self.y), bool)
        for move in moves:
            if move.relabel is not None:
                y[move.relabel] = move.target
            if move.remove is not None:
                kept[move.remove] = False
        X = self.X if kept.all() else take_rows(self.X, np.flatnonzero(kept))
        rest = Dataset(X, y[kept], None if self.groups is None else self.groups[kept])
        added = additions(moves)
        if added is None:
            return rest
        groups = None if rest.groups is None else np.append(rest.groups, np.asarray(added.groups))
        return Dataset(stack_rows([rest.X, added.X]), np.append(rest.y, added.y), groups)


def additions(moves: Sequence[Move]) -> Dataset | None:
    """The rows that these moves add."""
    adding = [move for move in moves if move.rows is not None]
    if not adding:
        return None
    sizes = [count_rows(move.rows) for move in adding]
    y = np.repeat(np.fromiter((move.target for move in adding), object), sizes)
    names = np.repeat(np.fromiter((move.contributor for move in adding), object), sizes)
    return Dataset(stack_rows([move.rows for move in adding]), y, names if names[0] else None)
