"""Ridge, kernel ridge and centroid fits for a stack of partitions of one shape.

Nothing is padded, and every step treats the partitions one by one, so a fit does not depend on
which others share its stack. Shapes are (partitions, rows, features or slots).
"""

import numpy as np
from scipy import sparse
from sklearn.linear_model import Ridge

from unswayed.arrays import Floats, Matrix

_MOST_ROWS_FOR_A_SPARSE_GRAM = 1_500


def ridge(
    X: Floats, Y: Floats, weights: Floats, alpha: float, intercept: bool
) -> tuple[Floats, Floats]:
    """Coefficients (partitions, slots, features) and intercepts. X is overwritten."""
    if intercept:
        shares = (weights / weights.sum(axis=1, keepdims=True))[:, None]
        x_mean, y_mean = shares @ X, shares @ Y
        X -= x_mean
        Y = Y - y_mean
    coefficients: Floats
    if X.shape[1] < X.shape[2]:
        coefficients = dual_ridge(X @ X.mT, Y, weights, alpha).mT @ X
    else:
        weighted = X.mT * weights[:, None]
        coefficients = _solve(weighted @ X, weighted @ Y, alpha).mT
    for partition in np.flatnonzero(~np.isfinite(coefficients).all(axis=(1, 2))):
        coefficients[partition] = _ridge_by_svd(
            X[partition], Y[partition], weights[partition], alpha
        )
    if not intercept:
        return coefficients, np.zeros(coefficients.shape[:2])
    return coefficients, (y_mean - x_mean @ coefficients.mT)[:, 0]


def _ridge_by_svd(X: Floats, Y: Floats, weights: Floats, alpha: float) -> Floats | float:
    """For a partition whose normal equations are singular in floating point."""
    roots = np.sqrt(weights)[:, None]
    if not np.isfinite(X * roots).all():
        return np.nan
    try:
        left, singular, right = np.linalg.svd(X * roots, full_matrices=False)
    except np.linalg.LinAlgError:
        return np.nan
    return np.asarray((Y * roots).T @ left * (singular / (singular**2 + alpha)) @ right)


def sparse_ridge(
    X: Matrix, Y: Floats, weights: Floats, alpha: float, intercept: bool
) -> tuple[Floats, Floats]:
    """Coefficients (slots, features) and intercepts of one sparse partition."""
    if X.shape[0] > _MOST_ROWS_FOR_A_SPARSE_GRAM:
        model = Ridge(alpha, fit_intercept=intercept).fit(X, Y, weights)
        return model.coef_.reshape(Y.shape[1], -1), model.intercept_ + np.zeros(Y.shape[1])
    gram = (X @ X.T).toarray()
    shares = weights / weights.sum() * intercept
    to_mean, y_mean = gram @ shares, shares @ Y
    centred = gram - to_mean - to_mean[:, None] + shares @ to_mean
    dual = dual_ridge(centred[None], (Y - y_mean)[None], weights[None], alpha)[0]
    dual -= np.outer(shares, dual.sum(axis=0))
    return (X.T @ dual).T, y_mean - to_mean @ dual


def dual_ridge(gram: Floats, Y: Floats, weights: Floats, alpha: float) -> Floats:
    """Each row's coefficient for each slot."""
    roots = np.sqrt(weights)[:, :, None]
    return _solve(gram * roots * roots.mT, Y * roots, alpha) * roots


def gaussian_gram(X: Floats, gamma: float) -> Floats:
    """The Gaussian kernel between the rows of each partition. X is overwritten."""
    X -= X[:, :1].copy()
    products = X @ X.mT
    squares = np.einsum("pii->pi", products)[:, :, None]
    return np.asarray(np.exp(-gamma * np.maximum(squares + squares.mT - 2 * products, 0)))


def centroids(X: Floats | Matrix, members: Floats) -> tuple[Floats, Floats]:
    """The linear rule that picks the nearest class mean; `members` is rows by classes, 0 or 1."""
    shares = members / members.sum(axis=-2, keepdims=True)
    means = (X.T @ shares).T if sparse.issparse(X) else shares.mT @ X
    first, others = means[..., :1, :], means[..., 1:, :]
    return others - first, -((others - first) * (others + first)).sum(axis=-1) / 2


def _solve(matrices: Floats, right: Floats, alpha: float) -> Floats:
    """Solve with alpha added to the diagonals. A singular partition gets NaN, and no other."""
    try:
        return np.linalg.solve(matrices + alpha * np.eye(matrices.shape[1]), right)
    except np.linalg.LinAlgError:
        if len(matrices) == 1:
            return np.full(right.shape, np.nan)
        pairs = zip(matrices[:, None], right[:, None], strict=True)
        return np.concatenate([_solve(matrix, side, alpha) for matrix, side in pairs])
