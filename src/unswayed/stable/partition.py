"""What both partition estimators share: dealing the rows, fitting the submodels, polling them."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from sklearn.base import is_classifier, is_regressor
from sklearn.utils import Tags, get_tags

from unswayed.arrays import Array, Matrix, Rows
from unswayed.bounds.ensemble import Ensemble
from unswayed.errors import InputError, require_count
from unswayed.learners.affine import Affine
from unswayed.learners.fast import fast_voters
from unswayed.learners.general import GeneralVoters
from unswayed.learners.shards import Shards, Voters
from unswayed.stable.base import StableEstimator
from unswayed.stable.costs import as_submodel
from unswayed.stable.training import RemoteTable, Training
from unswayed.tables.rows import number_matrix
from unswayed.threats import Trigger

_CELLS_IN_A_BLOCK = 2**23


class PartitionEnsemble(StableEstimator):
    estimator: Any
    n_partitions: int
    spread: int
    trigger: Trigger | None
    max_rows: int | None
    seed: int
    covering = False
    polled_: Array | None = None

    def votes(self, X: Rows) -> Array:
        """Queries by submodels: a number, or NaN for an abstention."""
        return self.cast(self.read_rows(X))

    def cast(self, X: Rows) -> Array:
        """The submodels' votes as they give them: label numbers, or floats."""
        votes = self._poll(X, lambda rows, _: (self.voters_.votes(rows),))[0]
        if self.polled_ is None:
            return votes
        silence = np.nan if votes.dtype.kind == "f" else -1
        everyone = np.full((len(votes), self.ensemble_.n_models), silence, votes.dtype)
        everyone[:, self.polled_] = votes
        return everyone

    def reusable(self) -> dict[bytes, Any]:
        return self.voters_.reusable()

    def describe(self) -> str:
        words = f"{self.n_partitions:,} partition{'s' * (self.n_partitions > 1)}"
        if self.spread > 1:
            words += f" spread over {self.ensemble_.n_models:,} models"
        return words + (f", {self.n_abstaining_:,} abstaining" if self.n_abstaining_ else "")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        if hasattr(self.estimator, "__sklearn_tags__"):
            tags.input_tags = get_tags(self.estimator).input_tags
        return tags

    def _fit_shards(self, training: Training) -> Shards | None:
        """Returns each submodel's rows, unless they are held elsewhere."""
        self.ensemble_ = Ensemble(self.n_partitions, self.spread, training.threat, self.covering)
        if self.__sklearn_tags__().input_tags.pairwise:
            raise InputError("a precomputed kernel or distance mixes the rows of all partitions.")
        is_wrong_kind = is_regressor if training.is_classes else is_classifier
        if hasattr(self.estimator, "__sklearn_tags__") and is_wrong_kind(self.estimator):
            wanted = "classifier" if training.is_classes else "regressor"
            raise InputError(f"{type(self).__name__} needs a {wanted}, not {self.estimator}.")
        seed, shards = require_count("seed", self.seed, 0, 2**32), None
        if isinstance(training.X, RemoteTable):
            remote, labels = training.X, self.label_values(training)
            self.voters_ = remote.fit_voters(
                training, self.ensemble_, seed, self._most_rows(), labels
            )
        else:
            shards, self.partitions_ = training.shards(self.ensemble_, seed)
            shards = shards.without_spare() if self.spread == 1 else shards
            self.voters_, self.polled_ = self._fit_voters(training, shards), shards.parents
        self.n_abstaining_ = self.ensemble_.n_models - int(self.voters_.fitted.sum())
        return shards

    def _most_rows(self) -> int:
        own = 2**62 if self.max_rows is None else require_count("max_rows", self.max_rows, 1)
        return min(own, getattr(self.estimator, "most_rows", own))

    def _fit_voters(self, training: Training, shards: Shards) -> Voters:
        learner = as_submodel(
            self.estimator,
            training.threat,
            self.seed,
            self.max_rows is not None and getattr(self, "max_cost", 1) > 1,
        )
        batched = hasattr(learner, "fit_voters")
        shards = shards.first(self._most_rows())
        if training.is_classes:
            shards = shards.with_own_labels()
        if batched:
            voters: Voters = learner.fit_voters(
                training.X, shards, training.trusted_rows(), self.n_jobs, training.earlier
            )
            return voters
        if fast := fast_voters(learner, training.X, shards, self.n_jobs):
            training.earlier.n_refitted += int(np.count_nonzero(shards.sizes))
            return fast
        return GeneralVoters(
            learner, training.X, shards, self.label_values(training), self.n_jobs, training.earlier
        )

    def _affines(self, X: Rows) -> Iterator[tuple[int, Affine, Matrix]]:
        """Each fitted submodel as a linear map, with the queries as numbers."""
        matrix = None
        for model in np.flatnonzero(self.voters_.fitted).tolist():
            affine = self.voters_.affine(model)  # This refuses first, if X is not even numbers.
            matrix = number_matrix(X) if matrix is None else matrix
            yield model, affine, matrix

    def _poll(
        self, X: Rows, ask: Callable[[Rows, slice], tuple[Array, ...]], cells: int = 0
    ) -> list[Array]:
        """`cells` is how many numbers `ask` holds for each query, beyond the votes."""
        size = (
            min(self.voters_.block_size, _CELLS_IN_A_BLOCK // cells + 1)
            if cells
            else self.voters_.block_size
        )
        return self._by_block(self.voters_.prepare(X), ask, size, self.voters_.parallel_blocks)
