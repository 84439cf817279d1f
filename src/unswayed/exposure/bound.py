"""An upper bound on the training error after any attack."""

import numpy as np
from scipy.optimize import minimize
from scipy.special import softmax

from unswayed.arrays import Floats
from unswayed.exposure.game import Game, Labelled
from unswayed.exposure.region import nearest
from unswayed.exposure.solver import combined, margins_of, pulls

_SMOOTHING = (0.3, 0.03, 0.003)
_STEPS = 60


def objective(game: Game, train: Labelled, model: Floats, poison_loss: float) -> float:
    """What the victim minimises, if the poison has this mean loss, in units of error."""
    clean = game.learner.losses(train.margins(model)).mean()
    total = clean + game.fraction * poison_loss + game.penalty @ model**2 / 2
    return float(total / game.learner.least_loss_of_a_mistake)


def bound_at(game: Game, train: Labelled, model: Floats) -> float:
    """No poison from the region takes the error on the clean training rows above this.

    That holds for any `model`. The poisoned model's error is at most its own objective, since a
    mistake has a loss of at least one unit and no term is negative. It minimises the objective, so
    that is at most the objective of `model`, where no poison has more loss than the worst row.
    At the clean model, this is Theorem 4 of Suya et al. with the penalty kept in.
    """
    worst = game.learner.losses(np.array([game.region.least_margin(model)]))[0]
    return objective(game, train, model, worst) * (1 + 1e-9)


def tightest_model(game: Game, train: Labelled, start: Floats) -> Floats:
    """A model at which the bound is nearly least. It is convex, and is smoothed less and less."""
    found = [start]
    for smoothing in _SMOOTHING:
        options = {"maxiter": _STEPS, "ftol": 1e-6}
        arguments = (game, smoothing, max(game.region.spans(start[:-1]).sum(), 1e-9))
        found.append(minimize(_smoothed, found[-1], arguments, "L-BFGS-B", True, options=options).x)
    return min([*found, 0 * start], key=lambda model: bound_at(game, train, model))


def _smoothed(model: Floats, game: Game, smoothing: float, size: float) -> tuple[float, Floats]:
    """The worst row is drawn a little towards the region's middle, and the worse label is soft."""
    hinge, width = game.learner.smoothed
    region, signs = game.region, np.array([-1.0, 1.0])
    middle = nearest(region, (region.low + region.high) / 2)
    stiffness = smoothing * size / max(((region.high - region.low) ** 2).sum(), 1e-300)
    points = np.array([nearest(region, middle - sign * model[:-1] / stiffness) for sign in signs])
    worst = np.column_stack([points, np.ones(2)]) * signs[:, None]
    margins = np.concatenate(
        [
            margins_of(game.rows, model),
            worst @ model + stiffness * ((points - middle) ** 2).sum(axis=1) / 2,
        ]
    )
    losses, pull = (
        width * np.logaddexp(0, (hinge - margins) / width),
        pulls(margins, hinge, width)[0],
    )
    value = game.weights @ losses[:-2] + game.penalty @ model**2 / 2
    value += game.fraction * smoothing * np.logaddexp(*losses[-2:] / smoothing)
    slope = game.penalty * model - combined(game.rows, game.weights * pull[:-2])
    return float(value), slope - game.fraction * (
        softmax(losses[-2:] / smoothing) * pull[-2:]
    ) @ worst
