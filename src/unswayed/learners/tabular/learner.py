"""The table learner, in the form that a partition ensemble takes."""

import numpy as np
from sklearn.base import BaseEstimator

from unswayed.arrays import Array, Ints, Rows
from unswayed.compute import blocks, in_threads
from unswayed.errors import InputError
from unswayed.features.cells import CellFeatures
from unswayed.features.learned import MOST_ROWS_TO_LEARN_FROM
from unswayed.learners.reuse import Earlier, keys_of
from unswayed.learners.scoring import ScoredVoters, slot_starts_of
from unswayed.learners.shards import Shards
from unswayed.learners.tabular.columns import Reading
from unswayed.learners.tabular.fitting import Effort, TableFit, fit_partition
from unswayed.learners.tabular.scorer import TableScorer
from unswayed.tables.schema import Schema
from unswayed.tables.table import Table, read_table

# Small partitions spend their time in the interpreter, where threads only get in each other's way.
_LEAST_ROWS_FOR_THREADS = 100


class TableLearner(BaseEstimator):
    """Fits every partition of a `Table`. One with a single label, or that overflows, abstains."""

    #: A partition uses at most this many of its rows, the first in hash order.
    most_rows = 32_768

    def fit_voters(
        self, X: Rows, shards: Shards, trusted: Ints | None, n_jobs: int | None, earlier: Earlier
    ) -> ScoredVoters:
        """With `trusted` rows, scales and word weights are learned once, from all of those."""
        if shards.weights is not None:
            raise InputError("the default model does not take sample_weight.")
        table = read_table(X, Schema())
        reading = (
            None if trusted is None else shared_reading(table[trusted[:MOST_ROWS_TO_LEARN_FROM]])
        )
        return voters_of(*fit_partitions(table, shards, reading, n_jobs, earlier), shards)


def shared_reading(sample: Table) -> Reading:
    with np.errstate(all="ignore"):
        return Reading.learn(CellFeatures.of(sample))


def fit_partitions(
    table: Table, shards: Shards, reading: Reading | None, n_jobs: int | None, earlier: Earlier
) -> tuple[dict[int, TableFit], Array]:
    """The submodels that could be fitted, and every submodel's key."""
    features, effort = CellFeatures.of(table), Effort.shared_by(shards.n_parents or len(shards))
    keys = keys_of(
        table, shards, [*effort, reading and [a.tolist() for a in vars(reading).values()]]
    )
    fits, wanted = earlier.split(keys, shards)

    def fit_one(model: int) -> TableFit | None:
        rows, targets = shards.rows[shards.span(model)], shards.targets[shards.span(model)]
        try:
            with np.errstate(all="ignore"):
                return fit_partition(features[rows], targets, effort, reading)
        except (np.linalg.LinAlgError, ValueError):
            return None

    batches = [wanted[block] for block in blocks(len(wanted), len(wanted) // 64)]
    roomy = len(shards.rows) >= _LEAST_ROWS_FOR_THREADS * np.count_nonzero(shards.sizes)
    done = in_threads(
        lambda batch: list(map(fit_one, batch)), batches, "Fitting", n_jobs if roomy else 1
    )
    fits |= zip(wanted, [fit for batch in done for fit in batch], strict=True)
    return {model: fit for model, fit in fits.items() if fit is not None}, keys


def voters_of(fits: dict[int, TableFit], keys: Array, shards: Shards) -> ScoredVoters:
    """Only the labels of `shards` are used."""
    scorer = TableScorer.pack(dict(sorted(fits.items())), slot_starts_of(shards))
    return ScoredVoters.of(scorer, np.isin(np.arange(len(shards)), list(fits)), shards, keys)
