"""Decisions that rounding must not make: floating point with an error bound, or else integers."""

from collections.abc import Sequence
from fractions import Fraction

import numpy as np

from unswayed.arrays import Bools, Floats, Ints

#: A weight for each feature, and then the intercept.
Weights = tuple[Fraction, ...]
_UNDERFLOW = 1e-300


def lifted(points: Floats, codes: Ints) -> Floats:
    """Vectors whose product with the weights is positive where a halfspace gives these labels."""
    return np.hstack([points, np.ones((len(points), 1))]) * (2.0 * codes - 1)[:, None]


def signs(vectors: Floats, weights: Weights) -> Ints:
    """The exact sign of each vector's product with the weights."""
    largest = max(map(abs, weights)) or 1
    rough = np.array([float(weight / largest) for weight in weights])
    with np.errstate(all="ignore"):
        scores = vectors @ rough
        errors = np.abs(vectors) @ (np.abs(rough) * (len(rough) + 2) * 2.0**-52 + _UNDERFLOW)
        found = np.where(scores > 0, 1, -1)
        doubtful = np.flatnonzero(~(np.abs(scores) > errors + _UNDERFLOW) | np.isinf(scores))
    for row in doubtful:
        score = sum(map(Fraction.__mul__, weights, map(Fraction, vectors[row].tolist())))
        found[row] = (score > 0) - (score < 0)
    return found


def surely_conflict(sets: Floats) -> Bools:
    """Which sets of d + 1 vectors in d dimensions provably have a positive combination that is 0.

    No weights then give all of a set a positive product. With M the other vectors, v the first and
    R near M's inverse, the coefficients c of cM = -v differ from any guess g by at most
    |(v + gM) R| / (1 - |I - MR|), each term being taken with its own rounding error.
    """
    first, others = sets[:, :1], sets[:, 1:]
    identity = np.eye(sets.shape[2])
    rounding = (sets.shape[2] + 2) * 2.0**-52
    with np.errstate(all="ignore"):
        regular = np.isfinite(np.linalg.slogdet(others)[1])
        inverse = np.linalg.inv(np.where(regular[:, None, None], others, identity))
        guess = -first @ inverse
        defect = abs(identity - others @ inverse) + rounding * (abs(others) @ abs(inverse))
        residue = abs(first + guess @ others) + rounding * (abs(first) + abs(guess) @ abs(others))
        error = ((residue + _UNDERFLOW) @ abs(inverse)).sum(axis=(1, 2)) + _UNDERFLOW
        return np.asarray(
            (defect.sum(axis=2).max(axis=1) < 0.5) & (guess.min(axis=(1, 2)) > 4 * error)
        )


def conflict_among(vectors: Floats) -> list[int]:
    """Vectors with a positive combination that is exactly 0, if the first dependent ones have it."""
    equations = [_whole_numbers(column) for column in vectors.T.tolist() if any(column)]
    divisor = 1
    # Fraction-free Gauss-Jordan elimination (Bareiss 1968): every division is exact.
    for place in range(len(vectors)):
        pivot = next((e for e in range(place, len(equations)) if equations[e][place]), None)
        if pivot is None:
            coefficients = [-equation[place] * divisor for equation in equations[:place]]
            if min(coefficients, default=0) < 0:
                return []
            return [row for row, size in enumerate([*coefficients, 1]) if size]
        equations[place], equations[pivot] = equations[pivot], equations[place]
        lead = equations[place]
        for other in equations:
            if other is not lead:
                factor = other[place]
                other[place:] = [
                    (lead[place] * own - factor * led) // divisor
                    for own, led in zip(other[place:], lead[place:], strict=True)
                ]
        divisor = lead[place]
    return []


def _whole_numbers(values: Sequence[float]) -> list[int]:
    ratios = [value.as_integer_ratio() for value in values]
    scale = max(denominator for _, denominator in ratios)
    return [numerator * (scale // denominator) for numerator, denominator in ratios]
