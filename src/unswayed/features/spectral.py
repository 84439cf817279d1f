"""Coordinates from the graph of nearest neighbours, in which clusters lie apart."""

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import eigsh

from unswayed.arrays import Floats, Ints, Matrix
from unswayed.compute import blocks, in_threads, one_blas_thread
from unswayed.geometry.search import Lines, cached_blocks, queries_in_a_block
from unswayed.geometry.space import Space

_NEIGHBOURS = 8
#: The graph takes time with the square of its rows; the others are placed by their neighbours.
MOST_GRAPH_ROWS = 100_000


class SpectralEmbedding:
    """The leading eigenvectors of the normalised graph (Ng, Jordan and Weiss 2001).

    It is learned from all rows, so it is sound only while the features are trusted. Any row, old
    or new, lies at the mean of its nearest rows in the graph.
    """

    def __init__(self, rows: Matrix, n_coordinates: int, n_jobs: int | None) -> None:
        self.space, self.n_jobs = Space(rows, "euclidean"), n_jobs
        count, self.own_neighbours = len(self.space), self._nearest(rows)
        starts = np.arange(count + 1) * self.own_neighbours.shape[1]
        graph = sparse.csr_array(
            (np.ones(starts[-1]), self.own_neighbours.ravel(), starts), (count, count)
        )
        graph = graph + graph.T
        scale = sparse.diags_array(graph.sum(axis=1) ** -0.5)
        with one_blas_thread():
            if count <= 200 + n_coordinates:
                vectors = np.linalg.eigh((scale @ graph @ scale).toarray())[1][:, -n_coordinates:]
            else:
                vectors = eigsh(scale @ graph @ scale, n_coordinates, which="LA", tol=1e-5, rng=0)[
                    1
                ]
        self.coordinates = vectors / np.maximum(
            np.linalg.norm(vectors, axis=1, keepdims=True), 1e-30
        )

    def place(self, X: Matrix) -> Floats:
        return self.between(self._nearest(X))

    def between(self, neighbours: Ints) -> Floats:
        return np.asarray(
            sum(self.coordinates[column] for column in neighbours.T), dtype=np.float32
        )

    def _nearest(self, X: Matrix) -> Ints:
        def work(block: slice) -> Ints:
            placed = self.space.place(X[block])
            estimate = self.space.rough(placed)
            groups = (
                np.arange(group.start, group.stop)
                for group in cached_blocks(placed.shape[0], self.space)
            )
            lines = (
                Lines.of(self.space, placed, estimate, group, _NEIGHBOURS + 1) for group in groups
            )
            return np.concatenate([line.settle_all().rows for line in lines])

        spans = blocks(X.shape[0], queries_in_a_block(self.space))
        return np.concatenate(list(in_threads(work, spans, "Finding neighbours", self.n_jobs)))
