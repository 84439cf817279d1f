"""Whether a robust model can exist on these rows, and how near one is."""

import math
import warnings
from dataclasses import dataclass, field
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from unswayed.arrays import Bools, Floats, Ints, Rows
from unswayed.errors import InputError, Note, require_choice
from unswayed.geometry.pairs import close_pairs
from unswayed.limits.ceiling import forced_errors
from unswayed.limits.curve import robustly_right
from unswayed.reliable.numeric import Points
from unswayed.scores import balanced_share
from unswayed.tables.rows import indexable, pixel_levels
from unswayed.tables.schema import Schema
from unswayed.tables.table import read_table
from unswayed.tables.targets import read_labels, tidy_key
from unswayed.threats import Threat

METRICS = {"l2": "euclidean", "linf": "chebyshev", "hamming": "hamming"}
IMPOSSIBLE = "no robust model exists at this radius"
IN_HAND, HELPING, OPEN = "a robust model is in hand", "more data is helping", "inconclusive"
HARDNESS = (
    "Computational hardness cannot be read off a sample: a robust model may exist and still be "
    "infeasible to find or to run."
)
MAX_LABELS = 1_000
_MOST_HELD_OUT, _LEAST_HELD_OUT, _GROWTH, _POINTS = 2_000, 20, 4, 4


class CurvePoint(NamedTuple):
    """The shares of held-out rows at which a model from this many rows is provably robustly right."""

    rows: int
    model: str
    certified: float
    balanced: float


@dataclass(frozen=True, eq=False, kw_only=True)
class Diagnosis:
    """Attributes:
    ceiling: No classifier is robustly right on a greater share of these rows. Proven.
    exact: Whether some classifier is known to reach it.
    pairs: A frame of the rows with different labels whose balls meet, closest first.
    all_pairs: False if there were too many, and `pairs` is a sample.
    curve: The best model at each size. The verdicts that rest on it are observations.
    """

    verdict: str
    reason: str
    radius: float
    norm: str
    rows: int
    ceiling: float
    forced_errors: int
    exact: bool
    majority: float
    all_pairs: bool
    curve: list[CurvePoint]
    pairs: Any = field(repr=False)

    def __str__(self) -> str:
        return f"{self.verdict.capitalize()}. {self.reason} {HARDNESS}"


def diagnose(X: Rows, y: Any, radius: float, norm: str = "l2", accuracy: float = 0.9) -> Diagnosis:
    """Can a classifier be right on `accuracy` of such rows, wherever each is moved within `radius`?

        >>> found = diagnose([[0.0], [1.0], [1.5], [9.0]], ["a", "a", "b", "b"], radius=0.3)
        >>> found.ceiling, found.verdict, found.pairs[["row", "other_row"]].to_numpy().tolist()
        (0.75, 'no robust model exists at this radius', [[1, 2]])

    Args:
        radius: In the features' own units; pixels run from 0 to 1. The ball is closed.
        norm: "l2", "linf", or "hamming": the number of cells changed, which may hold text.
    """
    metric = METRICS[require_choice("norm", norm, METRICS)]
    if not (isinstance(radius, Real) and 0 <= radius < 1e100):
        raise InputError(f"radius must be a number from 0 up, not {radius!r}.")
    if norm == "hamming" and radius % 1:
        raise InputError(f"a Hamming radius counts cells, so it must be whole, not {radius!r}.")
    if not (isinstance(accuracy, Real) and 0 < accuracy <= 1):
        raise InputError(f"accuracy must be a share like 0.9, not {accuracy!r}.")
    (points, unit), (codes, labels) = (
        _points(indexable(X), norm),
        read_labels(y, Threat(), key=tidy_key),
    )
    if len(points) != len(codes):
        raise InputError(f"X has {len(points)} rows, but y has {len(codes)}.")
    rows = np.flatnonzero((codes >= 0) & (np.abs(points) < np.float64(1e100)).all(axis=1))
    if len(rows) < len(codes):
        warnings.warn(
            f"Skipped {len(codes) - len(rows):,} row(s) without a label or a number.", Note, 2
        )
        points, codes = points[rows], codes[rows]
    if not 2 <= (n_labels := len(np.unique(codes))) <= MAX_LABELS:
        raise InputError(
            f"a diagnosis needs 2 to {MAX_LABELS:,} labels; the rows have {n_labels:,}."
        )

    pairs, keys, complete = close_pairs(points, codes, metric, 2 * radius * unit)
    errors, exact = forced_errors(codes, pairs, keys)
    ceiling, majority = 1 - errors / len(rows), float(np.bincount(codes).max() / len(rows))
    curve, gain, doubt = _curve(points, codes, radius * unit, norm)
    order = np.argsort(keys, kind="stable")
    one, other = np.sort(pairs[order], axis=1).T
    return Diagnosis(
        **_verdict(ceiling, majority, accuracy, curve, gain, doubt),
        radius=float(radius),
        norm=norm,
        rows=len(rows),
        ceiling=ceiling,
        forced_errors=errors,
        exact=exact and complete,
        majority=majority,
        all_pairs=complete,
        curve=curve,
        pairs=pd.DataFrame(
            {
                "row": rows[one],
                "other_row": rows[other],
                "label": labels.values[codes[one]],
                "other_label": labels.values[codes[other]],
                "distance": (np.sqrt(keys[order]) if norm == "l2" else keys[order]) / unit,
            }
        ),
    )


