"""Well-scaled coordinates to search in, and a halfspace with few mistakes. Nothing here is trusted."""

from fractions import Fraction

import numpy as np
from scipy.special import expit

from unswayed.arrays import Floats
from unswayed.reliable.halfspaces.exact import Weights
from unswayed.reliable.halfspaces.sweep import sweep

_FAR = 1e100
_NOISE_BY_ROUND = [0.0] * 5 + [0.02] * 20
_MOST_TO_DROP = 3_000


class Whitening:
    """A linear map of lifted vectors, then unit length, neither of which changes a conflict."""

    def __init__(self, points: Floats) -> None:
        with np.errstate(over="ignore"):
            self.centre = np.quantile(points, 0.5, axis=0, method="lower")
            offsets = np.minimum(np.abs(points - self.centre), 1e300)
        self.scale = np.array(
            [max(np.median(own[own > 0]), 1e-290) if own.any() else 1.0 for own in offsets.T]
        )
        rows = self._scaled(np.hstack([points, np.ones((len(points), 1))]))
        sizes, axes = np.linalg.eigh(rows.T @ rows / len(rows))
        self.turn = axes / np.sqrt(np.where(sizes > 1e-13, sizes, 1.0))

    def __call__(self, vectors: Floats) -> Floats:
        # A row at a time, so that no query depends on the others in its batch.
        return _unit(np.einsum("ij,jk->ik", self._scaled(vectors), self.turn))

    def undo(self, weights: Floats) -> Weights:
        """The halfspace in the rows' own units."""
        turned = self.turn @ _unit(np.nan_to_num(weights)[None])[0]
        slopes = list(map(Fraction, turned[:-1] / self.scale))
        at_centre = sum(map(Fraction.__mul__, slopes, map(Fraction, self.centre)))
        return (*slopes, Fraction(turned[-1]) - at_centre)

    def _scaled(self, vectors: Floats) -> Floats:
        sign = vectors[:, -1:]
        with np.errstate(over="ignore"):
            scaled = (vectors[:, :-1] - sign * self.centre) / self.scale
        return _unit(np.hstack([np.clip(scaled, -_FAR, _FAR), sign]))


def _unit(vectors: Floats) -> Floats:
    return np.asarray(vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-300))


def few_mistakes(rows: Floats) -> Floats:
    """Logistic regression that allows for flipped labels, then as many rows as can be kept right."""
    candidates = []
    weights: Floats = np.zeros(rows.shape[1])
    ridge = 1e-3 * np.eye(len(weights))
    for noise in _NOISE_BY_ROUND:
        right = expit(rows @ weights)
        trusted = (1 - 2 * noise) * right / (noise + (1 - 2 * noise) * right) if noise else 1.0
        pull = trusted * (1 - right)
        curvature = (rows.T * (pull * right)) @ rows + ridge
        weights = weights + np.linalg.solve(curvature, pull @ rows - ridge @ weights)
        candidates.append(weights)
    wrong = [int((rows @ candidate <= 0).sum()) for candidate in candidates]
    best, fewest = candidates[int(np.argmin(wrong))], min(wrong)
    while 0 < fewest < _MOST_TO_DROP:
        ordered = rows[np.argsort(-(rows @ best))]
        weights = sweep(ordered, np.ones(len(rows), bool), rows[:0], 0, fewest, True)[1]
        if (now := int((rows @ weights <= 0).sum())) >= fewest:
            break
        best, fewest = weights, now
    return best
