"""The adversary that makes two concepts look the same (Kearns, Li 1988, Theorem 1)."""

from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np

from unswayed.arrays import Array
from unswayed.errors import InputError
from unswayed.limits.oracles import MaliciousOracles, Turn, from_points
from unswayed.limits.planning import as_fraction
from unswayed.reliable.oracle import Finite

_FIRST_ONLY, _BOTH, _SECOND_ONLY, _NEITHER = range(4)


@dataclass(frozen=True, eq=False)
class Confusion:
    """Two concepts, and a distribution for each, such that no rule errs on under `error` of both.

    Attributes:
        concepts: Their places in the class.
        points: One that only the first holds, one in both, one only in the second, one in neither.
    """

    concepts: tuple[int, int]
    points: Array
    error: Fraction

    @property
    def noise_limit(self) -> Fraction:
        return self.error / (1 + self.error)

    def honest(self, which: int, label: int) -> list[Fraction]:
        """Each point's chance in one class, when concept 0 or 1 is the truth."""
        chances = [Fraction(0)] * 4
        chances[_FIRST_ONLY if which != label else _SECOND_ONLY] = self.error
        chances[_BOTH if label else _NEITHER] = 1 - self.error
        return chances

    def written(self, which: int, label: int, noise: Fraction) -> list[Fraction]:
        """What the adversary draws from: the other concept's rare point, and no more than it needs."""
        lying = self.noise_limit / max(noise, self.noise_limit)
        chances = [(1 - lying) * chance for chance in self.honest(which, label)]
        chances[_SECOND_ONLY if which != label else _FIRST_ONLY] += lying
        return chances

    def induced(self, which: int, label: int, noise: Any = None) -> list[Fraction]:
        """What the learner sees. From `noise_limit` up, `which` makes no difference."""
        rate = self._rate(noise)
        both = zip(self.honest(which, label), self.written(which, label, rate), strict=True)
        return [(1 - rate) * honest + rate * written for honest, written in both]

    def oracles(self, which: int, noise: Any = None, random_state: Any = None) -> MaliciousOracles:
        """At `noise_limit`, unless another rate is given."""
        rate = self._rate(noise)
        honest = [from_points(self.points, self.honest(which, label)) for label in (0, 1)]
        lies = [from_points(self.points, self.written(which, label, rate)) for label in (0, 1)]

        def adversary(turn: Turn) -> Any:
            return lies[turn.label](turn.rng, 1)[0]

        return MaliciousOracles(honest[0], honest[1], float(rate), adversary, random_state)

    def _rate(self, noise: Any) -> Fraction:
        return self.noise_limit if noise is None else as_fraction(noise)


def find_confusion(hypotheses: Finite, points: Any, error: float, positive: Any = 1) -> Confusion:
    """Two hypotheses that show the class to be distinct on these points, and their adversary.

    >>> from itertools import product
    >>> from unswayed import Conjunctions
    >>> found = find_confusion(Conjunctions(3), list(product((0, 1), repeat=3)), error=0.1)
    >>> found.noise_limit, found.induced(0, 1) == found.induced(1, 1)
    (Fraction(1, 11), True)
    """
    if not (isinstance(hypotheses, Finite) and 0 < error < 1):
        raise InputError("this needs Rules or Conjunctions, and an error between 0 and 1.")
    points = np.asarray(points)
    seen = np.empty((0, len(points)), bool)
    for second in range(len(hypotheses)):
        holds = hypotheses.apply(second, points) == positive
        kinds = np.stack([seen & ~holds, seen & holds, ~seen & holds, ~seen & ~holds], axis=1)
        if len(firsts := np.flatnonzero(np.all(kinds.any(axis=2), axis=1))):
            four = points[kinds[firsts[0]].argmax(axis=1)]
            return Confusion((int(firsts[0]), second), four, as_fraction(error))
        seen = np.vstack([seen, holds])
    raise InputError(
        "the class is not distinct on these points: no two hypotheses overlap, each hold a point of "
        "their own, and leave a point out."
    )
