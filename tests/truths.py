"""Hypothesis classes by exhaustive search, and tables with a planted rule under a targeted attack."""

from fractions import Fraction
from itertools import combinations, product

import numpy as np

from unswayed import Halfspaces, Intervals, Stumps

LAYOUTS = ("round", "grid", "collinear", "duplicated", "badly scaled", "far out")


def points(rng, layout, n, width):
    """Every layout but the first is hard on floating point."""
    X = rng.normal(size=(n, width))
    if layout == "grid":
        X = rng.integers(-2, 3, (n, width)) * rng.choice([1, 0.1])
    elif layout == "collinear":
        on_line = rng.random(n) < rng.choice([0.7, 1])
        X[on_line] = (rng.integers(-9, 10, (n, 1)) * rng.integers(-2, 3, width) / 10)[on_line]
    elif layout == "duplicated":
        X = X[rng.integers(0, max(n // 4, 2), n)]
    elif layout == "badly scaled":
        X *= 10.0 ** rng.choice([-300, -12, 0, 12, 300], width)
    elif layout == "far out":
        X = X * 1e-3 + rng.choice([1e6, 1e12], width)
    return X.astype(float)


def planted_labels(rng, hypotheses, X):
    """A rule of the class, applied exactly. Rows may lie on its boundary."""
    column = X[:, rng.integers(X.shape[1])]
    low, high = np.sort(rng.choice(column, 2))
    if isinstance(hypotheses, Stumps):
        return (column > low).astype(int)
    if isinstance(hypotheses, Intervals):
        return ((column >= low) & (column <= high)).astype(int)
    spans = np.where(np.ptp(X, axis=0) > 0, np.ptp(X, axis=0), 1)
    weights = [
        int(k) / Fraction(s) for k, s in zip(rng.integers(-3, 4, len(spans)), spans, strict=True)
    ]
    scores = [sum(w * Fraction(v) for w, v in zip(weights, row, strict=True)) for row in X]
    cut = sorted(scores)[rng.integers(len(X) // 4, 3 * len(X) // 4)]
    closed = rng.integers(2)
    return np.array([score > cut or (closed and score == cut) for score in scores], int)


def attacked(rng, X, y, query, label, budget):
    """At most `budget` rows changed, to make the query look as if it had the other label."""
    X, y = X.copy(), y.copy()
    spans = np.where(np.ptp(X, axis=0) > 0, np.ptp(X, axis=0), 1)
    allies = np.flatnonzero(y == label)
    nearest = allies[np.argsort((((X[allies] - query) / spans) ** 2).sum(axis=1))][:budget]
    style = rng.integers(5)
    if style == 0:
        return np.vstack([X, np.tile(query, (budget, 1))]), np.append(y, [1 - label] * budget)
    y[nearest] = 1 - label
    if style == 1:
        X[nearest] = query
    elif style == 2:
        X[nearest] = query + (query - X[nearest]) * rng.choice([1e-9, 1, 1e3])
    elif style == 3:
        X[nearest[:1]] = rng.choice([-1e308, 1e308, 5e-324], X.shape[1])
    return X, y


def trial(seed, n_rows=40, n_queries=6):
    """(hypotheses, budget, X, y, queries, true labels), with the first query under attack."""
    rng = np.random.default_rng(seed)
    hypotheses, width = [
        (Halfspaces(), 2),
        (Halfspaces(), 3),
        (Halfspaces(search=4), 3),
        (Stumps(), 2),
        (Intervals(), 2),
        (Halfspaces(), 1),
    ][seed % 6]
    everything = points(rng, LAYOUTS[seed // 6 % 6], n_rows + n_queries, width)
    truth, budget = planted_labels(rng, hypotheses, everything), int(rng.integers(0, 4))
    X, y = attacked(rng, everything[n_queries:], truth[n_queries:], everything[0], truth[0], budget)
    return hypotheses, budget, X, y, everything[:n_queries], truth[:n_queries]


def separable(X, labels):
    """Whether a halfspace gives these labels, by Fourier-Motzkin elimination in fractions."""
    rows = {
        tuple(Fraction(v) * (2 * int(label) - 1) for v in (*point, 1.0))
        for point, label in zip(X, labels, strict=True)
    }
    for _ in range(X.shape[1] + 1):
        rows = {tuple(v / (abs(row[-1]) or 1) for v in row) for row in rows}
        above, below = ([row for row in rows if row[-1] == sign] for sign in (1, -1))
        sums = (tuple(map(sum, zip(*pair, strict=True))) for pair in product(above, below))
        rows = {row[:-1] for row in (*sums, *(row for row in rows if not row[-1]))}
    return not rows


def fewest_for_halfspaces(X, y, query, label):
    """Give up ever more rows, until the rest and the query can be labelled as asked."""
    for count in range(len(X) + 1):
        for kept in map(list, combinations(range(len(X)), len(X) - count)):
            if separable(np.vstack([X[kept], query]), [*y[kept], label]):
                return count
    raise AssertionError("a constant rule gives any label")


def fewest_for_segments(X, y, query, label, patterns):
    """Try every way to cut every feature."""
    fewest = np.inf
    for column, pattern in product(np.vstack([X, query]).T, patterns):
        for cuts in product([*np.unique(column), np.inf], repeat=len(pattern) - 1):
            said = np.array(pattern)[np.searchsorted(sorted(cuts), column, side="right")]
            if said[-1] == label:
                fewest = min(fewest, (said[:-1] != y).sum())
    return fewest
