"""The fewest rows that any classifier must fail on, when some pairs cannot both be robustly right."""

import math

import numpy as np
from scipy import sparse
from scipy.optimize import Bounds, LinearConstraint, milp
from scipy.sparse.csgraph import connected_components

from unswayed.arrays import Floats, Ints
from unswayed.bounds.matching import Graph

#: Limits on work rather than time, so that results repeat.
_MOST_PAIRS_TO_SOLVE, _NODES = 4_000, 50


def forced_errors(codes: Ints, pairs: Ints, distances: Floats) -> tuple[int, bool]:
    """A proven lower bound on the rows that cover all the pairs, and whether it is the least.

    Each connected group of rows is bounded by its matching, which is exact if the group has no odd
    cycle, as with two labels. A small group that has one gets the dual bound of an integer program.
    Rows outside a cover have balls that meet no other label's, so some classifier keeps them all.
    """
    n_rows = len(codes)
    matched = Graph.of(n_rows, pairs, distances).matching() >= 0
    if len(np.unique(codes)) <= 2:
        return int(matched.sum()) // 2, True
    links = sparse.coo_array((np.ones(len(pairs), bool), pairs.T), (n_rows, n_rows)).tocsr()
    groups = connected_components(links, directed=False)[1]
    bounds = (np.bincount(groups, matched).astype(int) + 1) // 2
    # A row meets its own twin in the doubled graph exactly when its group has an odd cycle.
    sides = connected_components(
        sparse.block_array([[None, links], [links, None]]), directed=False
    )[1]
    odd = np.unique(groups[sides[:n_rows] == sides[n_rows:]])
    group_of_pair = groups[pairs[:, 0]]
    sizes = np.bincount(group_of_pair, minlength=len(bounds))[odd]
    small = odd[np.argsort(sizes, kind="stable")[np.cumsum(np.sort(sizes)) <= _MOST_PAIRS_TO_SOLVE]]
    exact, few = len(small) == len(odd), np.isin(group_of_pair, small)
    pairs, group_of_pair = pairs[few], group_of_pair[few]
    for group in small:
        bound, solved = _least_cover(pairs[group_of_pair == group])
        bounds[group], exact = max(bounds[group], bound), exact and solved
    return int(bounds.sum()), exact


def _least_cover(pairs: Ints) -> tuple[int, bool]:
    rows, ends = np.unique(pairs, return_inverse=True)
    touched = sparse.csr_array((np.ones(pairs.size), ends.ravel(), 2 * np.arange(len(pairs) + 1)))
    ones = np.ones(len(rows))
    found = milp(
        ones,
        constraints=LinearConstraint(touched, 1),
        integrality=ones,
        bounds=Bounds(0, 1),
        options={"node_limit": _NODES},
    )
    bound = math.ceil((found.mip_dual_bound or 0) - 1e-6)
    return bound, found.fun is not None and bound >= round(found.fun)
