"""A table as vectors, for methods that need numbers. Each row's vector depends on it alone."""

import math

import numpy as np
from scipy import sparse

from unswayed.arrays import Bools, Floats, Ints, Matrix
from unswayed.compute import kernel
from unswayed.features.cells import CellFeatures, category_tokens
from unswayed.tables.hashing import salt_each
from unswayed.tables.table import Table

_HASHED_COLUMNS = 2**18
_LEAST_WORDS_IN_PROSE = 3
#: At 1, another category would be as far away, by Manhattan distance, as a sevenfold number.
_TEXT_AMONG_LOGS = 0.25
_FAR_BELOW = 16


def numbers_of(table: Table) -> Floats:
    """The numbers as they are, and 0 for every other cell."""
    return np.nan_to_num(table.numbers, nan=0.0, posinf=1e100, neginf=-1e100)


def cells_of(table: Table) -> Matrix:
    """The numbers as they are, then a hashed unit vector for each cell of text."""
    return with_text(numbers_of(table), CellFeatures.of(table))


def logs_of(table: Table) -> Matrix:
    """Like `cells_of`, with each number compressed, so that no unit of measure dominates."""
    return with_text(signed_logs(numbers_of(table)), CellFeatures.of(table), _TEXT_AMONG_LOGS)


def texts_of(table: Table) -> list[str]:
    """Each row's cells of text, joined."""
    texts = table.texts.to_pylist()
    return [". ".join(texts[code] for code in row if code >= 0) for row in table.codes.tolist()]


def with_text(numbers: Floats, features: CellFeatures, length: float = 1.0) -> Matrix:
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
