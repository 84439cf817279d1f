"""Coordinates from the graph of nearest neighbours, in which clusters lie apart."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import eigsh

from unswayed.arrays import Floats, Ints, Matrix
from unswayed.compute import blocks, in_threads, one_blas_thread
from unswayed.geometry.search import Rankings, cached_blocks, queries_in_a_block
from unswayed.geometry.space import Space
from unswayed.tables.rows import query_matrix

_NEIGHBOURS = 8
#: The graph takes time with the square of its rows; the others are placed by their neighbours.
_MOST_GRAPH_ROWS = 100_000


@dataclass(frozen=True, eq=False)
class SpectralEmbedding:
    """The leading eigenvectors of the normalised graph (Ng, Jordan and Weiss 2001).

    It is learned from all rows, so it is sound only while the features are trusted. Any row, old
    or new, lies at the mean of its nearest rows in the graph.
    """

    space: Space
    coordinates: Floats
    holdings = ("every training row's features",)

    @classmethod
    def learn(
        cls, X: Matrix, order: Ints, n_coordinates: int, n_jobs: int | None
    ) -> tuple["SpectralEmbedding", Floats]:
        """From the rows in this order, with every row's coordinates."""
        inner = order[:_MOST_GRAPH_ROWS]
        space, count = Space(X[inner], "euclidean"), len(inner)
        nearest = _nearest(space, X, n_jobs)
        starts = np.arange(count + 1) * nearest.shape[1]
        graph = sparse.csr_array(
            (np.ones(starts[-1]), nearest[inner].ravel(), starts), (count, count)
        )
        graph = graph + graph.T
        scale = sparse.diags_array(graph.sum(axis=1) ** -0.5)
        with one_blas_thread():
            if count <= 200 + n_coordinates:
                vectors = np.linalg.eigh((scale @ graph @ scale).toarray())[1][:, -n_coordinates:]
            else:
                _, vectors = eigsh(
                    scale @ graph @ scale, n_coordinates, which="LA", tol=1e-5, rng=0
                )
        embedding = cls(
            space, vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-30)
        )
        return embedding, embedding._between(nearest)

    def __call__(self, X: Matrix) -> Floats:
        return self._between(_nearest(self.space, query_matrix(X, self.space.rows.shape[1]), None))

    def _between(self, neighbours: Ints) -> Floats:
        return np.asarray(sum(self.coordinates[column] for column in neighbours.T), np.float32)


def _nearest(space: Space, X: Matrix, n_jobs: int | None) -> Ints:
    def work(block: slice) -> Ints:
        placed = space.place(X[block])
        estimate = space.rough(placed)
        groups = (
            np.arange(span.start, span.stop) for span in cached_blocks(placed.shape[0], space)
        )
        ranked = (Rankings.of(space, placed, estimate, group, _NEIGHBOURS + 1) for group in groups)
        return np.concatenate([one.settle_all().rows for one in ranked])

    spans = blocks(X.shape[0], queries_in_a_block(space))
    return np.concatenate(list(in_threads(work, spans, "Finding neighbours", n_jobs)))
