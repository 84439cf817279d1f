"""All partitions' table models packed into flat arrays, and scored in a fixed order."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from unswayed.arrays import Array, Floats, Ints, Matrix, Native, starts_of
from unswayed.errors import InputError
from unswayed.features.cells import CellFeatures, category_tokens, columns_with
from unswayed.learners.scoring import Rough, copy_exact
from unswayed.learners.tabular.fitting import TableFit
from unswayed.learners.tabular.sums import add_scores, to_plain_scale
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
    holdings = "at least 24 training rows of each partition, which can be read back"

    def __post_init__(self) -> None:
        self.width = 2 * max(len(self.intercepts), int(self.columns.max(initial=0)))
        self._categorical, self._prose = columns_with(self.vocabulary)
        used = (self.columns, self._categorical, self._prose, self.counts[:, :2] - 1)
        self._last_column = max(columns.max(initial=0) for columns in used)

    @classmethod
    def pack(cls, fits: dict[int, TableFit], slot_starts: Ints) -> "TableScorer":
        def flat(field: str, kind: type) -> Array:
            parts = (getattr(fit, field).ravel() for fit in fits.values())
            return np.concatenate([np.empty(0, kind), *parts], dtype=kind)

        intercepts, target_scales = np.zeros(slot_starts[-1]), np.zeros(slot_starts[-1], np.int64)
        for model, fit in fits.items():
            own = slice(slot_starts[model], slot_starts[model + 1])
            intercepts[own], target_scales[own] = fit.intercepts, fit.target_scale
        counts = [(len(fit.scales), *fit.centre_categories.shape) for fit in fits.values()]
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
            cut(self.centre_numbers, numbers, centres),
            cut(self.centre_categories, categories, centres),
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

    def prepare(self, X: Native) -> CellFeatures:
        features = X if isinstance(X, CellFeatures) else CellFeatures.of(read_table(X, Schema()))
        if self._last_column >= features.shape[1]:
            raise InputError(
                f"X has {features.shape[1]} features, which is fewer than were fitted."
            )
        return features

    def rough(self, X: CellFeatures) -> Rough:
        categories = X.categories()
        scores = np.tile(self.intercepts, (X.shape[0], 1))
        add_sparse_product(scores, self._tokens(X, categories), self.token_weights)
        layout = (self.slot_starts, self.models, self.counts, self.columns, self.scales)
        centres = (self.steps, self.centre_numbers, self.centre_categories)
        add_scores(scores, X.scales(), categories, *layout, self.standard, *centres, self.weights)
        if self.target_scales.any():
            to_plain_scale(scores, self.target_scales)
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
