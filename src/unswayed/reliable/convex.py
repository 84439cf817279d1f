"""How far a point can move inside a convex region, from a test of membership alone."""

from collections.abc import Callable

import numpy as np

from unswayed.arrays import Bools, Floats, Ints

_SHORTEST, _LONGEST, _HALVINGS = -16.0, 8.0, 10


def steps_by_bisection(
    holds: Callable[[Floats, Ints], Bools], points: Floats, scale: Floats
) -> Floats:
    """Points by axes: a step that stays inside both ways, to within 2% if `holds` is exact.

    `holds(moved, rows)` says which moved copies of these rows are proven to be inside. By
    convexity so is everything between two of them, whether or not `holds` could show it.
    """
    steps = np.zeros(points.shape)
    for axis in range(points.shape[1]):
        low, high = np.full(len(points), _SHORTEST), np.full(len(points), _LONGEST)
        for _ in range(_HALVINGS):
            middle, rows = (low + high) / 2, np.arange(len(points))
            made = np.full(len(points), np.inf)
            for direction in (1, -1):
                moved = points[rows]
                with np.errstate(over="ignore"):
                    moved[:, axis] += direction * scale[axis] * 2 ** middle[rows]
                finite = np.isfinite(moved[:, axis])
                moved, rows = moved[finite], rows[finite]
                made[rows] = np.minimum(made[rows], abs(moved[:, axis] - points[rows, axis]))
                rows = rows[holds(moved, rows)]
            steps[rows, axis] = np.nextafter(made[rows], 0)
            inside = np.isin(np.arange(len(points)), rows)
            low, high = np.where(inside, middle, low), np.where(inside, high, middle)
    return steps


def distances_from_steps(steps: Floats, norm: str) -> Floats:
    """The radius of the largest ball inside the hull of the steps, which the region holds.

    That hull is the set of moves m with sum(|m| / steps) <= 1, and Hölder's inequality bounds the
    sum by the norm of m times the dual norm of 1 / steps.
    """
    least = steps.min(axis=1)
    if norm == "l1":
        return np.asarray(least)
    with np.errstate(all="ignore"):
        dual = np.linalg.norm(least[:, None] / steps, 2 if norm == "l2" else 1, axis=1)
        usual = np.isfinite(least) & (least > 0)
        return np.asarray(np.where(usual, least / dual * (1 - 1e-12), least))
