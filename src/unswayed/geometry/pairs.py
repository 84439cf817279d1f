"""Pairs of rows that are close together but have different labels."""

from collections.abc import Callable
from functools import partial

import numpy as np

from unswayed.arrays import Array, Bools, Floats, Ints, Matrix
from unswayed.compute import blocks, in_threads, kernel, tracked
from unswayed.geometry.search import within
from unswayed.geometry.space import Space

#: Past this many pairs, a block lists only a sample of its own, of at most as many again in all.
MOST_PAIRS = 5_000_000
_ROWS, _QUERIES, _STRIDE = 4_096, 512, 64


def close_pairs(X: Matrix, codes: Ints, metric: str, distance: float) -> tuple[Ints, Floats, bool]:
    """Pairs by (row, row) within the distance, their keys, and whether those are all of them.

    The metric is one of a `Space`, or for dense rows "chebyshev" or "hamming".
    """
    order = np.argsort(codes, kind="stable")
    codes, complete, room = codes[order], True, MOST_PAIRS
    pairs: list[Ints] = [np.empty((0, 2), np.int64)]
    keys: list[Floats] = [np.empty(0)]
    # Sorted by label, a row need be compared only with rows of earlier labels.
    first = int(np.searchsorted(codes, codes[0], side="right"))
    chunks = [slice(first + c.start, first + c.stop) for c in blocks(len(codes) - first, _ROWS)]
    fair = MOST_PAIRS // (max(len(chunks), 1) * (len(codes) // _QUERIES + 1)) + 1
    rng = np.random.default_rng(0)
    for chunk in tracked(chunks, len(chunks), "Pairing rows"):
        near, measure = _comparison(X[order[chunk]], metric, distance)

        def compare(
            span: slice, chunk: slice = chunk, near: Callable[[Matrix], Bools] = near
        ) -> Ints:
            return np.flatnonzero(near(X[order[span]]) & (codes[span, None] < codes[chunk]))

        spans = blocks(int(np.searchsorted(codes, codes[chunk.stop - 1])), _QUERIES)
        for span, found in zip(spans, in_threads(compare, spans, "Comparing"), strict=True):
            if len(found) > max(room, fair):
                found, complete = rng.choice(found, fair, replace=False, shuffle=False), False
            if len(found):
                room -= len(found)
                own, other = np.divmod(found, chunk.stop - chunk.start)
                pairs.append(np.column_stack([order[span][own], order[chunk][other]]))
                keys.append(measure(X[order[span]], own, other))
    return np.concatenate(pairs), np.concatenate(keys), complete


def _comparison(
    rows: Matrix, metric: str, distance: float
) -> tuple[Callable[[Matrix], Bools], Callable[[Matrix, Ints, Ints], Floats]]:
    """Which of these rows are near some queries, and the keys of chosen pairs."""
    if metric in ("chebyshev", "hamming"):
        slack, most = (0.0, int(distance)) if metric == "hamming" else (distance, 0)
        # The cells that vary most come first, so that a far pair is dismissed soonest.
        cells = np.argsort(-rows.std(axis=0))
        sorted_rows = rows.take(cells, axis=1)
        return (
            lambda X: differing_cells(X.take(cells, axis=1), sorted_rows, slack, most) <= most,
            partial(_cell_keys, metric == "hamming", rows),
        )
    space = Space(rows, metric)

    def near(X: Matrix) -> Bools:
        X = space.place(X)
        return within(space, X, space.rough(X), slice(0, _QUERIES), distance)

    return near, lambda X, own, other: space.exact(space.place(X), own, other)


@kernel
def differing_cells(X: Array, rows: Array, slack: float, most: int) -> Array:
    """Queries by rows: the cells that differ by more than the slack, counted until they pass `most`."""
    counts = np.empty((len(X), len(rows)), np.int32)
    for row in range(len(rows)):
        for query in range(len(X)):
            count = 0
            for start in range(0, X.shape[1], _STRIDE):
                own, other = X[query, start : start + _STRIDE], rows[row, start : start + _STRIDE]
                for cell in range(len(own)):
                    count += int(abs(np.float64(own[cell]) - np.float64(other[cell])) > slack)
                if count > most:
                    break
            counts[query, row] = count
    return counts


@kernel
def _cell_keys(counting: bool, rows: Array, X: Array, queries: Ints, others: Ints) -> Floats:
    keys = np.zeros(len(queries))
    for pair in range(len(keys)):
        for cell in range(X.shape[1]):
            gap = abs(np.float64(X[queries[pair], cell]) - np.float64(rows[others[pair], cell]))
            keys[pair] = keys[pair] + (gap > 0) if counting else max(keys[pair], gap)
    return keys
