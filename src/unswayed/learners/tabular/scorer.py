"""All partitions' table models packed into flat arrays, and scored in a fixed order."""

import math
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from unswayed.arrays import Array, Floats, Ints, Matrix, Rows, starts_of
from unswayed.compute import kernel
from unswayed.features.cells import LOG, ROOT, CellFeatures, category_tokens, columns_with
from unswayed.learners.scoring import Rough, copy_exact
from unswayed.learners.tabular.fitting import TableFit
from unswayed.products import add_sparse_product
from unswayed.tables.schema import Schema
from unswayed.tables.table import read_table


@dataclass
class TableScorer:
    """The fits end to end. `counts` has each one's numeric and categorical columns and centres."""

    slot_starts: Ints
    models: Ints
    counts: Ints
    columns: Ints
    scales: Ints
    standard: Floats
    steps: Floats
    centre_numbers: Floats
    centre_categories: Ints
    weights: Floats
    intercepts: Floats
    target_scales: Ints
    vocabulary: Ints
    token_weights: Matrix

    def __post_init__(self) -> None:
        self.width = 4 * max(len(self.intercepts), int(self.columns.max(initial=0)))
        self._categorical, self._prose = columns_with(self.vocabulary)

    @classmethod
    def pack(cls, fits: dict[int, TableFit], slot_starts: Ints) -> "TableScorer":
        def flat(field: str, kind: type) -> Array:
            parts = (getattr(fit, field).ravel() for fit in fits.values())
            return np.concatenate([np.empty(0, kind), *parts], dtype=kind)

        intercepts, target_scales = np.zeros(slot_starts[-1]), np.zeros(slot_starts[-1], np.int64)
        for model, fit in fits.items():
            own = slice(slot_starts[model], slot_starts[model + 1])
            intercepts[own], target_scales[own] = fit.intercepts, fit.target_scale
        counts = [(len(fit.scales), *fit.centre_categories.shape[::-1]) for fit in fits.values()]
        return cls(
            slot_starts,
            np.array(list(fits), dtype=np.int64),
            np.array(counts, dtype=np.int64).reshape(-1, 3),
            flat("columns", np.int64),
            flat("scales", np.int64),
            flat("standard", np.float64).reshape(-1, 4),
            flat("steps", np.float64),
            flat("centre_numbers", np.float32),
            flat("centre_categories", np.int32),
            flat("weights", np.float64),
            intercepts,
            target_scales,
            *_pack_tokens(fits, slot_starts),
        )

    def unpack(self) -> dict[int, TableFit]:
        """What `pack` was given."""
        numbers, categories, centres = self.counts.T
        slots, by_slot = np.diff(self.slot_starts)[self.models], self.token_weights.T.tocsr()

        def cut(array: Array, *shape: Ints) -> list[Array]:
            parts = np.split(array, np.cumsum(np.prod(shape, axis=0)))[:-1]
            sizes = zip(*shape, strict=True)
            return [
                part.reshape(*size, *array.shape[1:])
                for part, size in zip(parts, sizes, strict=True)
            ]

        fits = {}
        for model, *parts in zip(
            self.models.tolist(),
            cut(self.columns, numbers + categories),
            cut(self.scales, numbers),
            cut(self.standard, numbers),
            cut(self.steps, numbers + categories),
            cut(self.centre_numbers, centres, numbers),
            cut(self.centre_categories, centres, categories),
            cut(self.weights, numbers + centres, slots),
            strict=True,
        ):
            first, end = self.slot_starts[model : model + 2]
            tokens = self.vocabulary[by_slot.indices[slice(*by_slot.indptr[first : first + 2])]]
            weights = by_slot.data[by_slot.indptr[first] : by_slot.indptr[end]].reshape(
                end - first, -1
            )
            rest = self.intercepts[first:end], self.target_scales[first], tokens, weights.T
            fits[model] = TableFit._make([*parts, *rest])
        return fits

    def prepare(self, X: Rows) -> CellFeatures:
        return CellFeatures.of(read_table(X, Schema()))

    def rough(self, X: CellFeatures) -> Rough:
        categories = X.categories()
        scores = np.tile(self.intercepts, (X.shape[0], 1))
        add_sparse_product(scores, self._tokens(X, categories), self.token_weights)
        layout = (self.slot_starts, self.models, self.counts, self.columns, self.scales)
        centres = (self.steps, self.centre_numbers, self.centre_categories)
        _add_scores(scores, X.scales(), categories, *layout, self.standard, *centres, self.weights)
        if self.target_scales.any():
            _to_plain_scale(scores, self.target_scales)
        return Rough.exactly(scores, len(self.slot_starts) - 1)

    def refine(self, X: CellFeatures, scores: Floats, queries: Ints, models: Ints) -> Floats:
        return copy_exact(scores, queries, models, self.slot_starts)

    def _tokens(self, X: CellFeatures, categories: Ints) -> Matrix:
        """Queries by the vocabulary, in token order. A token that no model has adds nothing."""
        tokens = category_tokens(categories[self._categorical], self._categorical).ravel()
        rows = np.tile(np.arange(X.shape[0]), len(self._categorical))
        entries = [(rows, tokens, np.ones(len(rows))), *map(X.words, self._prose)]
        rows, tokens, values = map(np.concatenate, zip(*entries, strict=True))
        places = np.searchsorted(self.vocabulary, tokens)
        known = self.vocabulary[np.minimum(places, len(self.vocabulary) - 1)] == tokens
        shape = (X.shape[0], len(self.vocabulary))
        return sparse.csr_array((values[known], (rows[known], places[known])), shape=shape)


