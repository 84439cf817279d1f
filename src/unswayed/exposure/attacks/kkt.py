"""Two repeated points that cancel the clean gradient at a decoy (Koh, Steinhardt, Liang 2022)."""

import numpy as np

from unswayed.arrays import Floats
from unswayed.compute import kernel
from unswayed.exposure.game import Fit, Game, Poison
from unswayed.exposure.region import Region, nearest_within
from unswayed.exposure.solver import combined, pulls

SIGNS = np.array([-1.0, 1.0])
_SPLITS = np.array([0.0, 0.25, 0.5, 0.75, 1.0])
_ROUNDS = 6


def kkt(game: Game, decoy: Fit) -> Poison:
    loss = game.learner.smoothed
    clean_pull = combined(game.rows, game.weights * pulls(decoy.margins, *loss)[0])
    wanted = (game.penalty * decoy.model - clean_pull) / game.fraction
    splits = [np.array([1 - split, split]) for split in _SPLITS]
    tried = [_cancel(game.region, wanted, decoy.model, shares, loss) for shares in splits]
    best = int(np.argmin([missed for _, missed in tried]))
    return Poison(tried[best][0], SIGNS, splits[best])


@kernel
def highest_useful_margin(loss: tuple[float, float]) -> float:
    """Beyond this a row hardly pulls on the model."""
    return loss[0] - 3 * loss[1] if loss[0] else 1.0


@kernel
def _cancel(
    region: Region, wanted: Floats, model: Floats, shares: Floats, loss: tuple[float, float]
) -> tuple[Floats, float]:
    """Least squares over each point in turn; returns the points and what their pull misses by."""
    signed, amounts = np.zeros((2, len(model))), np.zeros(2)
    for turn in range(2 * _ROUNDS):
        own, sign = turn % 2, 2.0 * (turn % 2) - 1
        rest = wanted - amounts[1 - own] * signed[1 - own]
        point = sign * rest[:-1] / max(amounts[own] or shares[own], 1e-3)
        limit = highest_useful_margin(loss) - sign * model[-1]
        signed[own, :-1] = sign * nearest_within(region, point, sign * model[:-1], limit)
        signed[own, -1] = sign
        amounts[own] = shares[own] * pulls(np.array([(signed[own] * model).sum()]), *loss)[0][0]
    missed = wanted - amounts[0] * signed[0] - amounts[1] * signed[1]
    return signed[:, :-1] * signed[:, -1:], (missed * missed).sum()
