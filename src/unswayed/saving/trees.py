"""Boosted trees as plain arrays, so that a saved model does not depend on scikit-learn's insides."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from unswayed.arrays import Array, Bools, Floats, Ints, Rows, starts_of
from unswayed.compute import kernel
from unswayed.errors import InputError
from unswayed.products import as_dense
from unswayed.tables.rows import number_matrix


@dataclass(frozen=True)
class Trees:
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
        plain = model.loss in ("log_loss", "squared_error", "absolute_error", "quantile")
        if not plain or model.is_categorical_ is not None or hasattr(model, "feature_names_in_"):
            raise InputError(
                "boosted trees can be saved only if fitted on an array, with a plain loss."
            )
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

    def decision_function(self, X: Rows) -> Floats:
        X = as_dense(number_matrix(X), np.float64)
        if self.features.max() >= X.shape[1]:
            raise InputError(f"X has only {X.shape[1]} features.")
        sums = np.tile(self.baseline, (len(X), 1))
        _add_leaves(
            sums, X, self.starts, self.children, self.features, self.values, self.missing_left
        )
        return sums[:, 0] if len(self.baseline) == 1 else sums

    def predict(self, X: Rows) -> Array:
        sums = self.decision_function(X)
        if self.classes is None:
            return sums
        return np.asarray(
            self.classes[(sums > 0).astype(int) if sums.ndim == 1 else sums.argmax(axis=1)]
        )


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
