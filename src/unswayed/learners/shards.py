"""The rows of each submodel, and what every set of fitted submodels can do."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from unswayed.arrays import Array, Bools, Floats, Ints, Rows, starts_of
from unswayed.errors import InputError
from unswayed.learners.affine import Affine

#: A partition keeps the rows of its commonest classes only, so a flood of labels is bounded.
MAX_CLASSES = 1_000
_MOST_REFIT_ROWS = 10**8


class OwnLabels:
    labels: Ints | None
    label_starts: Ints | None

    def labels_of(self, model: int) -> Ints | None:
        if self.labels is None or self.label_starts is None:
            return None
        return self.labels[self.label_starts[model] : self.label_starts[model + 1]]


@dataclass(frozen=True)
class Shards(OwnLabels):
    """Each submodel's rows in canonical order, laid end to end.

    Attributes:
        rows: Places in X.
        starts: Where each submodel's run of `rows` begins, and where the last ends.
        targets: For each of `rows`, its number, or its label's place among the submodel's own.
        weights: For each of `rows`, its sample weight.
        order: The rows of all submodels, once each, in canonical order.
        labels: Each submodel's own labels, sorted, end to end. None in regression.
        label_starts: Where each submodel's run of `labels` begins.
        parents: If these are refits or only some of the partitions, the one whose seed each one takes.
    """

    rows: Ints
    starts: Ints
    targets: Array
    weights: Floats | None
    order: Ints
    labels: Ints | None = None
    label_starts: Ints | None = None
    parents: Ints | None = None
    #: The size of the ensemble, if `parents` is set.
    n_parents: int | None = None

    def __len__(self) -> int:
        return len(self.starts) - 1

    @property
    def sizes(self) -> Ints:
        return np.diff(self.starts)

    def span(self, model: int) -> slice:
        return slice(self.starts[model], self.starts[model + 1])

    def first(self, count: int) -> "Shards":
        """At most `count` rows of each submodel."""
        return self._keeping(np.arange(len(self.rows)) - self.starts[self._models()] < count)

    def without_spare(self) -> "Shards":
        """Without the empty submodels that no attack on disjoint partitions could need.

        Empty ones are all alike, and waking two more than there are others is always enough.
        """
        empty = self.sizes == 0
        kept = np.flatnonzero(~empty | (np.cumsum(empty) <= np.count_nonzero(~empty) + 2))
        if len(kept) == len(self):
            return self
        return replace(self, starts=starts_of(self.sizes[kept]), parents=kept, n_parents=len(self))

    def leaving_one_out(self) -> "Shards":
        """For each row of each submodel, that submodel without that row."""
        parents = self._models()
        sizes = self.sizes[parents] - 1
        if sizes.sum() > _MOST_REFIT_ROWS:
            raise InputError(
                "the partitions are too large to refit without each row; use more of them."
            )
        starts, left_out = starts_of(sizes), np.repeat(np.arange(len(parents)), sizes)
        places = np.arange(starts[-1]) - starts[left_out] + self.starts[parents[left_out]]
        places += places >= left_out
        weights = None if self.weights is None else self.weights[places]
        return Shards(
            self.rows[places],
            starts,
            self.targets[places],
            weights,
            self.order,
            None,
            None,
            parents if self.parents is None else self.parents[parents],
            self.n_parents or len(self),
        )

    def with_own_labels(self) -> "Shards":
        """Renumber label targets within each submodel, which then knows nothing of other labels."""
        model = self._models()
        n_labels = int(self.targets.max(initial=0)) + 1
        pairs, pair_of_row, counts = np.unique(
            model * n_labels + self.targets, return_inverse=True, return_counts=True
        )
        owner = pairs // n_labels
        label_starts = starts_of(np.bincount(owner, minlength=len(self)))
        if np.diff(label_starts).max() > MAX_CLASSES:
            rank = np.empty_like(counts)
            rank[np.lexsort((-counts, owner))] = np.arange(len(pairs)) - label_starts[owner]
            return self._keeping(rank[pair_of_row] < MAX_CLASSES).with_own_labels()
        return replace(
            self,
            targets=pair_of_row - label_starts[model],
            labels=(pairs % n_labels).astype(np.int32),
            label_starts=label_starts,
        )

    def _models(self) -> Ints:
        return np.repeat(np.arange(len(self)), self.sizes)

    def _keeping(self, kept: Bools) -> "Shards":
        starts = starts_of(np.bincount(self._models()[kept], minlength=len(self)))
        weights = None if self.weights is None else self.weights[kept]
        return replace(
            self, rows=self.rows[kept], starts=starts, targets=self.targets[kept], weights=weights
        )


class Voters(OwnLabels, ABC):
    """Fitted submodels. A vote depends on one submodel's rows and one query, and nothing else."""

    #: Which submodels could be fitted; the others always abstain.
    fitted: Bools
    #: Whether several blocks of queries may be asked about at the same time.
    parallel_blocks = True

    @property
    @abstractmethod
    def block_size(self) -> int:
        """How many queries to ask about at once."""

    @property
    def holdings(self) -> str:
        """What is kept of the training rows, in words."""
        return "small models that each reveal much about their training rows"

    def prepare(self, X: Rows) -> Rows:
        """The queries, checked and in the form that `votes` takes blocks of."""
        return X

    @abstractmethod
    def votes(self, X: Rows) -> Array:
        """Queries by submodels: a label's number or -1; in regression, a float or NaN."""

    @abstractmethod
    def scores(self, X: Rows, known: Ints) -> Floats:
        """Queries by submodels by these labels; minus infinity for one that a submodel lacks."""

    @abstractmethod
    def reusable(self) -> dict[bytes, Any]:
        """The submodels by key, for `Reuse`."""

    @abstractmethod
    def affine(self, model: int) -> Affine:
        """One fitted submodel as a linear map, or an error if it is not linear."""
