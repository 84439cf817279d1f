"""Decoys: bad models that poison could plausibly lead to (Koh, Steinhardt, Liang 2022)."""

from itertools import product

import numpy as np

from unswayed.exposure.game import Fit, Game

_SHARES = (0.1, 0.3, 1.0)
_REPEATS = (0.7, 1.3, 2.5)
_SHRUNK = 0.3


def decoys(game: Game) -> list[Fit]:
    """Refit with flipped copies of the aimed rows of lowest margin, of one label or of both."""
    found, margins = [], game.clean.margins
    for labels, share in product(([-1], [1], [-1, 1]), _SHARES):
        chosen = (game.aim > 0) & np.isin(game.known.signs, labels)
        if not chosen.any():
            continue
        chosen &= margins <= np.quantile(margins[chosen], min(share * game.fraction / 0.03, 1))
        near = game.clean
        for repeats in _REPEATS:
            near = game.fit_flipped(game.aim * chosen * repeats, near)
            found.append(near)
        # A model with smaller weights makes the same mistakes, and can take less poison to reach.
        found.append(near._replace(model=near.model * _SHRUNK, margins=near.margins * _SHRUNK))
    return found
