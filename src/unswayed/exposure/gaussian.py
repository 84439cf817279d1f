"""The best attack on two equal Gaussians on a line (Suya, Zhang, Tian, Evans 2023, Theorem 3)."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.optimize import brentq, minimize_scalar
from scipy.special import ndtr

from unswayed.errors import InputError

_PRECISION = 1e-11


@dataclass(frozen=True)
class GaussianAttack:
    """Attributes:
    positive_share: The share of the poison at (-limit, +1); the rest is at (limit, -1).
    weight, intercept: The poisoned model.
    """

    risk: float
    clean_risk: float
    positive_share: float
    weight: int
    intercept: float


def optimal_gaussian_attack(
    negative_mean: float, positive_mean: float, deviation: float, limit: float, fraction: float
) -> GaussianAttack:
    """The highest risk that `fraction` more mass on [-limit, limit] can cause. Exact.

        >>> round(optimal_gaussian_attack(-1, 1, 1, limit=5, fraction=0.03).risk, 4)
        0.1593

    The learner minimises the hinge loss with a weight of ±1 and a free intercept. The two corner
    points have the most loss that any poison can have under weight +1, and none under the best
    model of weight -1, whose risk is the highest that there is. So if any attack flips the weight,
    a mix of them does. Otherwise the risk grows as the intercept moves either way, and all the
    mass on one corner pulls it furthest.
    """
    centre, half_gap = (negative_mean + positive_mean) / 2, (positive_mean - negative_mean) / 2
    if not (
        half_gap > 0 and deviation > 0 and 0 <= fraction < 0.5 and abs(centre) + 1 <= limit < np.inf
    ):
        raise InputError(
            "this needs negative_mean < positive_mean, a positive deviation, a fraction from 0 to "
            "under 0.5, and a finite limit at least 1 beyond the means' midpoint."
        )

    # `shift` is the intercept less the one that puts the boundary at the midpoint.
    def shortfalls(weight: int, shift: float) -> Any:
        return (1 - weight * half_gap + np.array([-shift, shift])) / deviation

    def clean_loss(weight: int, shift: float) -> float:
        z = shortfalls(weight, shift)
        return float(deviation * (z * ndtr(z) + np.exp(-z * z / 2) / np.sqrt(2 * np.pi)).mean())

    def fit(share: float) -> tuple[float, float]:
        """The best shift under weight +1, and its loss."""
        masses = fraction * np.array([share, 1 - share])

        def short(shift: float) -> Any:
            return 1 + limit + np.array([centre - shift, shift - centre])

        def slope(shift: float) -> float:
            return float(np.diff(ndtr(shortfalls(1, shift)) / 2 + masses * (short(shift) > 0))[0])

        far = 2 * limit + half_gap + 40 * deviation + 2
        shift = brentq(slope, -far, far, xtol=_PRECISION) if masses[0] != masses[1] else 0.0
        return shift, clean_loss(1, shift) + float(masses @ np.maximum(short(shift), 0))

    def risk(weight: int, shift: float) -> float:
        return float(ndtr((np.array([-shift, shift]) - weight * half_gap) / deviation).mean())

    # The least loss is concave in the share, being a minimum of linear functions of it.
    peak = minimize_scalar(
        lambda share: -fit(share)[1], bounds=(0, 1), options={"xatol": _PRECISION}
    )
    share = max((peak.x, 0.0, 1.0), key=lambda share: fit(share)[1])
    if fit(share)[1] >= clean_loss(-1, 0):
        return GaussianAttack(risk(-1, 0), risk(1, 0), float(share), -1, centre)
    share = max((1.0, 0.0), key=lambda share: risk(1, fit(share)[0]))
    shift = fit(share)[0]
    return GaussianAttack(risk(1, shift), risk(1, 0), share, 1, shift - centre)
