"""Pairs of rows that are close together but have different labels."""

import numpy as np

from unswayed.arrays import Floats, Ints, Matrix
from unswayed.compute import blocks, in_threads, tracked
from unswayed.errors import InputError
from unswayed.geometry.search import within
from unswayed.geometry.space import Space

MAX_PAIRS = 30_000_000
_ROWS, _QUERIES = 4_096, 512


def close_pairs(X: Matrix, codes: Ints, metric: str, distance: float) -> tuple[Ints, Floats]:
    """Pairs by (row, row) within the distance, and their keys."""
    order = np.argsort(codes, kind="stable")
    codes = codes[order]
    pairs, total = [np.empty((0, 2), np.int64)], 0
    keys: list[Floats] = [np.empty(0)]
    # Sorted by label, a row need be compared only with rows of earlier labels.
    first = int(np.searchsorted(codes, codes[0], side="right"))
    chunks = [slice(first + c.start, first + c.stop) for c in blocks(len(codes) - first, _ROWS)]
    for chunk in tracked(chunks, len(chunks), "Pairing rows"):
        space = Space(X[order[chunk]], metric)

        def compare(span: slice, chunk: slice = chunk, space: Space = space) -> tuple[Ints, Floats]:
            queries = space.place(X[order[span]])
            near = within(space, queries, space.rough(queries), slice(0, _QUERIES), distance)
            if codes[span.stop - 1] >= codes[chunk.start]:
                near &= codes[span, None] < codes[chunk]
            own, other = np.divmod(np.flatnonzero(near), len(space))
            found = np.column_stack([order[span][own], order[chunk][other]])
            return found, space.exact(queries, own, other)

        earlier = int(np.searchsorted(codes, codes[chunk.stop - 1]))
        for found, found_keys in in_threads(compare, blocks(earlier, _QUERIES), "Comparing"):
            pairs.append(found)
            keys.append(found_keys)
            total += len(found)
            if total > MAX_PAIRS:
                raise InputError(
                    f"more than {MAX_PAIRS:,} pairs of rows with different labels are that close."
                )
    return np.concatenate(pairs), np.concatenate(keys)
