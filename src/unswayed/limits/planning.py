"""Whether a concept can be learned under malicious noise, and from how many rows (Kearns, Li 1988)."""

import math
from collections.abc import Callable, Sized
from dataclasses import dataclass
from decimal import Decimal, InvalidOperation
from fractions import Fraction
from numbers import Real
from typing import Any, Literal

import numpy as np
from scipy.stats import binom

from unswayed.arrays import Floats, Ints
from unswayed.errors import InputError, require_choice, require_count

#: Each class's least size that is distinct, and its number of hypotheses.
NAMED_CLASSES: dict[str, tuple[int, Callable[[int], int]]] = {
    "conjunctions": (2, lambda bits: 3**bits + 1),
    "disjunctions": (2, lambda bits: 3**bits + 1),
    "parities": (2, lambda bits: 2**bits),
    "stumps": (2, lambda bits: 2 * bits + 2),
    "intervals": (4, lambda values: values * (values + 1) // 2 + 1),
}
MOST_ROWS = 10**12
_MOST_SIZE = 10**6
_SCAN = 4_096


@dataclass(frozen=True)
class Plan:
    """Attributes:
    noise_limit: error / (1 + error). From this rate up, no learner succeeds on a distinct class.
    rows_per_class: Kearns and Li's figure, which holds only below a rate of error / 4.
    rows_per_class_exact: The least size that exact binomial tails allow. None if there is none,
        or if it is over a trillion.
    threshold: With that size, accept a hypothesis with at most this many mistakes on each class.
    failure: A bound on the chance that this goes wrong.
    """

    verdict: Literal["learnable", "impossible"]
    reason: str
    noise_limit: float
    rows_per_class: int | None = None
    rows_per_class_exact: int | None = None
    threshold: int | None = None
    failure: float | None = None

    def __str__(self) -> str:
        return f"{self.verdict.capitalize()}. {self.reason}"


def plan(error: float, confidence: float, noise: float, hypotheses: int | str | Sized) -> Plan:
    """The rows needed to err on under `error` of each class, when `noise` of them are malicious.

        >>> found = plan(error=0.1, confidence=0.95, noise=0.02, hypotheses="conjunctions:6")
        >>> found.verdict, found.rows_per_class, found.rows_per_class_exact < 400
        ('learnable', 2468, True)

    Args:
        noise: The chance that an all-knowing adversary writes any one row.
        hypotheses: Their number, a finite class, or a name with its size such as "parities:20".
            The truth must be one of them.
    """
    for name, value in (("error", error), ("confidence", confidence), ("noise", noise)):
        if not (
            isinstance(value, Real) and (0 < value < 1 or (name == "noise" and value in (0, 1)))
        ):
            raise InputError(f"{name} must be a share between 0 and 1, not {value!r}.")
    log_count, share, rate = _log_count(hypotheses), as_fraction(error), as_fraction(noise)
    limit = share / (1 + share)
    error, confidence, noise = float(error), float(confidence), float(noise)
    if confidence <= 0.5:
        raise InputError(
            f"confidence is the chance of success, and must be above 0.5; got {confidence}."
        )
    # A limit that was worked out in floating point is still the limit.
    if rate >= limit * (1 - Fraction(1, 10**15)):
        reason = (
            f"From a noise rate of {_percent(limit)}, an adversary can make two concepts give the same "
            f"data, though no rule is within {_percent(share)} of both. No number of rows helps. This "
            "holds if the class has two concepts that overlap, and that each leave out part of the other "
            "and some point in common, as most do."
        )
        if rate < Fraction(1, 2):
            reason += f" At this noise, aim for an error above {_percent(rate / (1 - rate))}."
        return Plan("impossible", reason, float(limit))
    published = None
    if rate < share / 4:
        published = math.ceil(24 / error * (log_count + math.log(2 / (1 - confidence))))

    def failure(rows: Any) -> Floats:
        return failure_bound(
            rows, best_threshold(rows, error, noise, log_count), error, noise, log_count
        )

    reason = f"The noise is below the limit of {_percent(limit)}."
    if (rows := _least(lambda sizes: failure(sizes) <= 1 - confidence)) is None:
        reason += f" But it would take over {MOST_ROWS:,} rows of each class."
        return Plan("learnable", reason, float(limit), published)
    threshold = int(best_threshold(np.array(rows), error, noise, log_count))
    reason += (
        f" Draw {rows:,} rows of each class, and take any hypothesis with at most {threshold:,} mistakes "
        f"on each. With probability at least {_percent(confidence)} there is one, and it errs on under "
        f"{_percent(share)} of each class."
    )
    return Plan(
        "learnable",
        reason,
        float(limit),
        published,
        rows,
        threshold,
        float(failure(np.array(rows))),
    )


def failure_bound(
    rows: Ints, threshold: Ints, error: float, noise: float, log_count: float
) -> Floats:
    """Bounds the chance that the truth is turned down, or that a bad hypothesis is accepted.

    The truth errs only on the adversary's rows, whose number in each class is binomial. A hypothesis
    with this error on a class gets each honest row of it wrong with at least that chance, whatever
    the adversary writes in the others, and there are at most exp(log_count) of them.
    """
    rate = (1 - noise) * error
    with np.errstate(all="ignore"):
        tail = binom.cdf(threshold, rows, rate)
        # Where the tail underflows, its terms fall at least as fast as its last two do.
        ratio = threshold * (1 - rate) / ((rows - threshold + 1) * rate)
        log_tail = np.where(
            tail > 1e-280, np.log(tail), binom.logpmf(threshold, rows, rate) - np.log1p(-ratio)
        )
        return np.asarray(2 * binom.sf(threshold, rows, noise) + np.exp(log_count + log_tail))


def best_threshold(rows: Ints, error: float, noise: float, log_count: float) -> Ints:
    """Raising it pays while the truth's chance of that count outweighs all the bad hypotheses'."""
    if not noise:
        return np.zeros_like(rows)
    rate = (1 - noise) * error
    per_row = math.log1p(-noise) - math.log1p(-rate)
    level = (rows * per_row + math.log(2) - log_count) / (
        math.log(rate / noise) + per_row or 1e-300
    )
    return np.asarray(np.clip(np.floor(level), 0, rows), dtype=np.int64)


def as_fraction(share: Any) -> Fraction:
    """The number as it was typed: 0.1 is a tenth."""
    return Fraction(str(share))


def _least(enough: Callable[[Ints], Any]) -> int | None:
    """Bisect, then look below, since the threshold moves in whole steps."""
    low, high = 0, MOST_ROWS
    if not enough(np.array(high)):
        return None
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (low, middle) if enough(np.array(middle)) else (middle, high)
    for _ in range(50):
        sizes = np.arange(max(high - _SCAN, 1), high)
        if not (found := enough(sizes)).any():
            break
        high = int(sizes[found][0])
    return high


def _log_count(hypotheses: Any) -> float:
    if not isinstance(hypotheses, str):
        count = len(hypotheses) if isinstance(hypotheses, Sized) else hypotheses
        whole = int(count) if isinstance(count, float) and count.is_integer() else count
        return math.log(require_count("hypotheses", whole, 2))
    name, colon, size = hypotheses.strip().lower().rpartition(":")
    try:
        number = Decimal(size.replace(",", ""))
        if not (number.is_finite() and number == number.to_integral_value()):
            raise InvalidOperation
    except InvalidOperation:
        raise InputError(
            f"hypotheses must be a count, or a class and its size like conjunctions:20; not {hypotheses!r}."
        ) from None
    least, count_for = (
        NAMED_CLASSES[require_choice("the class", name, NAMED_CLASSES)] if colon else (2, None)
    )
    if number < least or (count_for and number > _MOST_SIZE):
        most = f" to {_MOST_SIZE:,}" * bool(count_for)
        raise InputError(f"{name or 'hypotheses'} needs a number from {least}{most}, not {size}.")
    return math.log(count_for(int(number))) if count_for else float(number.ln())


def _percent(share: Any) -> str:
    return f"{100 * float(share):.6g}%"
