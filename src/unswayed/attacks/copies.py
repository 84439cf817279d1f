"""Near-copies of a query. Each hashes differently, so one can be found for any partition."""

from typing import Any

import narwhals as nw
import numpy as np
from scipy import sparse

from unswayed.arrays import Array, Native
from unswayed.tables.cells import read_cells
from unswayed.tables.rows import take_rows
from unswayed.tables.schema import Schema

_NUDGE = 1e-3
_NUDGED_CELLS = 16
_LEAST_TEXT_TO_EXTEND = 12


def near_copies(query: Native, count: int, rng: np.random.Generator) -> Native:
    """So many rows, in the query's own container and types."""
    copies = take_rows(query, np.zeros(count, np.int64))
    if sparse.issparse(copies):
        copies.data = _nudged(copies.data.reshape(count, -1), rng).ravel()
        return copies
    if isinstance(copies, np.ndarray) and copies.dtype.kind in "biuf":
        return _nudged(copies.reshape(count, -1), rng).reshape(copies.shape)
    wrapped = nw.from_native(copies, eager_only=True, allow_series=True, pass_through=True)
    if isinstance(wrapped, nw.DataFrame | nw.Series):
        frame = wrapped if isinstance(wrapped, nw.DataFrame) else wrapped.alias("cell").to_frame()
        fixed = [kind in (nw.Categorical, nw.Enum) for kind in frame.schema.dtypes()]
        column, cells = _varied(
            [None if no else c for c, no in zip(frame.row(0), fixed, strict=True)], count, rng
        )
        if not cells:
            return copies
        name, kind = frame.columns[column], frame.schema.dtypes()[column]
        if kind == nw.Object or getattr(frame[name].to_native(), "dtype", None) == np.dtype(object):
            series = nw.new_series("cell", np.fromiter(cells, object), backend=frame.implementation)
        else:
            series = nw.new_series("cell", cells, kind, backend=frame.implementation)
        series = series.alias(name if wrapped is frame else wrapped.name)  # type: ignore[union-attr]
        return (frame.with_columns(series) if wrapped is frame else series).to_native()
    bare = not isinstance(copies[0], list | tuple | np.ndarray)
    first = [copies[0]] if bare else list(copies[0])
    column, cells = _varied(first, count, rng)
    rows = [
        cell if bare else [*first[:column], cell, *first[column + 1 :]] for cell in cells
    ] or copies
    return np.array(rows, dtype=object) if isinstance(copies, np.ndarray) else rows


def _nudged(rows: Array, rng: np.random.Generator) -> Array:
    """Move the largest cells a little: by a share, or by whole steps towards zero."""
    columns = np.argsort(-np.abs(rows[0].astype(np.float64)), kind="stable")[:_NUDGED_CELLS]
    cells = rows[:, columns].astype(np.float64)
    if rows.dtype.kind == "f":
        cells += _NUDGE * np.where(cells == 0, 1, cells) * rng.uniform(-1, 1, cells.shape)
    else:
        cells -= np.sign(cells) * rng.integers(0, np.minimum(np.abs(cells), 3) + 1)
    rows[:, columns] = cells
    return rows


def _varied(row: list[Any], count: int, rng: np.random.Generator) -> tuple[int, list[Any]]:
    """The place of the cell that can best carry a small difference, and values for it."""
    numbers = read_cells(row, Schema(), dates=False).numbers
    lengths = [
        len(cell) if isinstance(cell, str) and np.isnan(n) else 0
        for cell, n in zip(row, numbers, strict=True)
    ]
    sizes = np.where(np.isfinite(numbers), np.abs(numbers), -1)
    fluid = np.where([isinstance(cell, str | float | np.floating) for cell in row], sizes, -1)
    if fluid.max() > 0 or (fluid.max() == 0 and max(lengths) < _LEAST_TEXT_TO_EXTEND):
        place = int(fluid.argmax())
        values = _nudged(np.full((count, 1), numbers[place]), rng)[:, 0].tolist()
        return place, [f"{value:.12e}" for value in values] if isinstance(
            row[place], str
        ) else values
    if max(lengths) < _LEAST_TEXT_TO_EXTEND and sizes.max() > 1:
        place = int(sizes.argmax())
        steps = rng.integers(0, max(sizes[place] // 10, 2), count) * np.sign(numbers[place])
        return place, [int(numbers[place] - step) for step in steps]
    # Most tokenisers drop punctuation, so these marks change the hash and little else.
    place = int(np.argmax(lengths))
    marks = rng.choice(list(".,;:!?-)"), (count * bool(lengths[place]), 6))
    return place, [f"{row[place]} {''.join(ending)}" for ending in marks]
