"""A quick stand-in for the victim's solver, for attacks that refit hundreds of times.

Both losses are `width * log(1 + exp((hinge - margin) / width))`: the logistic loss has hinge 0 and
width 1, and the hinge loss is the limit of small widths with hinge 1.
"""

import math
from typing import NamedTuple

import numpy as np

from unswayed.arrays import Array, Floats
from unswayed.compute import kernel, loose_kernel

_FLAT = 7.0
_MOST_CONJUGATE_STEPS = 60


class Signed(NamedTuple):
    """Each row with a 1 appended, times its label of ±1: a CSR matrix, then dense rows."""

    values: Floats
    columns: Array
    starts: Array
    tail: Floats


@loose_kernel
def _dot(rows: Signed, row: int, vector: Floats) -> float:
    total, n_sparse = 0.0, len(rows.starts) - 1
    if row >= n_sparse:
        for axis in range(len(vector)):
            total += rows.tail[row - n_sparse, axis] * vector[axis]
        return total
    for place in range(rows.starts[row], rows.starts[row + 1]):
        total += rows.values[place] * vector[rows.columns[place]]
    return total


@loose_kernel
def _add(rows: Signed, row: int, amount: float, out: Floats) -> None:
    n_sparse = len(rows.starts) - 1
    if row >= n_sparse:
        for axis in range(len(out)):
            out[axis] += amount * rows.tail[row - n_sparse, axis]
        return
    for place in range(rows.starts[row], rows.starts[row + 1]):
        out[rows.columns[place]] += amount * rows.values[place]


@kernel
def margins_of(rows: Signed, model: Floats) -> Floats:
    margins = np.empty(len(rows.starts) - 1 + len(rows.tail))
    for row in range(len(margins)):
        margins[row] = _dot(rows, row, model)
    return margins


@kernel
def combined(rows: Signed, amounts: Floats) -> Floats:
    total = np.zeros(rows.tail.shape[1])
    for row in np.flatnonzero(amounts):
        _add(rows, int(row), amounts[row], total)
    return total


@kernel
def pulls(margins: Floats, hinge: float, width: float) -> tuple[Floats, Floats]:
    """Minus the loss's slope at each margin, and its curvature."""
    pull, curvature = np.empty(len(margins)), np.zeros(len(margins))
    for row in range(len(margins)):
        beyond = (margins[row] - hinge) / width
        pull[row] = 1 / (1 + math.exp(beyond)) if abs(beyond) < 3 * _FLAT else beyond < 0
        if abs(beyond) < _FLAT:
            curvature[row] = pull[row] * (1 - pull[row]) / width
    return pull, curvature


@kernel
def uncurved(rows: Signed, curvature: Floats, penalty: Floats, vector: Floats) -> Floats:
    """The inverse Hessian times the vector, roughly, by conjugate gradients."""
    curved, found = np.flatnonzero(curvature), np.zeros(len(vector))
    residual, direction = vector.copy(), vector.copy()
    size = first = (residual * residual).sum()
    for _ in range(_MOST_CONJUGATE_STEPS):
        if size <= 1e-3 * first:
            break
        bent = penalty * direction
        for row in map(int, curved):
            _add(rows, row, curvature[row] * _dot(rows, row, direction), bent)
        step = size / max((direction * bent).sum(), 1e-300)
        found += step * direction
        residual -= step * bent
        before, size = size, (residual * residual).sum()
        direction = residual + size / before * direction
    return found


@kernel
def _weighted_pulls(
    margins: Floats, weights: Floats, flipped: Floats, hinge: float, width: float
) -> tuple[Floats, Floats]:
    pull, curvature = pulls(margins, hinge, width)
    pull, curvature = pull * weights, curvature * weights
    if len(flipped):
        other_pull, other_curvature = pulls(-margins, hinge, width)
        pull, curvature = pull - other_pull * flipped, curvature + other_curvature * flipped
    return pull, curvature


@kernel
def newton(
    rows: Signed,
    weights: Floats,
    flipped: Floats,
    penalty: Floats,
    loss: tuple[float, float],
    start: Floats,
    most_steps: int,
) -> tuple[Floats, Floats]:
    """The model and its margins. `flipped`, unless empty, weighs each row with the other label."""
    model, margins = start.copy(), margins_of(rows, start)
    for _ in range(most_steps):
        pull, curvature = _weighted_pulls(margins, weights, flipped, *loss)
        downhill = combined(rows, pull) - penalty * model
        direction = uncurved(rows, curvature, penalty, downhill)
        change, promised = margins_of(rows, direction), (downhill * direction).sum()
        low, high, step = 0.0, np.inf, 1.0
        for _ in range(40):
            pull, curvature = _weighted_pulls(margins + step * change, weights, flipped, *loss)
            slope = (penalty * (model + step * direction) * direction).sum() - (pull * change).sum()
            if abs(slope) <= 0.1 * promised:
                break
            low, high = (low, step) if slope > 0 else (step, high)
            step -= slope / ((penalty * direction**2).sum() + (curvature * change**2).sum())
            if not low < step < high:
                step = min((low + high) / 2, 4 * low + 1)
        model, margins = model + step * direction, margins + step * change
        if not promised > 1e-5:
            break
    return model, margins
