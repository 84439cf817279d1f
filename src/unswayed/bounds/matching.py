"""How many rows must be given up when rows come in pairs that cannot both be right.

The rows given up cover every pair. Take each row twice, once on each side of a bipartite graph,
with each pair joining both ways. A cover of the pairs, doubled, covers that graph, so it has at
least half as many rows as any matching there has edges. With two labels the graph is two copies of
the pairs, and by König's theorem the bound is exact.
"""

from typing import NamedTuple

import numpy as np

from unswayed.arrays import Bools, Floats, Ints, starts_of
from unswayed.compute import kernel


class Graph(NamedTuple):
    """Each row's edges are `starts[row]` to `starts[row + 1]`, shortest first."""

    starts: Ints
    others: Ints
    keys: Floats

    @classmethod
    def of(cls, n_rows: int, pairs: Ints, keys: Floats) -> "Graph":
        own, others, keys = pairs.ravel(), pairs[:, ::-1].ravel(), np.repeat(keys, 2)
        order = np.lexsort((keys, own))
        return cls(starts_of(np.bincount(own, minlength=n_rows)), others[order], keys[order])

    def matching(self, limit: float = np.inf) -> Ints:
        """Each row's edge, or -1, in a maximum matching of the edges with keys up to the limit."""
        chosen = np.full(len(self.starts) - 1, -1)
        rematch(self, chosen, limit, np.zeros(len(chosen), bool))
        return chosen


@kernel
def rematch(graph: Graph, chosen: Ints, limit: float, removed: Bools) -> int:
    """Make `chosen` a maximum matching without long edges and removed rows; return the bound.

    What is left of the old matching is kept, and grown along augmenting paths.
    """
    starts, others, keys = graph
    owner, size = np.full(len(chosen), -1), 0
    for row, edge in enumerate(chosen):
        if edge >= 0 and keys[edge] <= limit and not (removed[row] or removed[others[edge]]):
            owner[others[edge]] = row
            size += 1
        else:
            chosen[row] = -1
    queue, from_row, by_edge = np.empty_like(owner), np.empty_like(owner), np.empty_like(owner)
    seen = removed.copy()
    for root in range(len(chosen)):
        queue[0], head, tail, end = root, 0, int(chosen[root] < 0 and not removed[root]), -1
        while head < tail and end < 0:
            row, head = queue[head], head + 1
            for edge in range(starts[row], starts[row + 1]):
                other = others[edge]
                if keys[edge] > limit:
                    break
                if not seen[other]:
                    seen[other], from_row[other], by_edge[other] = True, row, edge
                    if owner[other] < 0:
                        end = other
                        break
                    queue[tail], tail = owner[other], tail + 1
        if end >= 0:
            size += 1
            # Only rows that a failed search has seen are sure to lead nowhere, now or later.
            for place in range(1, tail):
                seen[others[chosen[queue[place]]]] = False
            seen[end] = False
        while end >= 0:
            row = from_row[end]
            owner[end], freed = row, -1 if chosen[row] < 0 else others[chosen[row]]
            chosen[row], end = by_edge[end], freed
    return (size + 1) // 2
