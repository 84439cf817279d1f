"""Each cell of a table in the forms that the table learner may choose from."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from unswayed.arrays import Array, Floats, Ints
from unswayed.compute import kernel
from unswayed.features.text import bags_of, text_bytes
from unswayed.tables.hashing import hash_texts
from unswayed.tables.table import Table

#: A number as it is, its square root and its logarithm.
PLAIN, ROOT, LOG = range(3)
_LARGEST = 1e100
_NUMBER, _MISSING = -1, -2
# A token is a column's place, then a bit for "a category", then 31 bits of hash.
_CATEGORY_BIT, _COLUMN_SHIFT = 1 << 31, 32


@dataclass(frozen=True)
class Rarity:
    """The inverse document frequency of each token, and last that of a token never seen."""

    tokens: Ints
    weights: Floats

    @classmethod
    def learn(cls, rows: "CellFeatures") -> "Rarity":
        columns = np.flatnonzero((rows.words_in_text[rows.table.codes] > 1).any(axis=0)).tolist()
        found = np.concatenate(
            [np.empty(0, np.int64), *(rows.words(column)[1] for column in columns)]
        )
        tokens, counts = np.unique(found, return_counts=True)
        # A token in next to no row cannot link two texts, so it gains nothing from being rarer.
        return cls(
            tokens, np.log(1 + rows.shape[0] / (np.append(counts, 0) + 0.03 * rows.shape[0]))
        )

    def of(self, tokens: Ints) -> Floats:
        places = np.searchsorted(self.tokens, tokens)
        return self.weights[np.where(np.append(self.tokens, -1)[places] == tokens, places, -1)]


@dataclass(frozen=True)
class CellFeatures:
    """A table, with a few facts about each of its distinct texts."""

    table: Table
    category_of_text: Ints
    words_in_text: Ints
    text_data: Array
    text_starts: Ints
    rarity: Rarity | None = None

    @classmethod
    def of(cls, table: Table) -> "CellFeatures":
        data, starts = text_bytes(table.texts)
        spaces = np.diff(np.searchsorted(np.flatnonzero(data == ord(" ")), starts))
        # Scripts without spaces still count as prose once they are long.
        words = np.maximum(spaces + 1, np.diff(starts) // 12)
        categories = (hash_texts(table.texts) >> np.uint64(33)).astype(np.int32)
        # The last entries serve the code -1, of a cell that is not text.
        categories = np.append(categories, np.int32(_NUMBER))
        return cls(table, categories, np.append(words, 0), data, starts)

    @property
    def shape(self) -> tuple[int, ...]:
        return self.table.shape

    def __getitem__(self, rows: Any) -> "CellFeatures":
        return replace(self, table=self.table[rows])

    def scales(self) -> Floats:
        """Three scales by columns by rows; NaN where a cell is not a number."""
        return on_three_scales(self.table.floats)

    def categories(self) -> Ints:
        """Columns by rows: a hash of the text, or one value for all numbers and one for missing."""
        categories = self.category_of_text[self.table.codes]
        categories[np.isnan(self.table.numbers) & (categories == _NUMBER)] = _MISSING
        return np.ascontiguousarray(categories.T)

    def words(self, column: int) -> tuple[Ints, Ints, Floats]:
        """(row, token, value) entries for one column read as prose."""
        codes = self.table.codes[:, column].astype(np.int64)
        rows, tokens, values = bags_of(self.text_data, self.text_starts, codes)
        tokens += int(column) << _COLUMN_SHIFT
        if self.rarity is not None:
            values = values * self.rarity.of(tokens)
            values /= np.sqrt(np.bincount(rows, values**2))[rows]
        return rows, tokens, values


def category_tokens(categories: Ints, columns: Ints) -> Ints:
    """A token for each category of these columns, distinct from every token of prose."""
    hashes = categories.astype(np.int64) & (_CATEGORY_BIT - 1)
    return np.asarray(hashes + _CATEGORY_BIT + (columns[:, None] << _COLUMN_SHIFT))


def columns_with(tokens: Ints) -> tuple[Ints, Ints]:
    """The columns that these tokens read as categories, and those that they read as prose."""
    kinds = np.unique(tokens >> (_COLUMN_SHIFT - 1))
    return kinds[kinds & 1 == 1] >> 1, kinds[kinds & 1 == 0] >> 1


@kernel
def on_three_scales(numbers: Floats) -> Floats:
    scales = np.empty((3, numbers.shape[1], len(numbers)))
    for row in range(len(numbers)):
        for column in range(numbers.shape[1]):
            value = numbers[row, column]
            value = math.copysign(_LARGEST, value) if abs(value) > _LARGEST else value
            scales[PLAIN, column, row] = value
            scales[ROOT, column, row] = 0.0 if value < 0 else math.sqrt(value)
            scales[LOG, column, row] = -_LARGEST if value <= 0 else math.log(value)
    return scales
