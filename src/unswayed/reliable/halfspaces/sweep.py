"""Find conflicts: sets of rows that no halfspace gets all right. Nothing here is trusted.

Vectors conflict when their convex hull holds the origin. The hull's nearest point to the origin
is kept by non-negative least squares (Lawson, Hanson 1974); until it gets there, it is a
halfspace that gets the vectors right. Rows are let in from the far side of the best halfspace
towards its boundary, so that each conflict spends the least useful rows that it can.
"""

import math

import numpy as np

from unswayed.arrays import Bools, Floats, Ints
from unswayed.compute import kernel, loose_kernel

#: Pads a set. A row is its place; a fixed vector is -1 less its place.
NOBODY = -(2**31)
_ZERO = 1e-12
_WINDOW = 24
_STEPS = 150


@kernel
def sweep(
    rows: Floats, free: Bools, fixed: Floats, start: int, need: int, drop_one: bool
) -> tuple[Ints, Floats]:
    """Up to `need` conflicts that share only fixed vectors, and the last halfspace.

    A conflict's rows stop being `free`; with `drop_one`, only its latest row does.
    """
    width = rows.shape[1] + 1
    basis, upper = np.zeros((width, width)), np.zeros((width, width))
    members, amounts = np.zeros(width, np.int64), np.zeros(width)
    residual, weights = np.zeros(width), np.zeros(width - 1)
    sets, n_sets = np.full((need, width), NOBODY), 0
    size, front, steps = 0, start, 0
    while n_sets < need and steps < _STEPS * width * (1 + math.log1p(len(rows))):
        steps += 1
        length = _residual(basis, size, residual)
        if size == width or length < _ZERO:
            useful = members[:size][amounts[:size] > _ZERO]
            sets[n_sets, : len(useful)] = useful
            n_sets, steps = n_sets + 1, 0
            if useful.max() < 0:
                break
            spent = useful[useful >= (useful.max() if drop_one else 0)]
            free[spent] = False
            for place in range(size - 1, -1, -1):
                if members[place] >= 0 and not free[members[place]]:
                    size = _remove(basis, upper, members, amounts, size, place)
        else:
            weights[:] = -residual[:-1]
            entering, front = _most_wrong(rows, free, fixed, weights, length**2 / 2, front)
            if entering == NOBODY:
                break
            vector = rows[entering] if entering >= 0 else fixed[-1 - entering]
            if not _append(basis, upper, size, vector):
                break
            members[size], amounts[size] = entering, 0.0
            size += 1
        size = _settle(basis, upper, members, amounts, size)
    return sets[:n_sets], weights


@loose_kernel
def _dot(one: Floats, other: Floats) -> float:
    total = 0.0
    for place in range(len(one)):
        total += one[place] * other[place]
    return total


@loose_kernel
def _most_wrong(
    rows: Floats, free: Bools, fixed: Floats, weights: Floats, least: float, front: int
) -> tuple[int, int]:
    """A vector with a product below `least`, and the new front.

    Fixed vectors come first, then rows just behind the front, then ahead of it, then the rest.
    """
    entering, back = NOBODY, max(front - _WINDOW * len(weights), 0)
    for place in range(len(fixed)):
        if _dot(fixed[place], weights) < least:
            entering, least = -1 - place, _dot(fixed[place], weights)
    if entering != NOBODY:
        return entering, front
    for row in range(back, front):
        if free[row]:
            score = _dot(rows[row], weights)
            if score < least:
                entering, least = row, score
    if entering != NOBODY:
        return entering, front
    for row in range(front, len(rows)):
        if free[row] and _dot(rows[row], weights) < least:
            return row, min(row + 1 + (len(rows) - row) // 64, len(rows))
    for row in range(back - 1, -1, -1):
        if free[row] and _dot(rows[row], weights) < least:
            return row, len(rows)
    return NOBODY, len(rows)


@loose_kernel
def _take_out(basis: Floats, size: int, vector: Floats, parts: Floats) -> float:
    """Make the vector orthogonal to the basis, twice over for accuracy; return its length."""
    parts[:size] = 0.0
    for _ in range(2):
        for place in range(size):
            part = _dot(basis[place], vector)
            parts[place] += part
            for axis in range(len(vector)):
                vector[axis] -= part * basis[place, axis]
    return math.sqrt(_dot(vector, vector))


@kernel
def _residual(basis: Floats, size: int, residual: Floats) -> float:
    """Each vector has a 1 appended, and the target is (0, ..., 0, 1)."""
    residual[:-1], residual[-1] = 0.0, 1.0
    return _take_out(basis, size, residual, np.empty(size))


@kernel
def _append(basis: Floats, upper: Floats, size: int, vector: Floats) -> bool:
    """Extend the QR factors; `upper` holds one member's coordinates a row."""
    basis[size, :-1], basis[size, -1] = vector, 1.0
    length = _take_out(basis, size, basis[size], upper[size])
    upper[size, size:] = 0.0
    upper[size, size] = length
    basis[size] /= length
    return length > _ZERO / 100


@kernel
def _remove(
    basis: Floats, upper: Floats, members: Ints, amounts: Floats, size: int, gone: int
) -> int:
    size -= 1
    for place in range(gone, size):
        members[place], amounts[place] = members[place + 1], amounts[place + 1]
        for axis in range(size + 1):
            upper[place, axis] = upper[place + 1, axis]
    for place in range(gone, size):
        length = math.sqrt(upper[place, place] ** 2 + upper[place, place + 1] ** 2)
        cos, sin = upper[place, place] / length, upper[place, place + 1] / length
        for later in range(place, size):
            one, other = upper[later, place], upper[later, place + 1]
            upper[later, place] = cos * one + sin * other
            upper[later, place + 1] = cos * other - sin * one
        for axis in range(len(basis)):
            one, other = basis[place, axis], basis[place + 1, axis]
            basis[place, axis] = cos * one + sin * other
            basis[place + 1, axis] = cos * other - sin * one
    return size


@kernel
def _settle(basis: Floats, upper: Floats, members: Ints, amounts: Floats, size: int) -> int:
    """Move towards the least-squares amounts, dropping each member whose amount reaches 0."""
    best = np.empty(size)
    while True:
        best[:size] = basis[:size, -1]
        for place in range(size - 1, -1, -1):
            best[place] /= upper[place, place]
            for earlier in range(place):
                best[earlier] -= best[place] * upper[place, earlier]
        step, blocking = 1.0, -1
        for place in range(size):
            if best[place] < 0 and amounts[place] / (amounts[place] - best[place]) <= step:
                step, blocking = amounts[place] / (amounts[place] - best[place]), place
        for place in range(size):
            amounts[place] = max(amounts[place] + step * (best[place] - amounts[place]), 0.0)
        if blocking < 0:
            return size
        size = _remove(basis, upper, members, amounts, size, blocking)