def _pack_tokens(fits: dict[int, TableFit], slot_starts: Ints) -> tuple[Ints, Matrix]:
    """Every model's tokens, sorted, and their weights as a CSR matrix of tokens by slots."""
    tokens = np.concatenate([np.empty(0, np.int64), *(fit.tokens for fit in fits.values())])
    vocabulary, places = np.unique(tokens, return_inverse=True)
    starts = starts_of(np.array([len(fit.tokens) for fit in fits.values()], dtype=np.int64))
    lengths = np.zeros(slot_starts[-1], dtype=np.int64)
    values, columns = [np.empty(0, np.float32)], [places[:0]]
    for start, (model, fit) in zip(starts, fits.items(), strict=False):
        lengths[slot_starts[model] : slot_starts[model + 1]] = len(fit.tokens)
        values.append(fit.token_weights.T.ravel())
        columns.append(np.tile(places[start : start + len(fit.tokens)], len(fit.intercepts)))
    parts = (np.concatenate(values), np.concatenate(columns), starts_of(lengths))
    by_slot = sparse.csr_array(parts, shape=(len(lengths), len(vocabulary)))
    return vocabulary, by_slot.T.tocsr()


@kernel
def _add_scores(
    scores: Floats,
    cells: Floats,
    categories: Ints,
    slot_starts: Ints,
    models: Ints,
    counts: Ints,
    columns: Ints,
    scales: Ints,
    standard: Floats,
    steps: Floats,
    centre_numbers: Floats,
    centre_categories: Ints,
    weights: Floats,
) -> None:
    """Every inner loop runs along the queries, so it vectorises without reordering any sum."""
    n_queries = len(scores)
    numbers = np.empty((len(categories), n_queries), np.float32)
    distance, term = np.empty(n_queries, np.float32), np.empty(n_queries)
    next_column = next_number = next_centre_number = next_centre_category = next_weight = 0
    for fit in range(len(models)):
        n_numbers, n_categories, n_centres = counts[fit, 0], counts[fit, 1], counts[fit, 2]
        first_slot = slot_starts[models[fit]]
        sums = np.zeros((slot_starts[models[fit] + 1] - first_slot, n_queries))
        for place in range(n_numbers + n_centres):
            if place < n_numbers:
                raw = cells[scales[next_number], columns[next_column + place]]
                centre, inverse = standard[next_number, 0], standard[next_number, 1]
                floor, ceiling = standard[next_number, 2], standard[next_number, 3]
                step = steps[next_column + place]
                next_number += 1
                for query in range(n_queries):
                    value = (raw[query] - centre) * inverse
                    term[query] = min(max(value, floor), ceiling) if value == value else 0.0
                    numbers[place, query] = term[query] * step
            else:
                for query in range(n_queries):
                    distance[query] = 1
                for column in range(n_numbers):
                    own = centre_numbers[next_centre_number + column]
                    for query in range(n_queries):
                        distance[query] += abs(numbers[column, query] - own)
                for column in range(n_categories):
                    asked = categories[columns[next_column + n_numbers + column]]
                    category = centre_categories[next_centre_category + column]
                    stride = np.float32(steps[next_column + n_numbers + column])
                    for query in range(n_queries):
                        distance[query] += stride if asked[query] != category else np.float32(0)
                next_centre_number += n_numbers
                next_centre_category += n_categories
                for query in range(n_queries):
                    square = distance[query] * distance[query]
                    term[query] = np.float32(1) / (square * square)
            for slot in range(len(sums)):
                weight = weights[next_weight + slot]
                for query in range(n_queries):
                    sums[slot, query] += weight * term[query]
            next_weight += len(sums)
        next_column += n_numbers + n_categories
        for slot in range(len(sums)):
            for query in range(n_queries):
                scores[query, first_slot + slot] += sums[slot, query]


@kernel
def _to_plain_scale(scores: Floats, scales: Ints) -> None:
    for query in range(len(scores)):
        for slot in range(len(scales)):
            if scales[slot] == LOG:
                scores[query, slot] = math.exp(scores[query, slot])
            elif scales[slot] == ROOT:
                scores[query, slot] = max(scores[query, slot], 0.0) ** 2
