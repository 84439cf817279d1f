"""Projected gradient ascent on the error, through the inverse Hessian (Koh, Liang 2017).

Two repeated points are enough against the hinge loss, where only each label's sum matters. Their
split moves too.
"""

import numpy as np

from unswayed.exposure.attacks.kkt import SIGNS, highest_useful_margin
from unswayed.exposure.game import Fit, Game, Poison
from unswayed.exposure.region import nearest, nearest_within
from unswayed.exposure.solver import combined, pulls, uncurved

_MOMENTUM = 0.6


def two_points(game: Game, poison: Poison) -> Poison:
    """Each label's mean."""
    own = (poison.signs == SIGNS[:, None]) * poison.shares
    means = (own + 1e-9) @ poison.points / (own + 1e-9).sum(axis=1, keepdims=True)
    points = np.array([nearest(game.region, mean) for mean in means])
    return Poison(points, SIGNS, own.sum(axis=1) / own.sum())


def influence(game: Game, start: Poison, steps: int, reach: float) -> tuple[Poison, Fit]:
    """The best poison on the way, whose first step is `reach` times a few rows' length."""
    region, loss, n_known = game.region, game.learner.smoothed, len(game.aim)
    poison = two_points(game, start)
    fit = game.fit(poison, game.clean)
    best, ranges, velocity = (poison, fit), region.high - region.low, np.zeros(poison.points.shape)
    stride = min(np.linalg.norm(ranges), 3 * np.linalg.norm(game.rows.values) / np.sqrt(n_known))
    for step in range(steps):
        left = 1 - step / steps
        # The error is smoothed less as the steps shrink, and never below the spacing of the rows.
        spread = float(np.abs(fit.margins[:n_known]) @ game.aim)
        width = spread * max(0.03 + 0.2 * left**2, 1 / np.sqrt(np.count_nonzero(game.aim))) + 1e-12
        uphill = -combined(game.rows, game.aim * pulls(fit.margins[:n_known], 0.0, width)[1])
        rows, weights = game.with_poison(poison)
        pull, curvature = pulls(fit.margins, *loss)
        bent = weights * curvature
        if loss[0]:  # Keeping the margin short of the hinge is left to the projection.
            bent[n_known:], curvature[n_known:], pull[n_known:] = 0, 0, 1
        response = uncurved(rows, bent, game.stiffness, uphill)
        gains = rows.tail @ response
        slopes = np.outer(pull[n_known:], response) - np.outer(
            curvature[n_known:] * gains, fit.model
        )
        slopes = slopes[:, :-1] * SIGNS[:, None]
        sizes = np.linalg.norm(slopes * (ranges > 0), axis=1, keepdims=True) + 1e-300
        velocity = _MOMENTUM * velocity + slopes / sizes
        moved = poison.points + reach * left * stride * velocity
        limits = highest_useful_margin(loss) - SIGNS * fit.model[-1]
        points = [
            nearest_within(region, point, sign * fit.model[:-1], limit)
            for point, sign, limit in zip(moved, SIGNS, limits, strict=True)
        ]
        gains *= pull[n_known:]
        lean = (gains[1] - gains[0]) / (np.abs(gains).sum() + 1e-300)
        split = np.clip(poison.shares[1] + 0.15 * left * lean, 0, 1)
        poison = Poison(np.array(points), SIGNS, np.array([1 - split, split]))
        fit = game.fit(poison, fit, 4)
        if fit.damage >= best[1].damage:
            best = poison, fit
    return best
