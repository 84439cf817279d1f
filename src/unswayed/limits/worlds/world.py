"""What every world has: a distribution, an adversary and reference classifiers."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np

from unswayed.arrays import Array, Floats, Ints
from unswayed.errors import InputError, require_count


@dataclass(frozen=True, eq=False)
class Reference:
    """A classifier that is given, not learned. A linear one has its weights in `coef_`."""

    rule: Callable[[Array], Any]
    coef_: Floats | None = None

    def predict(self, X: Any) -> Ints:
        return np.asarray(self.rule(np.asarray(X)), dtype=np.int64)

    def score(self, X: Any, y: Any) -> float:
        return float(np.mean(self.predict(X) == np.asarray(y)))


class World(ABC):
    """A task with the labels 0 and 1.

    Attributes:
        fragile: Accurate and cheap, but broken by the adversary.
        robust: Accurate under attack too; None if no classifier is.
    """

    name: str
    fragile: Reference
    robust: Reference | None = None

    def sample(self, n_samples: int, random_state: Any = None) -> tuple[Array, Ints]:
        """More rows from the same task, with the two labels as even as can be."""
        rng = np.random.default_rng(random_state)
        count = require_count("n_samples", n_samples, 1)
        y = rng.permutation((np.arange(count) + rng.integers(2)) % 2)
        return self._draw(y, rng), y

    @abstractmethod
    def attack(self, X: Array, y: Ints, model: Any = None, *, random_state: Any = None) -> Array:
        """A perturbed copy of X, meant to make `model` err."""

    @abstractmethod
    def _draw(self, y: Ints, rng: np.random.Generator) -> Array: ...


def generated(
    build: Callable[[np.random.Generator], World],
    n_samples: int,
    random_state: Any,
    return_world: bool,
) -> Any:
    rng = np.random.default_rng(random_state)
    world = build(rng)
    X, y = world.sample(n_samples, rng)
    return (X, y, world) if return_world else (X, y)


def signs_of(y: Any) -> Floats:
    """A column of ±1."""
    return np.asarray(2.0 * np.asarray(y)[:, None] - 1)


def require_size(name: str, value: Any) -> float:
    if not (isinstance(value, Real) and 0 < float(value) < np.inf):
        raise InputError(f"{name} must be a number above 0, not {value!r}.")
    return float(value)