def _points(X: Rows, norm: str) -> tuple[Floats, float]:
    """Rows of numbers, and the length of the user's unit in them. Pixels stay whole, and so exact."""
    if isinstance(X, np.ndarray) and X.ndim > 2 and X.dtype.kind in "biuf":
        flat = X.reshape(len(X), -1)
        pixels: Floats = flat.astype(
            np.float32 if X.itemsize <= 2 or X.dtype == np.float32 else np.float64
        )
        return pixels, (norm != "hamming" and pixel_levels(X)) or 1.0
    if norm != "hamming":
        return Points(X).training, 1.0
    table = read_table(X, Schema())
    # Only equality matters, so each distinct cell of a column gets a number.
    cells = np.where(np.isnan(table.numbers), table.codes + 1j, np.nan_to_num(table.numbers))
    return np.column_stack([pd.factorize(column)[0] for column in cells.T]).astype(np.float64), 1.0


def _curve(
    X: Floats, codes: Ints, radius: float, norm: str
) -> tuple[list[CurvePoint], float, float]:
    """The curve, its last step's gain, and a standard error that covers the gain and the last point."""
    order = np.random.default_rng(0).permutation(len(codes))
    rank = pd.Series(codes[order]).groupby(codes[order]).cumcount().to_numpy()
    # Every prefix has the classes in their proportions, and the first a row of each.
    order = order[np.argsort(rank / np.bincount(codes)[codes[order]], kind="stable")]
    held, rest = np.split(order, [min(len(order) // 5, _MOST_HELD_OUT)])
    if len(held) < _LEAST_HELD_OUT:
        return [], 0.0, math.inf
    curve, truth = [], codes[held]
    tested = len(np.unique(truth)) / len(np.unique(codes))
    hits: list[Bools] = []
    for size in sorted({max(len(rest) // _GROWTH**step, 2) for step in range(_POINTS)}):
        found = robustly_right(X[rest[:size]], codes[rest[:size]], X[held], truth, radius, norm)
        model = max(found, key=lambda name: balanced_share(found[name], truth))
        hits.append(found[model])
        curve.append(
            CurvePoint(
                size, model, float(hits[-1].mean()), tested * balanced_share(hits[-1], truth)
            )
        )
    sizes = np.bincount(truth)
    weights = 1 / (sizes[truth] * np.count_nonzero(sizes))
    doubt = math.sqrt((weights**2 * (hits[-1] != hits[-2])).sum())
    return curve, curve[-1].balanced - curve[-2].balanced, doubt


def _verdict(
    ceiling: float,
    majority: float,
    wanted: float,
    curve: list[CurvePoint],
    gain: float,
    doubt: float,
) -> dict[str, Any]:
    most = f"No classifier is robustly right on more than {_up(ceiling)} of these rows"
    if ceiling < wanted - 1e-12 or ceiling <= majority + 1e-12:
        against = (
            f"{_up(wanted)} is wanted"
            if ceiling < wanted - 1e-12
            else "one constant label does as well"
        )
        return {"verdict": IMPOSSIBLE, "reason": f"{most}, and {against}."}
    if not curve:
        return {"verdict": OPEN, "reason": f"{most}. They are too few for a learning curve."}
    last = curve[-1]
    best = (
        f"{most}. The {last.model} model is proven robustly right on {last.balanced:.1%} of held-out "
        "rows, counting each class alike"
    )
    if last.balanced >= wanted:
        return {"verdict": IN_HAND, "reason": f"{best}, and {_up(wanted)} is wanted."}
    if gain > 2 * doubt:
        reason = f"{best}: {100 * gain:.1f} points more than from a quarter of the rows."
        return {
            "verdict": HELPING,
            "reason": f"{reason} That does not say that it will reach {_up(wanted)}.",
        }
    reason = f"{best}, and more rows are not clearly raising that. A better model may exist."
    return {"verdict": OPEN, "reason": reason}


def _up(share: float) -> str:
    return f"{math.ceil(round(share * 1e4, 6)) / 100:g}%"
