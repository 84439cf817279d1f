"""Which side of a line a point is on, exactly, for any finite doubles."""

import math

import numpy as np

from unswayed.compute import kernel

_LIMB_BITS = 18
_LIMB = 2**_LIMB_BITS - 1


@kernel
def side(ax: float, ay: float, bx: float, by: float, x: float, y: float) -> int:
    """1 if (x, y) is left of the line from a to b, -1 if it is right of it, and 0 if on it."""
    first, second = (bx - ax) * (y - ay), (by - ay) * (x - ax)
    if abs(first - second) > area_error(first, second):
        return 1 if first > second else -1
    if ((bx == ax or y == ay) and (by == ay or x == ax)) or (x == bx and y == by):
        return 0
    return _sign_of_products((bx, -bx, -ax, -by, by, ay), (y, ay, y, x, ax, x))


@kernel
def area_error(first: float, second: float) -> float:
    """Bounds the error in the difference of two products of differences (Shewchuk 1997)."""
    return 1e-15 * (abs(first) + abs(second)) + 1e-300


@kernel
def _sign_of_products(left: tuple[float, ...], right: tuple[float, ...]) -> int:
    """The sign of a dot product, added up as one long integer."""
    least, most = 2**20, -(2**20)
    for term in range(len(left)):
        exponent = math.frexp(left[term])[1] + math.frexp(right[term])[1]
        least, most = min(least, exponent), max(most, exponent)
    limbs = np.zeros((most - least) // _LIMB_BITS + 5, np.int64)
    for term in range(len(left)):
        one, one_exponent = math.frexp(left[term])
        other, other_exponent = math.frexp(right[term])
        start, shift = divmod(one_exponent + other_exponent - least, _LIMB_BITS)
        sign = 1 if (one > 0) == (other > 0) else -1
        one_bits, other_bits = int(abs(one) * 2.0**53), int(abs(other) * 2.0**53)
        for i in range(3):
            for j in range(3):
                part = (one_bits >> i * _LIMB_BITS & _LIMB) * (other_bits >> j * _LIMB_BITS & _LIMB)
                limbs[start + i + j] += sign * (part << shift)
    carry = rest = 0
    for limb in map(int, limbs):
        rest |= (carry + limb) & _LIMB
        carry = (carry + limb) >> _LIMB_BITS
    return -1 if carry < 0 else int(carry > 0 or rest > 0)
