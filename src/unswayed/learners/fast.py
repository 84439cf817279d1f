"""The fast path: ridge, kernel ridge and centroid estimators, fitted in stacks."""

from collections.abc import Callable
from dataclasses import dataclass
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from sklearn.base import clone
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import Ridge, RidgeClassifier
from sklearn.neighbors import NearestCentroid

from unswayed.arrays import Floats, Ints, Matrix, Rows, starts_of
from unswayed.compute import blocks, in_threads
from unswayed.errors import InputError
from unswayed.learners import solvers
from unswayed.learners.kernel_ridge import KernelRidgeClassifier
from unswayed.learners.linear import DenseLinear, SparseLinear
from unswayed.learners.radial import RadialScorer
from unswayed.learners.scoring import ScoredVoters, Scorer, slot_starts_of
from unswayed.learners.shards import Shards
from unswayed.tables.rows import as_matrix

_CELLS_IN_A_STACK = 2**19


@dataclass(frozen=True)
class Formula:
    """What an estimator computes. Without `alpha` it is centroids; with `gamma`, kernel ridge."""

    alpha: float | None = None
    intercept: bool = False
    balanced: bool = False
    gamma: float | None = None


class Fit(NamedTuple):
    """One submodel: weights (slots by `columns`, or by all features) and intercepts."""

    weights: Floats
    intercepts: Floats
    columns: Ints | None = None


def fast_voters(estimator: Any, X: Rows, shards: Shards, n_jobs: int | None) -> ScoredVoters | None:
    """The submodels that the general path would give, or None if only it can fit them."""
    if type(estimator) not in _FORMULAS or (matrix := as_matrix(X)) is None or not matrix.shape[1]:
        return None
    formula = _FORMULAS[type(estimator)](estimator, matrix.shape[1])
    wants_labels = type(estimator) not in (Ridge, KernelRidge)
    if formula is None or wants_labels != (shards.labels is not None):
        return None
    if formula.alpha is None and shards.weights is not None:
        return None
    if formula.gamma is not None and sparse.issparse(matrix):
        return None

    stacks = _stacks(shards, matrix)
    done = in_threads(lambda stack: _fit(formula, matrix, shards, stack), stacks, "Fitting", n_jobs)
    fits = {model: fit for stack in done for model, fit in stack.items()}
    if not fits:
        # Falling back to the general path would let one row decide how all others are fitted.
        span = shards.span(int(shards.sizes.argmax()))
        clone(estimator).fit(matrix[shards.rows[span]], shards.targets[span])
        raise InputError(f"{type(estimator).__name__} overflowed on every partition.")
    fitted = np.isin(np.arange(len(shards)), list(fits))
    return ScoredVoters(
        _scorer(formula, matrix, shards, fits), fitted, shards.labels, shards.label_starts
    )


def _positive(value: object) -> bool:
    return isinstance(value, Real) and 0 < float(value) < np.inf


def _ridge_formula(estimator: Any, n_features: int) -> Formula | None:
    class_weight = getattr(estimator, "class_weight", None)
    direct = estimator.solver in ("auto", "cholesky", "svd") and not estimator.positive
    if not (direct and _positive(estimator.alpha) and class_weight in (None, "balanced")):
        return None
    if isinstance(estimator, RidgeClassifier) and not estimator.fit_intercept:
        return None  # On a partition with one class it fails for some queries and not for others.
    return Formula(estimator.alpha, bool(estimator.fit_intercept), class_weight is not None)


def _kernel_formula(estimator: Any, n_features: int) -> Formula | None:
    gamma = 1 / n_features if estimator.gamma is None else estimator.gamma
    if not (_positive(estimator.alpha) and _positive(gamma)):
        return None
    formulas = {"linear": Formula(estimator.alpha), "rbf": Formula(estimator.alpha, gamma=gamma)}
    return formulas.get(estimator.kernel)


def _centroid_formula(estimator: Any, n_features: int) -> Formula | None:
    plain = estimator.metric == "euclidean" and estimator.shrink_threshold is None
    return Formula() if plain and str(estimator.priors) == "uniform" else None


_FORMULAS: dict[type, Callable[[Any, int], Formula | None]] = {
    Ridge: _ridge_formula,
    RidgeClassifier: _ridge_formula,
    KernelRidge: _kernel_formula,
    KernelRidgeClassifier: _kernel_formula,
    NearestCentroid: _centroid_formula,
}


def _stacks(shards: Shards, X: Matrix) -> list[Ints]:
    """Groups of submodels with the same numbers of rows and slots."""
    if sparse.issparse(X):
        return list(np.flatnonzero(shards.sizes)[:, None])
    shapes = np.column_stack([shards.sizes, np.diff(slot_starts_of(shards))])
    stacks = []
    for shape in np.unique(shapes[shards.sizes > 0], axis=0):
        models = np.flatnonzero((shapes == shape).all(axis=1))
        size = _CELLS_IN_A_STACK // (shape[0] * max(shape[0], X.shape[1]))
        stacks += [models[block] for block in blocks(len(models), size)]
    return stacks


