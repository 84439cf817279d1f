"""The table learner, in the form that a partition ensemble takes."""

import numpy as np
from joblib import Parallel, delayed

from unswayed.arrays import Array, Ints, Rows, starts_of
from unswayed.compute import (
    blocks,
    ending_with_this_process,
    in_threads,
    one_blas_thread,
    thread_count,
    tracked,
)
from unswayed.errors import InputError
from unswayed.features.cells import CellFeatures
from unswayed.features.vectors import MOST_ROWS_TO_LEARN_FROM
from unswayed.learners.reuse import Reuse, keys_of
from unswayed.learners.scoring import ScoredVoters, slot_starts_of
from unswayed.learners.shards import Shards
from unswayed.learners.tabular.columns import Reading
from unswayed.learners.tabular.fitting import LEAST_ROWS_FOR_TUNING, Effort, TableFit, fit_partition
from unswayed.learners.tabular.scorer import TableScorer
from unswayed.tables.schema import Schema
from unswayed.tables.stacking import stack_tables
from unswayed.tables.table import Table, read_table

# Small partitions spend their time in the interpreter, where threads only get in each other's way.
_LEAST_ROWS_FOR_THREADS = 100
# Processes do not, but take seconds to start.
_LEAST_FITS_FOR_PROCESSES = 2_000
_BATCHES = 64
#: Part of every key. Raise it when the fitting changes, so that updates refit older submodels.
_EDITION = 1


#: A partition uses at most this many of its rows, the first in hash order.
MOST_ROWS = 32_768


def fit_table_learner(
    X: Rows, shards: Shards, trusted: Ints | None, n_jobs: int | None, reuse: Reuse
) -> ScoredVoters:
    """A partition with a single label, or that overflows, abstains.

    With `trusted` rows, scales and word weights are learned once, from all of those.
    """
    if shards.weights is not None:
        raise InputError("the default model does not take sample_weight.")
    table = read_table(X, Schema())
    reading = None if trusted is None else shared_reading(table[trusted[:MOST_ROWS_TO_LEARN_FROM]])
    return voters_of(*fit_partitions(table, shards, reading, n_jobs, reuse), shards)


def shared_reading(sample: Table) -> Reading:
    with np.errstate(all="ignore"):
        return Reading.learn(CellFeatures.of(sample))


def fit_partitions(
    table: Table, shards: Shards, reading: Reading | None, n_jobs: int | None, reuse: Reuse
) -> tuple[dict[int, TableFit], Array]:
    """The submodels that could be fitted, and every submodel's key."""
    effort = Effort.shared_by(shards.n_parents or len(shards))
    keys = keys_of(
        table, shards, [_EDITION, *effort, reading and [a.tolist() for a in vars(reading).values()]]
    )
    fits, wanted = reuse.split(keys, shards)

    batches = [wanted[block] for block in blocks(len(wanted), len(wanted) // _BATCHES)]

    def task(batch: list[int]) -> tuple[Table, Array, Ints, Effort, Reading | None]:
        places = np.concatenate([np.arange(*shards.starts[model : model + 2]) for model in batch])
        starts = starts_of(shards.sizes[batch])
        return (
            stack_tables([table[shards.rows[places]]]),
            shards.targets[places],
            starts,
            effort,
            reading,
        )

    sizes, workers = shards.sizes[wanted], thread_count(n_jobs)
    if (
        workers > 1
        and np.count_nonzero(sizes >= LEAST_ROWS_FOR_TUNING) >= _LEAST_FITS_FOR_PROCESSES
    ):
        jobs = (delayed(_fit_batch)(*task(batch)) for batch in batches)
        done = tracked(
            Parallel(workers, return_as="generator", max_nbytes=None, **ending_with_this_process())(
                jobs
            ),
            len(batches),
            "Fitting",
        )
    else:
        threads = workers if sizes.sum() >= _LEAST_ROWS_FOR_THREADS * len(sizes) else 1
        done = in_threads(lambda batch: _fit_batch(*task(batch)), batches, "Fitting", threads)
    fits |= zip(wanted, [fit for batch in done for fit in batch], strict=True)
    return {model: fit for model, fit in fits.items() if fit is not None}, keys


def _fit_batch(
    table: Table, targets: Array, starts: Ints, effort: Effort, reading: Reading | None
) -> list[TableFit | None]:
    features = CellFeatures.of(table)

    def fit_one(start: int, stop: int) -> TableFit | None:
        try:
            return fit_partition(
                features[np.arange(start, stop)], targets[start:stop], effort, reading
            )
        except (np.linalg.LinAlgError, ValueError):
            return None

    with one_blas_thread(), np.errstate(all="ignore"):
        return list(map(fit_one, starts[:-1], starts[1:]))


def voters_of(fits: dict[int, TableFit], keys: Array, shards: Shards) -> ScoredVoters:
    """Only the labels of `shards` are used."""
    scorer = TableScorer.pack(dict(sorted(fits.items())), slot_starts_of(shards))
    return ScoredVoters(
        scorer,
        np.isin(np.arange(len(shards)), list(fits)),
        shards.labels,
        shards.label_starts,
        keys,
    )
