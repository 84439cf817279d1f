"""Worlds 3 and 5: two Gaussians, where robustness needs many rows, or few."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from unswayed.arrays import Array, Floats, Ints
from unswayed.errors import InputError, require_count
from unswayed.limits.worlds.world import Reference, World, generated, require_size, signs_of
from unswayed.threats import Trigger

_FAINT, _SEPARATION = 0.1, 5.0


class _TwoGaussians(World):
    mean: Floats
    radius: float

    def attack(self, X: Array, y: Ints, model: Any = None, *, random_state: Any = None) -> Array:
        """The best move against a linear model; against another, the first of a few that works."""
        weights = getattr(model, "coef_", None)
        if weights is not None and np.size(weights) == len(self.mean):
            return np.asarray(X - signs_of(y) * self._step(np.ravel(weights)))
        attacked = X - signs_of(y) * self._step(self.mean)
        for direction in self._guesses(X, model) if model is not None else ():
            held = np.asarray(model.predict(attacked)) == y
            attacked[held] = (X - signs_of(y) * self._step(direction))[held]
        return np.asarray(attacked)

    def _guesses(self, X: Array, model: Any) -> list[Floats]:
        """What the model seems to go by, from its answers on noise."""
        noise = np.random.default_rng(0).normal(
            size=(min(8 * X.shape[1], 2**23 // X.shape[1]), X.shape[1])
        )
        said = signs_of(model.predict(noise * X.std(axis=0)))[:, 0]
        return [(said - said.mean()) @ noise + 1e-9 * self.mean]

    def _step(self, direction: Floats) -> Floats:
        raise NotImplementedError


class SchmidtWorld(_TwoGaussians):
    """Gaussians at ±mean, with |mean|^2 = d and deviation c d^(1/4), under an ℓ∞ adversary.

    One row gives an accurate classifier. A robust one needs a number that grows as the root of d
    (Schmidt, Santurkar, Tsipras, Talwar, Madry 2018).
    """

    name = "3: Schmidt's Gaussians"

    def __init__(self, rng: np.random.Generator, width: int, spread: float, radius: float) -> None:
        self.mean = rng.choice([-1.0, 1.0], require_count("n_features", width, 1))
        self.deviation = require_size("spread", spread) * width**0.25
        self.radius = require_size("radius", radius)
        self.fragile = _linear(self._draw(np.ones(1, int), rng)[0])
        self.robust = _linear(self.mean)

    def _draw(self, y: Ints, rng: np.random.Generator) -> Array:
        return np.asarray(
            signs_of(y) * self.mean + rng.normal(0, self.deviation, (len(y), len(self.mean)))
        )

    def _step(self, direction: Floats) -> Floats:
        return self.radius * np.sign(direction)


class LearnableWorld(_TwoGaussians):
    """Gaussians along one of N known directions, under an ℓ2 adversary.

    Feature 0 gives the label away, but faintly. `candidates` holds it and the N directions.
    """

    name = "5: robustly learnable"

    def __init__(self, rng: np.random.Generator, width: int, count: int, radius: float) -> None:
        self.radius, width = require_size("radius", radius), require_count("n_features", width, 2)
        directions = rng.normal(size=(require_count("n_candidates", count, 2), width))
        directions[:, 0], directions[0] = 0, np.arange(width) == 0
        self.candidates = directions / np.linalg.norm(directions, axis=1, keepdims=True)
        true = self.candidates[rng.integers(1, count)]
        self.mean = _SEPARATION * true + _FAINT * self.candidates[0]
        self.fragile, self.robust = _linear(self.candidates[0]), _linear(true)

    def _draw(self, y: Ints, rng: np.random.Generator) -> Array:
        noise = rng.normal(size=(len(y), len(self.mean))) * (1 - self.candidates[0])
        return np.asarray(signs_of(y) * self.mean + noise)

    def _guesses(self, X: Array, model: Any) -> list[Floats]:
        return [*super()._guesses(X, model), self.candidates[0]]

    def _step(self, direction: Floats) -> Floats:
        return np.asarray(self.radius * direction / (np.linalg.norm(direction) or 1))


def _linear(weights: Floats) -> Reference:
    return Reference(lambda X: X @ weights > 0, weights)


class MostRobustClassifier(ClassifierMixin, BaseEstimator):
    """Of N linear candidates, the one that is robustly right on most training rows.

    If one is nearly always robustly right, any that is often wrong survives m rows with a chance
    that falls exponentially, so about log N rows are enough (Bubeck, Price, Razenshteyn 2018).

    Args:
        candidates: Weights, one candidate a row. The greater label is on the positive side.
        radius, norm: The adversary's moves.
    """

    def __init__(self, candidates: Any, radius: float = 1.0, norm: str = "l2") -> None:
        self.candidates = candidates
        self.radius = radius
        self.norm = norm

    def fit(self, X: Any, y: Any) -> Self:
        X, y = validate_data(self, X, y)
        self.classes_, codes = np.unique(y, return_inverse=True)
        candidates = np.asarray(self.candidates, dtype=np.float64)
        if len(self.classes_) != 2 or candidates.shape[1:] != X.shape[1:]:
            raise InputError(
                "this needs two classes, and candidates with a weight for each feature."
            )
        right = signs_of(codes) * (X @ candidates.T) > Trigger(self.radius, self.norm).sway(
            candidates
        )
        self.chosen_ = int(right.sum(axis=0).argmax())
        self.coef_ = candidates[[self.chosen_]]
        return self

    def predict(self, X: Any) -> Array:
        check_is_fitted(self)
        scores = validate_data(self, X, reset=False) @ self.coef_[0]
        return np.asarray(self.classes_[(scores > 0).astype(int)])


def make_schmidt(
    n_samples: int = 100,
    *,
    n_features: int = 1_024,
    spread: float = 0.6,
    radius: float = 0.6,
    random_state: Any = None,
    return_world: bool = False,
) -> Any:
    """World 3. Returns X and y, and with `return_world` its `SchmidtWorld` too."""
    return generated(
        lambda rng: SchmidtWorld(rng, n_features, spread, radius),
        n_samples,
        random_state,
        return_world,
    )


def make_learnable(
    n_samples: int = 100,
    *,
    n_features: int = 100,
    n_candidates: int = 1_000,
    radius: float = 2.0,
    random_state: Any = None,
    return_world: bool = False,
) -> Any:
    """World 5. Returns X and y, and with `return_world` its `LearnableWorld` too."""
    return generated(
        lambda rng: LearnableWorld(rng, n_features, n_candidates, radius),
        n_samples,
        random_state,
        return_world,
    )
