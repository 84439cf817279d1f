"""Attacks that add a few rows, let the model move, and repeat."""

from collections.abc import Callable

import numpy as np

from unswayed.arrays import Floats
from unswayed.exposure.game import Fit, Game, Poison
from unswayed.exposure.region import extreme_above

_MOST_ROUNDS = 24
#: The decoy accepts a row with at least this margin.
_ACCEPTED = 0.75


def min_max(game: Game, decoy: Fit) -> Poison:
    """The row of highest loss that the decoy accepts (Koh, Steinhardt, Liang 2022)."""

    def gain(loss: Floats, decoy_loss: Floats) -> Floats:
        refused = decoy_loss > game.learner.losses(np.array([_ACCEPTED - 1e-6]))
        return np.where(refused, -decoy_loss, loss)

    return _grow(game, decoy, [(_ACCEPTED, 16.0)], gain, newton_steps=1)


def model_targeted(game: Game, decoy: Fit) -> Poison:
    """The row where the model's loss most exceeds the decoy's (Suya et al. 2021).

    For the hinge loss that is a linear program, with a price of 1 on the decoy's margin below 1.
    """
    levels = [1.0] if game.learner.loss == "hinge" else [-1.0, 1.0]
    return _grow(game, decoy, [(level, 1.0) for level in levels], np.subtract, newton_steps=3)


def _grow(
    game: Game,
    decoy: Fit,
    limits: list[tuple[float, float]],
    gain: Callable[[Floats, Floats], Floats],
    newton_steps: int,
) -> Poison:
    """`limits` holds margins under the decoy to keep above, each with the most to pay for that."""
    rounds, fit = min(game.n_poison, _MOST_ROUNDS), game.clean
    points, signs = np.empty((rounds, len(game.region.low))), np.empty(rounds)
    choices = [(sign, level, price) for sign in (-1.0, 1.0) for level, price in limits]
    for done in range(rounds):
        offered = Poison(
            np.array(
                [
                    extreme_above(
                        game.region,
                        -sign * fit.model[:-1],
                        sign * decoy.model[:-1],
                        level - sign * decoy.model[-1],
                        price,
                    )
                    for sign, level, price in choices
                ]
            ),
            np.array(choices)[:, 0],
            np.empty(0),
        )
        losses = (game.learner.losses(offered.signed() @ one.model) for one in (fit, decoy))
        best = gain(*losses).argmax()
        points[done], signs[done] = offered.points[best], offered.signs[best]
        poison = Poison(points[: done + 1], signs[: done + 1], np.full(done + 1, 1 / rounds))
        fit = game.fit(poison, fit, newton_steps)
    return poison
