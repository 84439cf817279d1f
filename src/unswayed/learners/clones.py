"""Fit a clone of the user's own estimator to one partition, the same way every time."""

import random
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from functools import partial
from threading import RLock
from typing import Any

import numpy as np
from joblib import parallel_config
from sklearn import config_context
from sklearn.base import clone
from sklearn.pipeline import Pipeline
from sklearn.utils.parallel import Parallel, delayed
from sklearn.utils.validation import has_fit_parameter
from threadpoolctl import threadpool_limits

from unswayed.arrays import Array, Floats, Rows
from unswayed.compute import blocks, ending_with_this_process, one_blas_thread, tracked
from unswayed.errors import InputError
from unswayed.learners.general import GeneralVoters, Submodel
from unswayed.learners.reuse import Reuse, keys_of
from unswayed.learners.scikit import as_submodel
from unswayed.learners.shards import Shards
from unswayed.tables.rows import take_rows

_JOBS = 64
_SEEDED = RLock()


def fit_separately(
    learner: Any,
    X: Rows,
    shards: Shards,
    label_values: Array | None,
    n_jobs: int | None,
    reuse: Reuse,
) -> GeneralVoters:
    """`learner` is an estimator, or has its own `fit_submodel` like the one below."""
    own = getattr(learner, "fit_submodel", None)
    fit = own or partial(
        _fit_submodel, learner, _weight_name(learner) if shards.weights is not None else ""
    )

    def task(model: int) -> tuple[Any, ...]:
        span, labels = shards.span(model), shards.labels_of(model)
        return (
            model if shards.parents is None else int(shards.parents[model]),
            None if label_values is None else label_values[labels],
            take_rows(X, shards.rows[span]),
            shards.targets[span].copy(),
            None if shards.weights is None else shards.weights[span].copy(),
        )

    keys = keys_of(X, shards, learner, label_values)
    fits, wanted = reuse.split(keys, shards)
    batches = [wanted[block] for block in blocks(len(wanted), len(wanted) // _JOBS)]
    finished = Parallel(n_jobs=n_jobs, return_as="generator", **ending_with_this_process())(
        delayed(_fit_batch)(fit, [task(model) for model in batch]) for batch in batches
    )
    outcomes = [one for batch in tracked(finished, len(batches), "Fitting") for one in batch]
    if not fits and all(isinstance(outcome, Exception) for outcome in outcomes):
        raise outcomes[int(shards.sizes[wanted].argmax())]
    fits |= zip(wanted, outcomes, strict=True)
    models = {model: fit for model, fit in sorted(fits.items()) if isinstance(fit, Submodel)}
    return GeneralVoters(models, keys, shards.labels, shards.label_starts, n_jobs)


def for_partition(estimator: Any, model: int, own_labels: Array | None) -> Any:
    """A clone with one partition's seed, and class weights under its numbers for the labels."""
    learner, changes = clone(estimator), dict[str, Any]()
    for name, value in learner.get_params().items():
        if name.split("__")[-1] == "random_state":
            changes[name] = _seed(model, value if isinstance(value, int) else 0)
        elif name.endswith("decision_function_shape"):  # "ovo" scores pairs of classes.
            changes[name] = "ovr"
        elif name.endswith("class_weight") and isinstance(value, dict) and own_labels is not None:
            changes[name] = {place: value.get(label, 1.0) for place, label in enumerate(own_labels)}
    return learner.set_params(**changes)


def _fit_submodel(
    estimator: Any,
    weight_name: str,
    model: int,
    own_labels: Array | None,
    X: Rows,
    y: Array,
    weights: Floats | None,
) -> Submodel:
    learner = for_partition(estimator, model, own_labels)
    # Weights are named for the step that takes them, which metadata routing would refuse.
    with config_context(enable_metadata_routing=False) if weight_name else nullcontext():
        learner.fit(X, y, **({weight_name: weights} if weight_name else {}))
    return as_submodel(learner, X)


def _weight_name(estimator: Any) -> str:
    if isinstance(estimator, Pipeline):
        name, last = estimator.steps[-1]
        return f"{name}__{_weight_name(last)}"
    if not has_fit_parameter(estimator, "sample_weight"):
        raise InputError(f"{type(estimator).__name__} does not take sample_weight.")
    return "sample_weight"


def _fit_batch(fit: Any, tasks: list[tuple[Any, ...]]) -> list[Any]:
    """Each submodel, or the error that stopped it."""

    def fit_one(task: tuple[Any, ...]) -> Any:
        try:
            with _global_seed(_seed(task[0], 0)):
                return fit(*task)
        except SystemError:  # What Ctrl-C becomes in compiled code.
            raise
        except Exception as error:
            return error

    # Rounding follows the number of threads, which would otherwise follow n_jobs. The global seeds
    # are the whole process's, so threads take turns, and a learner starts none.
    with _SEEDED, one_blas_thread(), threadpool_limits(1), parallel_config(backend="sequential"):
        return list(map(fit_one, tasks))


def _seed(model: int, users_seed: int) -> int:
    return (users_seed * 1_000_003 + model) % 2**31


@contextmanager
def _global_seed(seed: int) -> Iterator[None]:
    """Seed what `random_state` does not reach, such as a shuffling splitter inside a search."""
    numpys, pythons = np.random.get_state(), random.getstate()  # noqa: NPY002
    np.random.seed(seed)  # noqa: NPY002
    random.seed(seed)
    try:
        yield
    finally:
        np.random.set_state(numpys)  # noqa: NPY002
        random.setstate(pythons)
