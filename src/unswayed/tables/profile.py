"""What the training columns held, so that a query unlike them is not passed off as certified.

It only withholds a certificate or stops a run. It never changes a prediction, so it needs no cap.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from unswayed.arrays import Array, Bools, Floats, Hashes, Ints
from unswayed.compute import blocks
from unswayed.errors import InputError
from unswayed.tables.cells import DATE, DECIMAL_COMMA, MISFIT, NOT_TEXT, THOUSANDS_COMMA
from unswayed.tables.hashing import hash_texts
from unswayed.tables.table import Table, numbered

#: A number is far out if it is beyond the training range by `FAR` times that range, and by `LARGE`
#: times the largest number. Added rows can only make both limits wider.
FAR, LARGE = 20, 5
#: A kind of cell is rare in a column if under one in this many has it.
RARE = 20
_MOST_TEXTS, _MOST_CATEGORIES, _FEWEST_TO_STOP = 1000, 50, 3
_MARKS = (DATE, DECIMAL_COMMA, THOUSANDS_COMMA)
_CAUSES = (
    "",
    "numbers far outside those of the training rows; check their unit, or train without it",
    "numbers, where the training rows have words",
    "words, or other units or none, where the training rows have nothing like them",
    "plain numbers, where the training rows have dates; write them like 2024-01-31",
    "dates, where the training rows have plain numbers",
    "numbers like 1,234, which the training file's separator has read the other way; "
    "give the decimal mark of both files with --decimal",
    "cells that are not objects, or lists of the same length, as in the training rows",
    "none of the training rows' categories; spell them alike, or leave the column out",
)
_FAR_OUT, _NUMBERS, _WORDS, _NOT_DATES, _DATES, _COMMA, _MISFIT, _RENAMED = range(1, len(_CAUSES))


@dataclass(frozen=True, eq=False)
class Profile:
    """Attributes:
    counts: Columns by cells that are numbers, numbers but not 0, text, and each of `_MARKS`.
    texts: The hashes of a column's distinct texts, if it has any and they are few.
    """

    counts: Ints
    low: Floats
    high: Floats
    texts: dict[int, Hashes]

    @classmethod
    def of(cls, table: Table) -> "Profile":
        width = table.shape[1]
        counts, (low, high) = np.zeros((width, 6), np.int64), np.full((2, width), np.nan)
        for block in blocks(len(table), 2**17 // width + 1):
            numbers = table.numbers[block]
            low, high = (
                np.fmin(low, np.fmin.reduce(numbers)),
                np.fmax(high, np.fmax.reduce(numbers)),
            )
            counts[:, 0] += (numbers == numbers).sum(axis=0, dtype=np.int32)
            counts[:, 1] -= (numbers == 0).sum(axis=0, dtype=np.int32)
            if len(table.texts):
                counts[:, 2] += (table.codes[block] != NOT_TEXT).sum(axis=0, dtype=np.int32)
        counts[:, 1] += counts[:, 0]
        for column, marks in table.marks.items():
            counts[column, 3:] = np.bincount(marks, minlength=MISFIT)[list(_MARKS)]
        texts = {}
        for column in np.flatnonzero(counts[:, 2]).tolist():
            used = np.flatnonzero(np.bincount(table.codes[:, column] + 1)[1:])
            if len(used) <= _MOST_TEXTS:
                texts[column] = np.unique(hash_texts(table.texts.take(used)))
        return cls(counts, low, high, texts)

    @classmethod
    def joined(cls, pieces: Sequence["Profile"]) -> "Profile":
        """Of the pieces' rows together."""
        counts, texts = np.sum([one.counts for one in pieces], axis=0), dict[int, Hashes]()
        for column in np.flatnonzero(counts[:, 2]).tolist():
            own = [one for one in pieces if one.counts[column, 2]]
            if all(column in one.texts for one in own):
                distinct = np.unique(np.concatenate([one.texts[column] for one in own]))
                texts |= {column: distinct} if len(distinct) <= _MOST_TEXTS else {}
        low, high = np.array([(one.low, one.high) for one in pieces]).swapaxes(0, 1)
        return cls(counts, np.fmin.reduce(low), np.fmax.reduce(high), texts)

    def odd_rows(self, table: Table) -> tuple[Bools, str]:
        """The queries with a cell unlike its column, and what is odd about the first such column.

        Raises an error if that is so of most of a column, which is then no accident.
        """
        causes = self._causes(table)
        if not (counts := np.count_nonzero(causes, axis=0)).any():
            return np.zeros(len(table), bool), ""
        filled = (causes > 0) | ~np.isnan(table.numbers) | (table.codes != NOT_TEXT)
        mostly = (2 * counts > filled.sum(axis=0)) & (counts >= _FEWEST_TO_STOP)
        mostly &= RARE * counts > len(table)
        column = int((mostly if mostly.any() else counts > 0).argmax())
        name = (table.names or numbered(table.shape[1]))[column].removesuffix("[0]")
        cause = _CAUSES[np.bincount(causes[:, column])[1:].argmax() + 1]
        if mostly.any():
            raise InputError(f"in the queries, column {name!r} has {cause}.")
        return np.asarray(causes.any(axis=1)), f"column {name!r} has {cause}"

    @cached_property
    def _limits(self) -> tuple[Floats, Floats, Floats, Array]:
        """Each column's lowest, highest and least positive number, and the cause for one outside."""
        numbers, nonzero, texts = self.counts.T[:3]
        # A column that is nearly all zeros, such as a rare word's count, shows no range.
        has_range = RARE * nonzero > numbers
        with np.errstate(all="ignore"):
            span, size = self.high - self.low, np.maximum(self.high, -self.low)
            margin = np.where(has_range, np.maximum(FAR * span, LARGE * size), np.inf)
            least = np.where(self.low > span, self.low / FAR, 0)
            margin[is_words := RARE * numbers < texts] = 0
            low, high = self.low - margin, self.high + margin
        none = is_words & (numbers == 0)
        causes = np.where(is_words, _NUMBERS, _FAR_OUT).astype(np.int8)
        return np.where(none, np.inf, low), np.where(none, -np.inf, high), least, causes

    def _causes(self, table: Table) -> Array:
        (low, high, least, outside), own = self._limits, table.numbers
        causes: Array = ((own < low) | (own > high) | ((own < least) & (own > 0))) * outside
        numbers, _, texts, dates, decimals, thousands = self.counts.T
        for column in {*table.marks, *np.flatnonzero(dates).tolist()}:
            marks, own = table.marks.get(column, np.zeros(len(table), np.int8)), causes[:, column]
            if RARE * (numbers[column] - dates[column]) < dates[column]:
                own[(marks != DATE) & ~np.isnan(table.numbers[:, column])] = _NOT_DATES
            own[(marks == DATE) & (RARE * dates[column] < numbers[column])] = _DATES
            own[(marks == DECIMAL_COMMA) & (thousands[column] > decimals[column])] = _COMMA
            own[(marks == THOUSANDS_COMMA) & (decimals[column] > thousands[column])] = _COMMA
            own[marks == MISFIT] = _MISFIT
        for column in (
            np.flatnonzero(table.codes.max(axis=0) != NOT_TEXT).tolist() if len(table.texts) else ()
        ):
            known = self.texts.get(column, np.empty(0, np.uint64))
            is_rare = RARE * texts[column] < numbers[column]
            is_category = len(table) >= RARE and 1 < len(known) <= min(
                _MOST_CATEGORIES, texts[column] / RARE
            )
            if is_rare or is_category:
                rows = np.flatnonzero(table.codes[:, column] != NOT_TEXT)
                used, places = np.unique(table.codes[rows, column], return_inverse=True)
                new = ~np.isin(hash_texts(table.texts.take(used)), known)
                # A new category or two is usual. A whole new set is another way to spell them.
                if is_rare or (new.all() and len(used) >= 0.75 * len(known)):
                    causes[rows[new[places]], column] = _WORDS if is_rare else _RENAMED
        return causes
