"""The general path: one clone of the user's own estimator for each partition."""

import random
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from threading import RLock
from typing import Any

import numpy as np
from joblib import parallel_config
from sklearn import config_context
from sklearn.base import clone
from sklearn.metrics import pairwise_distances
from sklearn.neighbors import NearestCentroid
from sklearn.pipeline import Pipeline
from sklearn.utils.parallel import Parallel, delayed
from sklearn.utils.validation import has_fit_parameter
from threadpoolctl import threadpool_limits

from unswayed.arrays import Array, Floats, Ints, Rows
from unswayed.bounds.plurality import ABSTAIN
from unswayed.compute import blocks, ending_with_this_process, one_blas_thread, tracked
from unswayed.errors import InputError
from unswayed.learners.affine import Affine, affine_of
from unswayed.learners.reuse import Earlier, by_key, keys_of
from unswayed.learners.shards import Shards
from unswayed.tables.rows import count_rows, take_rows, unshared

_VOTES_IN_A_BLOCK = 2**25
_JOBS = 64
_SEEDED = RLock()

#: One submodel's answers: (its number, some queries, where they are among all).
Ask = Callable[[int, Rows, slice], Array]


class GeneralVoters:
    """Submodels that are asked one at a time. One that raises an error abstains."""

    parallel_blocks = False

    def __init__(
        self,
        estimator: Any,
        X: Rows,
        shards: Shards,
        label_values: Array | None,
        n_jobs: int | None,
        earlier: Earlier,
    ) -> None:
        self.n_jobs = n_jobs
        self.labels = [shards.labels_of(model) for model in range(len(shards))]
        self.block_size = max(_VOTES_IN_A_BLOCK // len(shards), 1)
        weight_name = None if shards.weights is None else _weight_parameter(estimator)

        def task(model: int) -> tuple[Any, ...]:
            span, labels = shards.span(model), self.labels[model]
            options = {} if shards.weights is None else {weight_name: shards.weights[span].copy()}
            own_labels = None if label_values is None else label_values[labels]
            rows = take_rows(X, shards.rows[span])
            seed = model if shards.parents is None else int(shards.parents[model])
            return seed, rows, shards.targets[span].copy(), own_labels, options

        self.keys = keys_of(X, shards, estimator, label_values)
        fits, wanted = earlier.split(self.keys, shards)
        batches = [wanted[block] for block in blocks(len(wanted), len(wanted) // _JOBS)]
        finished = Parallel(n_jobs=n_jobs, return_as="generator", **ending_with_this_process())(
            delayed(_fit_batch)(estimator, [task(model) for model in batch]) for batch in batches
        )
        outcomes = [one for batch in tracked(finished, len(batches), "Fitting") for one in batch]
        if not fits and all(isinstance(outcome, Exception) for outcome in outcomes):
            raise outcomes[int(shards.sizes[wanted].argmax())]
        fits |= zip(wanted, outcomes, strict=True)
        self.models = {
            model: fit
            for model, fit in sorted(fits.items())
            if not isinstance(fit, Exception | None)
        }
        self.fitted = np.isin(np.arange(len(shards)), list(self.models))

    def reusable(self) -> dict[bytes, Any]:
        return by_key(self.keys, self.models)

    def prepare(self, X: Rows) -> Rows:
        return X

    def labels_of(self, model: int) -> Ints | None:
        return self.labels[model]

    def votes(self, X: Rows) -> Array:
        return self.poll(
            X, self._vote, np.array(np.nan if self.labels[0] is None else np.int32(ABSTAIN))
        )

    def scores(self, X: Rows, n_labels: int) -> Floats:
        def ask(model: int, rows: Rows, _: slice) -> Floats:
            labels, votes = np.asarray(self.labels[model]), self._vote(model, rows)
            scores = np.full((count_rows(rows), n_labels), -np.inf)
            if len(labels) > 1:
                scores[:, labels] = class_scores(self.models[model], rows, len(labels))
            # Round one is the learner's own prediction, whatever its scores say.
            outscored = ~(
                scores[np.arange(len(votes)), votes] >= scores.max(axis=1, initial=-1e308)
            )
            scores[outscored, votes[outscored]] = np.inf
            scores[votes == ABSTAIN] = -np.inf
            return scores

        return self.poll(X, ask, np.full(n_labels, -np.inf))

    def affine(self, model: int) -> Affine:
        labels = self.labels[model]
        return affine_of(self.models[model], None if labels is None else len(labels))

    def _vote(self, model: int, X: Rows, _: slice | None = None) -> Array:
        answers = np.asarray(self.models[model].predict(X), dtype=np.float64).reshape(count_rows(X))
        labels = self.labels[model]
        if labels is None:
            return np.where(np.isfinite(answers), answers, np.nan)
        known = np.isin(answers, np.arange(len(labels)))
        return np.where(known, labels[np.where(known, answers, 0).astype(int)], ABSTAIN)

    def poll(self, X: Rows, ask: Ask, silence: Array) -> Array:
        """Queries by submodels: each answer, or `silence` where a model cannot give one."""
        out = np.full((len(self.labels), count_rows(X), *silence.shape), silence)
        answered = np.zeros(count_rows(X), dtype=bool)

        def answer(model: int, start: int, stop: int) -> None:
            rows = take_rows(X, span := slice(start, stop))
            try:
                out[model, start:stop] = ask(model, unshared(rows), span)
                answered[start:stop] = True
            except Exception:
                # A query that this model cannot take must not cost the others their vote.
                if stop - start > 1:
                    answer(model, start, (start + stop) // 2)
                    answer(model, (start + stop) // 2, stop)
                elif answered[start] or any(
                    _works(ask, other, rows, span) for other in self.models
                ):
                    answered[start] = True
                else:
                    raise

        with one_blas_thread():
            finished = Parallel(n_jobs=self.n_jobs, require="sharedmem", return_as="generator")(
                delayed(answer)(model, 0, len(answered)) for model in self.models
            )
            list(tracked(finished, len(self.models), "Voting"))
        return np.ascontiguousarray(out.swapaxes(0, 1))


def class_scores(learner: Any, X: Rows, n_labels: int) -> Floats:
    """Queries by the learner's labels; all minus infinity if its scores are not one for each."""
    while isinstance(learner, Pipeline) and isinstance(learner[-1], Pipeline | NearestCentroid):
        learner, X = learner[-1], learner[:-1].transform(X) if len(learner) > 1 else X
    if isinstance(learner, NearestCentroid) and str(learner.priors) == "uniform":
        # It predicts by plain distance, but its decision_function scales the features first.
        return -np.asarray(pairwise_distances(X, learner.centroids_, metric=learner.metric))
    method = "decision_function" if hasattr(learner, "decision_function") else "predict_proba"
    scores = np.asarray(getattr(learner, method)(X))
    scores = scores if scores.ndim == 2 else np.column_stack([np.zeros(len(scores)), scores])
    return scores if scores.shape[1] == n_labels else np.full((len(scores), n_labels), -np.inf)


def _works(ask: Ask, model: int, X: Rows, span: slice) -> bool:
    try:
        ask(model, unshared(X), span)
    except Exception:
        return False
    return True


def _weight_parameter(estimator: Any) -> str:
    """The name under which the estimator's `fit` takes sample weights."""
    if isinstance(estimator, Pipeline):
        name, last = estimator.steps[-1]
        return f"{name}__{_weight_parameter(last)}"
    if not has_fit_parameter(estimator, "sample_weight"):
        raise InputError(f"{type(estimator).__name__} does not take sample_weight.")
    return "sample_weight"


def _fit_batch(estimator: Any, tasks: list[tuple[Any, ...]]) -> list[Any]:
    # Rounding follows the number of threads, which would otherwise follow n_jobs.
    # The global seeds are the whole process's, so threads take turns, and a learner starts none.
    with _SEEDED, one_blas_thread(), threadpool_limits(1), parallel_config(backend="sequential"):
        return [_fit_one(estimator, *task) for task in tasks]


def _fit_one(
    estimator: Any,
    model: int,
    X: Rows,
    targets: Floats | Ints,
    own_labels: Array | None,
    options: dict[str, Floats],
) -> Any:
    """A fitted clone, or the error that stopped it."""
    learner = clone(estimator)
    changes: dict[str, Any] = {}
    for name, value in learner.get_params().items():
        if name.split("__")[-1] == "random_state":
            changes[name] = _seed(model, value if isinstance(value, int) else 0)
        elif name.endswith("decision_function_shape"):  # "ovo" scores pairs of classes.
            changes[name] = "ovr"
        elif name.endswith("class_weight") and isinstance(value, dict) and own_labels is not None:
            changes[name] = weights_by_place(value, own_labels)
    try:
        # Weights are named for the step that takes them, which metadata routing would refuse.
        routing = config_context(enable_metadata_routing=False) if options else nullcontext()
        with _global_seed(_seed(model, 0)), routing:
            learner.set_params(**changes).fit(X, targets, **options)
    except SystemError:  # What Ctrl-C becomes in compiled code.
        raise
    except Exception as error:
        return error
    return learner


def weights_by_place(class_weight: dict[Any, float], own_labels: Array) -> dict[int, float]:
    """The user's class weights, under the numbers that one partition gives its labels."""
    return {place: class_weight.get(label, 1.0) for place, label in enumerate(own_labels)}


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
