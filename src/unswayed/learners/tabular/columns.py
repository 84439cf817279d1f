"""How one partition reads each column: as numbers on some scale, as categories, or as prose."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import sparse

from unswayed.arrays import Floats, Ints, Matrix
from unswayed.features.cells import LOG, PLAIN, ROOT, CellFeatures
from unswayed.products import add_sparse_product

_MOST_DEVIATIONS = 3.0
#: How far past its own rows, in deviations, a partition follows a trend.
_REACH = 3.0
_LEAST_WORDS_IN_PROSE = 2


class Bag(NamedTuple):
    """One column of prose: a CSR matrix of rows by `tokens`, and the rows' inner products."""

    tokens: Ints
    matrix: Matrix
    gram: Floats


class Block(NamedTuple):
    """Rows as one partition reads them. Both arrays are columns by rows."""

    numbers: Floats
    categories: Ints
    bags: list[Bag]

    def first(self, count: int) -> "Block":
        numbers, categories = self.numbers[:, :count].copy(), self.categories[:, :count].copy()
        bags = [Bag(bag.tokens, None, bag.gram[:count, :count]) for bag in self.bags]
        return Block(numbers, categories, bags)


@dataclass(frozen=True)
class Reading:
    """The columns that vary within a partition. One of numbers with gaps is categorical too."""

    numeric: Ints
    categorical: Ints
    prose: Ints
    #: For each numeric column: its scale, and its centre, 1 / deviation, floor and ceiling there.
    scale: Ints
    standard: Floats

    @classmethod
    def learn(cls, rows: CellFeatures) -> "Reading":
        scales = rows.scales()
        least, most = np.fmin.reduce(scales, axis=2), np.fmax.reduce(scales, axis=2)
        numeric = np.flatnonzero(most[PLAIN] > least[PLAIN])
        scales, least, most = scales[:, numeric], least[:, numeric], most[:, numeric]
        present = ~np.isnan(scales[PLAIN])
        count = present.sum(axis=1)
        centre = np.where(present, scales, 0).sum(axis=2) / count
        centred = np.where(present, scales - centre[:, :, None], 0)
        deviation = np.sqrt((centred * centred).sum(axis=2) / count)
        units = centred / deviation[:, :, None]
        skew = np.abs((units * units * units).sum(axis=2)) / count
        skew[ROOT, least[PLAIN] < 0] = skew[LOG, least[PLAIN] <= 0] = np.inf
        scale = np.where(np.isnan(skew), np.inf, skew).argmin(axis=0)
        chosen = scale, np.arange(len(numeric))
        centre, inverse = centre[chosen], 1 / np.maximum(deviation[chosen], 1e-150)
        floor = np.maximum((least[chosen] - centre) * inverse - _REACH, -_MOST_DEVIATIONS - _REACH)
        ceiling = np.minimum((most[chosen] - centre) * inverse + _REACH, _MOST_DEVIATIONS + _REACH)

        categories = np.sort(rows.categories(), axis=1)
        distinct = 1 + (categories[:, 1:] != categories[:, :-1]).sum(axis=1)
        words = rows.words_in_text[rows.table.codes]
        texts = np.count_nonzero(words, axis=0)
        wordy = words.sum(axis=0) >= _LEAST_WORDS_IN_PROSE * np.maximum(texts, 1)
        prose = wordy & (distinct > np.minimum(texts / 2, 100)) & (distinct > 1)
        standard = np.stack([centre, inverse, floor, ceiling], axis=1)
        categorical = np.flatnonzero((distinct > 1) & ~prose)
        return cls(numeric, categorical, np.flatnonzero(prose), scale, standard)

    def read(self, rows: CellFeatures) -> Block:
        centre, inverse, floor, ceiling = self.standard.T[:, :, None]
        numbers = (rows.scales()[self.scale, self.numeric] - centre) * inverse
        numbers = np.where(np.isnan(numbers), 0, np.minimum(np.maximum(numbers, floor), ceiling))
        bags = [_bag(rows, column) for column in self.prose]
        return Block(numbers, rows.categories()[self.categorical], bags)


def _bag(rows: CellFeatures, column: int) -> Bag:
    owners, tokens, values = rows.words(column)
    vocabulary, places = np.unique(tokens, return_inverse=True)
    count = rows.shape[0]
    starts = np.searchsorted(owners, np.arange(count + 1))
    matrix = sparse.csr_array((values, places, starts), shape=(count, len(vocabulary)))
    gram = np.zeros((count, count))
    add_sparse_product(gram, matrix, matrix.T.tocsr())
    return Bag(vocabulary, matrix, gram)
