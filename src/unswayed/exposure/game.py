"""What an attacker works with: the rows, the rules, and a quick way to refit."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import sparse

from unswayed.arrays import Floats, Matrix
from unswayed.exposure.learner import Learner
from unswayed.exposure.region import Region
from unswayed.exposure.solver import Signed, newton

#: Attacks search on a sample of a larger table. Their results are confirmed on all of it.
_MOST_ROWS, _MOST_ENTRIES = 20_000, 4_000_000
_NOTHING = np.empty(0)


class Labelled(NamedTuple):
    """A CSR matrix, with labels of ±1."""

    X: Matrix
    signs: Floats

    def margins(self, model: Floats) -> Floats:
        return np.asarray(self.signs * (self.X @ model[:-1] + model[-1]))

    def error(self, model: Floats) -> float:
        """As scikit-learn predicts: a score of 0 is the first label."""
        return float(((self.X @ model[:-1] + model[-1] > 0) != (self.signs > 0)).mean())

    def class_errors(self, model: Floats) -> tuple[float, float]:
        positive = self.X @ model[:-1] + model[-1] > 0
        return float(positive[self.signs < 0].mean()), float(1 - positive[self.signs > 0].mean())

    def sample(self) -> "Labelled":
        share = min(_MOST_ROWS / len(self.signs), _MOST_ENTRIES / max(self.X.nnz, 1))
        if share >= 1:
            return self
        rng = np.random.default_rng(0)
        rows = np.sort(rng.choice(len(self.signs), int(share * len(self.signs)) + 1, replace=False))
        return Labelled(self.X[rows], self.signs[rows])


class Poison(NamedTuple):
    """A few points with labels of ±1, and each one's share of the attacker's rows."""

    points: Floats
    signs: Floats
    shares: Floats

    def signed(self) -> Floats:
        return np.column_stack([self.points, np.ones(len(self.signs))]) * self.signs[:, None]


class Fit(NamedTuple):
    """`damage` is the error on the rows that the attacker aims at."""

    model: Floats
    margins: Floats
    damage: float


@dataclass(frozen=True)
class Game:
    """Attributes:
    known: The training rows, followed by any others that the attacker aims at.
    weights: Each known row's weight in the clean loss.
    aim: Each known row's weight in the damage.
    """

    known: Labelled
    rows: Signed
    weights: Floats
    aim: Floats
    region: Region
    learner: Learner
    n_clean: int
    n_poison: int

    @classmethod
    def of(
        cls, train: Labelled, aimed: Labelled | None, region: Region, learner: Learner
    ) -> "Game":
        """With no poison allowed yet. Without `aimed` rows, the attacker aims at the training rows."""
        parts = [part.sample() for part in (train, aimed) if part is not None]
        known = Labelled(
            sparse.vstack([part.X for part in parts], "csr"),
            np.concatenate([part.signs for part in parts]),
        )
        signed = sparse.hstack([known.X, sparse.csr_array(np.ones((len(known.signs), 1)))], "csr")
        rows = Signed(
            signed.data * np.repeat(known.signs, np.diff(signed.indptr)),
            signed.indices.astype(np.uint32),
            signed.indptr.astype(np.uint64),
            np.empty((0, signed.shape[1])),
        )
        own = np.arange(len(known.signs)) < len(parts[0].signs)
        aim = own if aimed is None else ~own
        return cls(
            known, rows, own / own.sum(), aim / aim.sum(), region, learner, len(train.signs), 0
        )

    def allowing(self, n_poison: int) -> "Game":
        return replace(self, n_poison=n_poison)

    @property
    def fraction(self) -> float:
        return self.n_poison / self.n_clean

    @cached_property
    def penalty(self) -> Floats:
        return self.learner.penalty(len(self.region.low), self.n_clean, self.n_poison)

    @cached_property
    def stiffness(self) -> Floats:
        """The penalty for the search, where a free intercept would make the Hessian singular."""
        return np.asarray(np.maximum(self.penalty, self.penalty.max() / 1_000))

    @cached_property
    def clean(self) -> Fit:
        return self._fit(self.rows, self.weights, _NOTHING, np.zeros(len(self.penalty)), 100)

    def with_poison(self, poison: Poison) -> tuple[Signed, Floats]:
        """The rows and their weights."""
        weights = np.concatenate([self.weights, self.fraction * poison.shares])
        return self.rows._replace(tail=poison.signed()), weights

    def fit(self, poison: Poison, near: Fit, most_steps: int = 30) -> Fit:
        return self._fit(*self.with_poison(poison), _NOTHING, near.model, most_steps)

    def fit_flipped(self, flipped: Floats, near: Fit) -> Fit:
        """With copies of the known rows, of these weights, under the other label."""
        return self._fit(self.rows, self.weights, flipped, near.model, 30)

    def _fit(
        self, rows: Signed, weights: Floats, flipped: Floats, start: Floats, steps: int
    ) -> Fit:
        loss = self.learner.smoothed
        model, margins = newton(rows, weights, flipped, self.stiffness, loss, start, steps)
        return Fit(model, margins, float(self.aim @ (margins[: len(self.aim)] <= 0)))
