"""Two classes of a data set under one learner: the clean model, and refits with poison."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from unswayed.arrays import Array, Floats, Matrix, Rows
from unswayed.exposure.bound import objective
from unswayed.exposure.encoding import Encoding
from unswayed.exposure.game import Game, Labelled, Poison
from unswayed.exposure.learner import Learner
from unswayed.exposure.region import Region, extreme
from unswayed.exposure.results import Measures, Poisoning
from unswayed.tables.rows import take_rows

_MOST_ROUNDINGS = 16


@dataclass(frozen=True)
class Pair:
    """`classes` holds the label of sign -1, then that of +1."""

    classes: Array
    train: Labelled
    test: Labelled
    encoding: Encoding
    region: Region
    learner: Learner

    @cached_property
    def fitted(self) -> tuple[Floats, bool]:
        return self.learner.fit(*self.train)

    @property
    def model(self) -> Floats:
        return self.fitted[0]

    @cached_property
    def measures(self) -> Measures:
        weights, signs = self.model[:-1], self.test.signs
        length = np.linalg.norm(weights) or 1.0
        scores = (self.test.X @ weights + self.model[-1]) / length
        low, high = (
            float((extreme(self.region, sign * weights) @ weights + self.model[-1]) / length)
            for sign in (-1.0, 1.0)
        )
        right = [scores[(signs < 0) & (scores <= 0)], scores[(signs > 0) & (scores > 0)]]
        sep = sd = np.float64(np.nan)
        if all(map(len, right)):
            sep = right[1].mean() - right[0].mean()
            sd = np.sqrt(np.average([own.var() for own in right], weights=list(map(len, right))))
        with np.errstate(all="ignore"):
            return Measures(
                classes=tuple(self.classes.tolist()),
                base_error=self.test.error(self.model),
                base_class_errors=self.test.class_errors(self.model),
                sep=float(sep),
                sd=float(sd),
                size=high - low,
                sep_sd=float(sep / sd),
                sep_size=float(sep / (high - low)),
                feasible=(low, high),
                projected=(scores[signs < 0], scores[signs > 0]),
            )

    def game(self, attacker_knows_test: bool) -> Game:
        aimed = self.test if attacker_knows_test else None
        return Game.of(self.train, aimed, self.region, self.learner)

    def confirm(self, name: str, poison: Poison, game: Game, bounding: Floats) -> Poisoning:
        """Turn the poison into the user's kind of rows, read those back, and refit."""
        counts = np.diff(np.round(np.append(0, np.cumsum(poison.shares)) * game.n_poison)).astype(
            int
        )
        points, picks, n_points = [], [], 0
        for point, count in zip(poison.points, counts, strict=True):
            if distinct := min(count, _MOST_ROUNDINGS):
                points.append(self.region.realise(point, distinct))
                picks.append(n_points + np.arange(count) % distinct)
                n_points += distinct
        rows: Rows = self.encoding.decode(np.vstack(points))
        order, signs = np.concatenate(picks), np.repeat(poison.signs, counts)
        added = Labelled(self.encoding.encode(rows)[order], signs)
        model, _ = self.learner.fit(
            sparse.vstack([self.train.X, added.X], "csr"), np.append(self.train.signs, signs)
        )
        reached, bound = (
            objective(game, self.train, one, self.learner.losses(added.margins(one)).mean())
            for one in (model, bounding)
        )
        errors = self.test.error(model), self.test.class_errors(model), self.train.error(model)
        labels = self.classes[(signs > 0).astype(int)]
        return Poisoning(
            name, len(signs), *errors, max(reached - bound, 0), take_rows(rows, order), labels
        )

    def clipped(self, region: Region) -> "Pair":
        """With every row clipped to a smaller box, which holds 0 wherever a row has one."""

        def clip(X: Matrix) -> Any:
            X = X.copy()
            X.data = np.clip(X.data, region.low[X.indices], region.high[X.indices])
            return X

        train, test = (Labelled(clip(part.X), part.signs) for part in (self.train, self.test))
        return replace(self, train=train, test=test, region=region)
