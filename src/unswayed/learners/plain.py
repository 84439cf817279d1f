"""Logistic regression and boosted trees as plain arrays, which answer without scikit-learn."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from unswayed.arrays import Array, Bools, Floats, Ints, Matrix, Rows, starts_of
from unswayed.compute import kernel
from unswayed.errors import InputError
from unswayed.learners.affine import Affine
from unswayed.learners.general import Submodel
from unswayed.products import as_dense
from unswayed.tables.rows import number_matrix, query_matrix


class _Scored(Submodel):
    classes: Array | None

    def predict(self, X: Rows) -> Array:
        scores = self.scores(X)
        if self.classes is None:
            return scores
        return np.asarray(
            self.classes[(scores > 0).astype(int) if scores.ndim == 1 else scores.argmax(axis=1)]
        )


@dataclass(frozen=True, eq=False)
class Logistic(_Scored):
    weights: Matrix
    intercepts: Floats
    classes: Array

    def scores(self, X: Rows) -> Floats:
        products = query_matrix(X, self.weights.shape[1]) @ self.weights.T
        scores: Floats = (
            products.toarray() if sparse.issparse(products) else products
        ) + self.intercepts
        return scores[:, 0] if len(self.intercepts) == 1 else scores

    def affine(self, n_labels: int | None) -> Affine:
        return Affine.of(self.weights, self.intercepts.astype(np.float64), n_labels)


@dataclass(frozen=True, eq=False)
class Trees(_Scored):
    """The nodes of all trees end to end. Trees take the outputs in turn.

    Attributes:
        children: Nodes by (left, right), counted within the tree; 0 at a leaf.
        values: A leaf's output, or a split's threshold.
        classes: None in regression.
    """

    baseline: Floats
    starts: Ints
    children: Ints
    features: Ints
    values: Floats
    missing_left: Bools
    classes: Array | None

    @classmethod
    def of(cls, model: Any) -> "Trees":
        """From a fitted HistGradientBoosting estimator."""
        trees = [tree.nodes for iteration in model._predictors for tree in iteration]
        nodes = np.concatenate(trees)
        leaf = nodes["is_leaf"].astype(bool)
        return cls(
            np.ravel(model._baseline_prediction),
            starts_of(np.array(list(map(len, trees)))),
            np.column_stack([nodes["left"], nodes["right"]]).astype(np.int32) * ~leaf[:, None],
            nodes["feature_idx"].astype(np.int32),
            np.where(leaf, nodes["value"], nodes["num_threshold"]),
            nodes["missing_go_to_left"].astype(bool),
            getattr(model, "classes_", None),
        )

    def scores(self, X: Rows) -> Floats:
        X = as_dense(number_matrix(X), np.float64)
        if self.features.max() >= X.shape[1]:
            raise InputError(f"X has only {X.shape[1]} features.")
        sums = np.tile(self.baseline, (len(X), 1))
        _add_leaves(
            sums, X, self.starts, self.children, self.features, self.values, self.missing_left
        )
        return sums[:, 0] if len(self.baseline) == 1 else sums


@kernel
def _add_leaves(
    sums: Floats,
    X: Floats,
    starts: Ints,
    children: Ints,
    features: Ints,
    values: Floats,
    missing_left: Bools,
) -> None:
    for tree in range(len(starts) - 1):
        for row in range(len(X)):
            node = starts[tree]
            while children[node, 0]:
                cell = X[row, features[node]]
                left = missing_left[node] if cell != cell else cell <= values[node]
                node = starts[tree] + children[node, 0 if left else 1]
            sums[row, tree % sums.shape[1]] += values[node]
