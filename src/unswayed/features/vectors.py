"""A table as vectors, for methods that need numbers. Each row's vector depends on it alone."""

import math
from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from unswayed.arrays import Bools, Floats, Ints, Matrix, Rows
from unswayed.compute import kernel
from unswayed.features.cells import CellFeatures, Rarity, category_tokens
from unswayed.tables.hashing import salt_each
from unswayed.tables.schema import Schema
from unswayed.tables.table import Table, read_table

_HASHED_COLUMNS = 2**18
_LEAST_WORDS_IN_PROSE = 3
#: At 1, another category would be as far away, by Manhattan distance, as a sevenfold number.
_TEXT_AMONG_LOGS = 0.25
_FAR_BELOW = 16
_MOST_DEVIATIONS = 4.0
#: Statistics come from at most this many rows, the first in hash order.
MOST_ROWS_TO_LEARN_FROM = 20_000


@dataclass(frozen=True, eq=False)
class TableVectors:
    """The one encoder of tables for every method that needs vectors. A missing cell is 0.

    Attributes:
        kind: "numbers" as they are; "cells", those and a hashed unit vector for each cell of text;
            "logs", the same with numbers compressed, so that no unit of measure dominates; or
            "scaled", those at unit variance, and text with its rare words weighing most.
        centre, deviation, rarity: What "scaled" learned.
    """

    kind: str
    centre: Floats | None = None
    deviation: Floats | None = None
    rarity: Rarity | None = None

    @classmethod
    def scaled_to(cls, sample: Table) -> "TableVectors":
        """Learned from all rows, which is sound only while their features are trusted."""
        logs = np.ma.masked_invalid(signed_logs(sample.floats))
        centre, deviation = logs.mean(axis=0).filled(0), logs.std(axis=0).filled(0)
        rarity = Rarity.learn(CellFeatures.of(sample))
        return cls("scaled", centre, np.where(deviation > 0, deviation, np.inf), rarity)

    def __call__(self, X: Rows) -> Matrix:
        table = read_table(X, Schema())
        if self.centre is not None and self.deviation is not None:
            with np.errstate(invalid="ignore"):
                scaled = np.nan_to_num((signed_logs(table.floats) - self.centre) / self.deviation)
            numbers = np.clip(scaled, -_MOST_DEVIATIONS, _MOST_DEVIATIONS)
        else:
            numbers = np.nan_to_num(table.floats, nan=0.0, posinf=1e100, neginf=-1e100)
        if self.kind == "numbers":
            return numbers
        features = replace(CellFeatures.of(table), rarity=self.rarity)
        if self.kind == "logs":
            return _with_text(signed_logs(numbers), features, _TEXT_AMONG_LOGS)
        return _with_text(numbers, features, 1.0)


def _with_text(numbers: Floats, features: CellFeatures, length: float) -> Matrix:
    table = features.table
    words = features.words_in_text[table.codes]
    columns = np.flatnonzero(words.any(axis=0))
    short = ((words > 0) & (words < _LEAST_WORDS_IN_PROSE)).T[columns]
    tokens = category_tokens(features.categories()[columns], columns)[short]
    entries: list[tuple[Ints, Ints, Floats]] = [
        (np.nonzero(short)[1], tokens, np.ones(len(tokens)))
    ]
    for column in columns.tolist():
        prose = np.flatnonzero(words[:, column] >= _LEAST_WORDS_IN_PROSE)
        rows, tokens, values = features[prose].words(column)
        entries.append((prose[rows], tokens, values))
    rows, tokens, values = map(np.concatenate, zip(*entries, strict=True))
    places = (salt_each(tokens.view(np.uint64), np.zeros_like(tokens)) % _HASHED_COLUMNS).astype(
        np.int64
    )
    # Adding with bincount keeps the order of a row's colliding entries, and so their rounding.
    cells, cell_of_entry = np.unique(rows * _HASHED_COLUMNS + places, return_inverse=True)
    sums = length * np.bincount(cell_of_entry, values).astype(np.float64)
    text = sparse.csr_array(
        (sums, np.divmod(cells, _HASHED_COLUMNS)), (len(table), _HASHED_COLUMNS)
    )
    return sparse.hstack([sparse.csr_array(numbers), text], format="csr")


@kernel
def signed_logs(numbers: Floats) -> Floats:
    logs = np.empty(numbers.shape)
    for row in range(len(numbers)):
        for column in range(numbers.shape[1]):
            logs[row, column] = math.copysign(
                math.log1p(abs(numbers[row, column])), numbers[row, column]
            )
    return logs


@kernel
def in_one_unit(numbers: Floats) -> Bools:
    """Which rows are all numbers of like size, zeros apart: few are far below the largest."""
    alike = np.empty(len(numbers), np.bool_)
    for row in range(len(numbers)):
        largest, complete, nonzero, small = 0.0, True, 0, 0
        for number in numbers[row]:
            largest, complete = max(largest, abs(number)), complete and math.isfinite(number)
        for number in numbers[row]:
            nonzero += number != 0
            small += 0 < abs(number) < largest / _FAR_BELOW
        alike[row] = complete and 4 * small < max(nonzero, 1)
    return alike