def _fit(formula: Formula, X: Matrix, shards: Shards, models: Ints) -> dict[int, Fit]:
    """The fits of one stack, leaving out those that scikit-learn would refuse."""
    places = shards.starts[models, None] + np.arange(shards.sizes[models[0]])
    Y, weights = _targets(formula, shards, places)
    columns = None
    if sparse.issparse(X):
        part = X[shards.rows[places[0]]]
        columns, own_columns = np.unique(part.indices, return_inverse=True)
        shape = (part.shape[0], len(columns))
        rows = sparse.csr_array((part.data, own_columns, part.indptr), shape, dtype=np.float64)
        usable = np.isfinite(rows.data).all(keepdims=True)
    else:
        rows = X[shards.rows[places]]
        usable = np.isfinite(rows).all(axis=(1, 2))
        rows = rows.astype(np.float64, copy=False)
    usable &= (weights >= 0).all(axis=1) & weights.any(axis=1)
    if formula.alpha is None:
        usable &= (Y.shape[2] > 1) & _rows_differ(rows)
    try:
        with np.errstate(all="ignore"):
            coefficients, intercepts = _solve(formula, rows, Y, weights)
            coefficients = coefficients.astype(X.dtype if shards.labels is not None else np.float64)
    except (MemoryError, ValueError):
        return {}
    usable &= np.isfinite(coefficients).all(axis=(1, 2)) & np.isfinite(intercepts).all(axis=1)
    return {
        int(models[place]): Fit(coefficients[place], intercepts[place], columns)
        for place in np.flatnonzero(usable)
    }


def _targets(formula: Formula, shards: Shards, places: Ints) -> tuple[Floats, Floats]:
    """What to regress on, or for centroids who is in which class; and each row's weight."""
    targets = shards.targets[places][:, :, None]
    weights = np.ones(places.shape) if shards.weights is None else shards.weights[places]
    if shards.labels is None:
        return targets, weights
    members = (targets == np.arange(targets.max() + 1)).astype(np.float64)
    if formula.alpha is None:
        return members, weights
    if formula.balanced:
        class_sizes = (members * members.sum(axis=1, keepdims=True)).sum(axis=2)
        weights = weights * places.shape[1] / (members.shape[2] * class_sizes)
    return members[:, :, 1:] - members[:, :, :1], weights


def _rows_differ(rows: Matrix) -> Any:
    if sparse.issparse(rows):
        return (rows - rows[[0] * rows.shape[0]]).count_nonzero() > 0
    return (rows != rows[:, :1]).any(axis=(1, 2))


def _solve(formula: Formula, rows: Matrix, Y: Floats, weights: Floats) -> tuple[Floats, Floats]:
    if sparse.issparse(rows):
        if formula.alpha is None:
            one = solvers.centroids(rows, Y[0])
        else:
            one = solvers.sparse_ridge(rows, Y[0], weights[0], formula.alpha, formula.intercept)
        return one[0][None], one[1][None]
    if formula.alpha is None:
        return solvers.centroids(rows, Y)
    if formula.gamma is None:
        return solvers.ridge(rows, Y, weights, formula.alpha, formula.intercept)
    dual = solvers.dual_ridge(solvers.gaussian_gram(rows, formula.gamma), Y, weights, formula.alpha)
    return dual.mT, np.zeros((len(Y), Y.shape[2]))


def _scorer(formula: Formula, X: Matrix, shards: Shards, fits: dict[int, Fit]) -> Scorer:
    starts = slot_starts_of(shards)
    precision = next(iter(fits.values())).weights.dtype
    intercepts = np.zeros(starts[-1])
    for model, fit in fits.items():
        intercepts[starts[model] : starts[model + 1]] = fit.intercepts
    if formula.gamma is not None:
        # In canonical order, each submodel sums its centres in an order that no other row affects.
        centres = shards.order[np.isin(shards.order, shards.rows)]
        place_of_row = np.zeros(len(X), np.int64)
        place_of_row[centres] = np.arange(len(centres))
        places = place_of_row[shards.rows]
        on_rows = {m: fit._replace(columns=places[shards.span(m)]) for m, fit in fits.items()}
        weights = sparse_weights(on_rows, starts, len(centres))
        return RadialScorer(X[centres].astype(np.float64), weights, formula.gamma, starts)
    if sparse.issparse(X):
        return SparseLinear(sparse_weights(fits, starts, X.shape[1]), intercepts, starts)
    dense = np.zeros((starts[-1], X.shape[1]), dtype=precision)
    for model, fit in fits.items():
        dense[starts[model] : starts[model + 1]] = fit.weights
    return DenseLinear(dense, intercepts, starts)


def sparse_weights(fits: dict[int, Fit], slot_starts: Ints, n_columns: int) -> Matrix:
    """All the fits' weights as one CSR matrix of slots by columns."""
    lengths = np.zeros(slot_starts[-1], dtype=np.int64)
    values, columns = [], []
    for model, fit in sorted(fits.items()):
        lengths[slot_starts[model] : slot_starts[model + 1]] = fit.weights.shape[1]
        values.append(fit.weights.ravel())
        columns.append(np.tile(np.asarray(fit.columns), len(fit.weights)))
    parts = (np.concatenate(values), np.concatenate(columns), starts_of(lengths))
    return sparse.csr_array(parts, shape=(len(lengths), n_columns))
