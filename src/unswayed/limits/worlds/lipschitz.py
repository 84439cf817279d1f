"""World 1: no classifier is robust (Fawzi, Fawzi, Fawzi 2018)."""

from typing import Any

import numpy as np
from scipy.special import ndtr

from unswayed.arrays import Array, Ints
from unswayed.errors import require_count
from unswayed.limits.worlds.world import Reference, World, generated, require_size, signs_of

_LEAK = 0.5


class LipschitzWorld(World):
    """A Gaussian through a leaky rectifier and a rotation. The label is its first coordinate's sign."""

    name = "1: Lipschitz generator"

    def __init__(
        self, rng: np.random.Generator, width: int, lipschitz: float, radius: float
    ) -> None:
        self.lipschitz = require_size("lipschitz", lipschitz)
        self.radius = require_size("radius", radius)
        width = require_count("n_features", width, 1, 5_000)
        self.rotation = np.linalg.qr(rng.normal(size=(width, width)))[0]
        self.fragile = Reference(lambda X: X @ self.rotation[0] > 0)

    @property
    def bound(self) -> float:
        """For any classifier that splits the data evenly, at least this share can be turned.

        By Gaussian isoperimetry that share of the latent space is within radius / lipschitz of
        the other half, and the generator stretches no distance by more than `lipschitz`.
        """
        return float(2 * ndtr(self.radius / self.lipschitz) - 1)

    def attack(self, X: Array, y: Ints, model: Any = None, *, random_state: Any = None) -> Array:
        """A step of ℓ2 length `radius` across the true boundary, to another row that could occur."""
        return np.asarray(X - self.radius * signs_of(y) * self.rotation[0])

    def _draw(self, y: Ints, rng: np.random.Generator) -> Array:
        latent = rng.normal(size=(len(y), len(self.rotation)))
        latent[:, :1] = np.abs(latent[:, :1]) * signs_of(y)
        return np.asarray(self.lipschitz * np.maximum(latent, _LEAK * latent) @ self.rotation)


def make_lipschitz(
    n_samples: int = 100,
    *,
    n_features: int = 50,
    lipschitz: float = 1.0,
    radius: float = 2.0,
    random_state: Any = None,
    return_world: bool = False,
) -> Any:
    """World 1. Returns X and y, and with `return_world` its `LipschitzWorld` too."""
    return generated(
        lambda rng: LipschitzWorld(rng, n_features, lipschitz, radius),
        n_samples,
        random_state,
        return_world,
    )
