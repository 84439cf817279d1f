"""The table learner, in the form that a partition ensemble takes."""

import numpy as np
from sklearn.base import BaseEstimator

from unswayed.arrays import Ints, Rows
from unswayed.compute import blocks, in_threads
from unswayed.errors import InputError
from unswayed.features.cells import CellFeatures
from unswayed.features.learned import MOST_ROWS_TO_LEARN_FROM
from unswayed.learners.scoring import ScoredVoters, slot_starts_of
from unswayed.learners.shards import Shards
from unswayed.learners.tabular.columns import Reading
from unswayed.learners.tabular.fitting import Effort, TableFit, fit_partition
from unswayed.learners.tabular.scorer import TableScorer
from unswayed.tables.schema import Schema
from unswayed.tables.table import read_table

# Small partitions spend their time in the interpreter, where threads only get in each other's way.
_LEAST_ROWS_FOR_THREADS = 100


class TableLearner(BaseEstimator):
    """Fits every partition of a `Table`. One with a single label, or that overflows, abstains."""

    #: A partition uses at most this many of its rows, the first in hash order.
    most_rows = 32_768

    def fit_voters(
        self, X: Rows, shards: Shards, trusted: Ints | None, n_jobs: int | None
    ) -> ScoredVoters:
        """With `trusted` rows, scales and word weights are learned once, from all of those."""
        if shards.weights is not None:
            raise InputError("the default model does not take sample_weight.")
        features, effort = (
            CellFeatures.of(read_table(X, Schema())),
            Effort.shared_by(shards.n_parents or len(shards)),
        )
        reading = None
        if trusted is not None:
            sample = features[trusted[:MOST_ROWS_TO_LEARN_FROM]]
            with np.errstate(all="ignore"):
                reading = Reading.learn(sample)

        def fit_one(model: int) -> TableFit | None:
            rows, targets = shards.rows[shards.span(model)], shards.targets[shards.span(model)]
            try:
                with np.errstate(all="ignore"):
                    return fit_partition(features[rows], targets, effort, reading)
            except (np.linalg.LinAlgError, ValueError):
                return None

        occupied = np.flatnonzero(shards.sizes).tolist()
        batches = [occupied[block] for block in blocks(len(occupied), len(occupied) // 64)]
        threads = n_jobs if len(shards.rows) >= _LEAST_ROWS_FOR_THREADS * len(occupied) else 1
        done = in_threads(lambda batch: list(map(fit_one, batch)), batches, "Fitting", threads)
        outcomes = zip(occupied, [fit for batch in done for fit in batch], strict=True)
        fits = {model: fit for model, fit in outcomes if fit is not None}
        fitted = np.isin(np.arange(len(shards)), list(fits))
        return ScoredVoters.of(TableScorer.pack(fits, slot_starts_of(shards)), fitted, shards)
