"""Simple classifiers whose robustness at a held-out row can be proven."""

import numpy as np
from scipy.spatial.distance import cdist
from sklearn.linear_model import Ridge

from unswayed.arrays import Bools, Floats, Ints
from unswayed.compute import blocks, in_threads
from unswayed.geometry.pairs import differing_cells
from unswayed.geometry.search import queries_in_a_block
from unswayed.geometry.space import Space
from unswayed.products import rounding_factor

_MOST_FEATURES_FOR_RIDGE = 5_000


def robustly_right(
    X: Floats, codes: Ints, queries: Floats, truth: Ints, radius: float, norm: str
) -> dict[str, Bools]:
    """By model: the queries that get their true label all over a closed ball round them."""
    if norm == "hamming":
        return {"nearest neighbour": _by_triangle(X, codes, queries, truth, radius)}
    found = {"nearest neighbour": _by_bisectors(X, codes, queries, truth, radius, norm)}
    seen, members, sizes = np.unique(codes, return_inverse=True, return_counts=True)
    if len(seen) < 2:
        return found
    means = np.array([X[members == place].mean(axis=0, dtype=float) for place in range(len(seen))])
    linear = {"nearest class mean": (means, -(means**2).sum(axis=1) / 2)}
    if min(X.shape) <= _MOST_FEATURES_FOR_RIDGE:
        # A ridge penalty is what noise of about the ball's size does to least squares.
        penalty = radius**2 / 4 * (X.shape[1] if norm == "linf" else 1) + 1e-6 * means.var() + 1e-12
        ridge = Ridge(len(X) * penalty).fit(
            X.astype(float),
            members[:, None] == np.arange(len(seen)),
            len(X) / len(seen) / sizes[members],
        )
        linear["ridge"] = ridge.coef_, ridge.intercept_
    own = np.minimum(np.searchsorted(seen, truth), len(seen) - 1)
    for name, (weights, intercepts) in linear.items():
        found[name] = _by_margins(weights, intercepts, queries, own, radius, norm) & (
            seen[own] == truth
        )
    return found


def _by_margins(
    weights: Floats, intercepts: Floats, queries: Floats, own: Ints, radius: float, norm: str
) -> Bools:
    """A move changes the gap between two scores by at most its size times a dual norm."""
    rows, rounding = np.arange(len(own)), 2 * rounding_factor(queries.shape[1], np.float64)
    scores = queries @ weights.T + intercepts
    errors = rounding * (np.abs(queries) @ np.abs(weights.T) + np.abs(intercepts)) + 1e-300
    duals = cdist(weights, weights, "euclidean" if norm == "l2" else "cityblock")[own]
    safe = (scores - errors)[rows, own][:, None] > scores + errors + radius * duals * (1 + rounding)
    safe[rows, own] = True
    return np.asarray(safe.all(axis=1))


def _by_bisectors(
    X: Floats, codes: Ints, queries: Floats, truth: Ints, radius: float, norm: str
) -> Bools:
    """One row of the true label stays nearer, in ℓ2, than each row of another.

    A move changes the difference of two squared distances by at most twice its size times the dual
    norm of the difference between the rows.
    """
    space = Space(X, "euclidean")
    dual = space if norm == "l2" else Space(X, "manhattan")

    def block(span: slice) -> Bools:
        near, safe = space.rough(queries[span]), np.zeros(span.stop - span.start, bool)
        allies = np.where(codes == truth[span, None], near.keys, np.inf).argmin(axis=1)
        apart = dual.rough(X[allies])
        for line, ally in enumerate(allies):
            rivals = codes != truth[span][line]
            own = near.keys[line, ally] * (1 + 2 * near.slope[line]) + near.floor[line]
            others = near.keys[line, rivals] * (1 - 2 * near.slope[line]) - near.floor[line]
            gaps = apart.keys[line, rivals] * (1 + 2 * apart.slope[line]) + apart.floor[line]
            far = np.isfinite(others) & (others - own > 2 * radius * dual.distance_of(gaps))
            safe[line] = not rivals[ally] and far.all()
        return safe

    spans = blocks(len(queries), queries_in_a_block(space) // 2)
    return np.concatenate(list(in_threads(block, spans, "Certifying")))


def _by_triangle(X: Floats, codes: Ints, queries: Floats, truth: Ints, radius: float) -> Bools:
    """Each changed cell moves a Hamming distance by at most one."""

    def block(span: slice) -> Bools:
        distances = differing_cells(queries[span], X, 0.0, X.shape[1])
        same = codes == truth[span, None]
        own, other = (np.where(side, distances, np.inf).min(axis=1) for side in (same, ~same))
        return np.asarray(other > own + 2 * radius)

    return np.concatenate(list(in_threads(block, blocks(len(queries), 64), "Certifying")))
