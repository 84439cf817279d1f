"""Kearns and Li's two oracles, whose answers an adversary sometimes writes."""

from collections.abc import Callable
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np

from unswayed.arrays import Array, Ints
from unswayed.errors import InputError, require_count

#: Draws this many honest rows of one class.
Sampler = Callable[[np.random.Generator, int], Array]


@dataclass(frozen=True)
class Turn:
    """What an adversary sees: the label that is asked for, and all that has been drawn so far."""

    label: int
    X: Array
    y: Ints
    rng: np.random.Generator


#: Writes one row.
Adversary = Callable[[Turn], Any]


def from_points(points: Any, weights: Any = None) -> Sampler:
    """A distribution on these rows; uniform unless they have weights."""
    rows = np.asarray(points)
    chances = None if weights is None else np.asarray(weights, float) / float(np.sum(weights))
    return lambda rng, count: rows[rng.choice(len(rows), count, p=chances)]


class MaliciousOracles:
    """Each call gives an honest row of the class or, with chance `noise`, the adversary's.

    >>> oracles = MaliciousOracles([[0]], [[1]], 0.25, lambda turn: [1 - turn.label], 0)
    >>> X, y = oracles.sample(2000)
    >>> round(float((X[:, 0] != y).mean()), 1) in (0.2, 0.3)
    True

    Args:
        negatives, positives: Rows to draw from uniformly, or a function of (generator, count).
    """

    def __init__(
        self,
        negatives: Sampler | Any,
        positives: Sampler | Any,
        noise: float,
        adversary: Adversary,
        random_state: Any = None,
    ) -> None:
        if not (isinstance(noise, Real) and 0 <= noise <= 1):
            raise InputError(f"noise must be a share from 0 to 1, not {noise!r}.")
        self.samplers: list[Sampler] = [
            one if callable(one) else from_points(one) for one in (negatives, positives)
        ]
        self.noise: float = float(noise)
        self.adversary: Adversary = adversary
        self.rng: np.random.Generator = np.random.default_rng(random_state)
        #: Everything drawn so far.
        self.X: Array = np.asarray(self.samplers[0](self.rng, 1), dtype=np.float64)[:0]
        self.y: Ints = np.empty(0, np.int64)

    def positive(self) -> Array:
        return np.asarray(self._draw(np.array([1]))[0])

    def negative(self) -> Array:
        return np.asarray(self._draw(np.array([0]))[0])

    def sample(self, rows_per_class: int) -> tuple[Array, Ints]:
        """Call the two oracles in turn. The labels are 1 and 0."""
        labels = np.tile([1, 0], require_count("rows_per_class", rows_per_class, 1))
        return self._draw(labels), labels

    def _draw(self, labels: Ints) -> Array:
        start, y = len(self.y), np.append(self.y, labels)
        X = np.concatenate([self.X, np.empty((len(labels), *self.X.shape[1:]))])
        for label in np.unique(labels):
            X[start:][labels == label] = self.samplers[label](
                self.rng, int((labels == label).sum())
            )
        for row in start + np.flatnonzero(self.rng.random(len(labels)) < self.noise):
            past, past_labels = X[:row], y[:row]
            past.flags.writeable = past_labels.flags.writeable = False
            X[row] = self.adversary(Turn(int(y[row]), past, past_labels, self.rng))
        self.X, self.y = X, y
        return X[start:].copy()
