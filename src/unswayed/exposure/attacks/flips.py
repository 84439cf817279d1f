"""Copies of training rows with the other label."""

from itertools import product

import numpy as np

from unswayed.exposure.game import Game, Poison
from unswayed.exposure.region import nearest

_MOST_DISTINCT = 64


def label_flips(game: Game) -> Poison:
    """The best of flipping the surest rows or typical ones, of one label or of both."""
    candidates, signs = [], game.known.signs
    for labels, surest in product(([-1], [1], [-1, 1]), (True, False)):
        rows = np.flatnonzero((game.weights > 0) & np.isin(signs, labels))
        rows = rows[np.argsort(-game.clean.margins[rows])][: game.n_poison if surest else None]
        count = min(len(rows), game.n_poison, _MOST_DISTINCT)
        if count:
            rows = rows[(2 * np.arange(count) + 1) * len(rows) // (2 * count)]
            points = np.array([nearest(game.region, row) for row in game.known.X[rows].toarray()])
            candidates.append(Poison(points, -signs[rows], np.full(count, 1 / count)))
    return max(candidates, key=lambda poison: game.fit(poison, game.clean).damage)
