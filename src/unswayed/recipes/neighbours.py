"""Put the training rows in the order that breaks ties in distance."""

from dataclasses import dataclass
from numbers import Real

import numpy as np
from scipy import sparse

from unswayed.arrays import Bools, Matrix
from unswayed.errors import InputError, require_count
from unswayed.geometry.space import Space
from unswayed.learners.reuse import Reuse
from unswayed.models.neighbours import Neighbours
from unswayed.recipes.base import Recipe
from unswayed.recipes.defaults import DEFAULTS
from unswayed.recipes.training import Training
from unswayed.tables.hashing import salt_each
from unswayed.tables.rows import number_matrix


@dataclass(frozen=True)
class NeighbourRecipe(Recipe):
    """The fields are the arguments of `NeighborsClassifier`."""

    n_neighbors: int | None = None
    radius: float | None = None
    n_per_class: int | None = None
    metric: str = "euclidean"
    moves_by_one = True

    def __post_init__(self) -> None:
        if sum(rule is not None for rule in (self.n_neighbors, self.radius, self.n_per_class)) > 1:
            raise InputError("set only one of n_neighbors, radius and n_per_class.")
        if self.radius is not None and not (isinstance(self.radius, Real) and self.radius >= 0):
            raise InputError(f"radius must be a distance, not {self.radius!r}.")
        for name in "n_neighbors", "n_per_class":
            if getattr(self, name) is not None:
                require_count(name, getattr(self, name), 1, 2**31)

    def fit(self, training: Training, reuse: Reuse) -> Neighbours:
        if training.contributors is not None:
            raise InputError(
                "neighbours cannot certify contributors, who could be every neighbour."
            )
        if training.weights is not None:
            raise InputError("neighbours do not take sample_weight.")
        X = number_matrix(training.X)
        # Under relabel a row without a target keeps its place, or filling one in would move others.
        usable = _finite_rows(X) & (training.has_target | training.threat.trusts_features)
        if not (usable & training.has_target).any():
            raise InputError(
                "no training row has a target and only finite numbers; X has NaN or inf."
            )
        rows, hashes, copies = training.arrange(np.flatnonzero(usable))
        rows = rows[np.argsort(salt_each(hashes, copies), kind="stable")]
        return Neighbours(
            Space(X[rows], self.metric),
            training.targets[rows],
            int(self.n_neighbors or self.n_per_class or DEFAULTS.neighbours_without_a_budget),
            self.n_per_class is not None,
            None if self.radius is None else float(self.radius),
            training.threat,
            training.n_labels,
            training.open_labels,
            rows,
        )


def _finite_rows(X: Matrix) -> Bools:
    if not sparse.issparse(X):
        return np.asarray(np.isfinite(X).all(axis=1))
    owners = np.repeat(np.arange(X.shape[0]), np.diff(X.indptr))
    return np.asarray(np.bincount(owners[~np.isfinite(X.data)], minlength=X.shape[0]) == 0)
