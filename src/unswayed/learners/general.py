"""The general path: submodels that are asked one at a time."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from joblib import Parallel, delayed

from unswayed.arrays import Array, Bools, Floats, Ints, Rows
from unswayed.bounds.plurality import ABSTAIN
from unswayed.compute import one_blas_thread, tracked
from unswayed.errors import InputError
from unswayed.learners.affine import NOT_LINEAR, Affine
from unswayed.learners.reuse import by_key
from unswayed.learners.shards import Voters
from unswayed.tables.rows import count_rows, take_rows, unshared

_VOTES_IN_A_BLOCK = 2**25
#: One submodel's answers: (its number, some queries, where they are among all).
Ask = Callable[[int, Rows, slice], Array]


class Submodel:
    """One partition's model. It knows its own labels by their places, from 0."""

    def predict(self, X: Rows) -> Array:
        raise NotImplementedError

    def scores(self, X: Rows) -> Floats:
        """Queries by labels; with two labels, it may be the second's lead alone."""
        raise NotImplementedError

    def affine(self, n_labels: int | None) -> Affine:
        raise InputError(NOT_LINEAR)


@dataclass(frozen=True, eq=False)
class GeneralVoters(Voters):
    """A submodel that raises an error abstains. `keys` has a row for each, fitted or not."""

    models: dict[int, Submodel]
    keys: Array
    labels: Ints | None
    label_starts: Ints | None
    n_jobs: int | None = None
    parallel_blocks = False

    @cached_property
    def fitted(self) -> Bools:  # type: ignore[override]
        return np.isin(np.arange(len(self.keys)), list(self.models))

    @property
    def block_size(self) -> int:
        return max(_VOTES_IN_A_BLOCK // len(self.keys), 1)

    @property
    def holdings(self) -> str:
        nested = (getattr(model, "predictor", None) for model in self.models.values())
        return next((one.holdings()[0] for one in nested if one), super().holdings)

    def reusable(self) -> dict[bytes, Any]:
        return by_key(self.keys, self.models)

    def votes(self, X: Rows) -> Array:
        return self.poll(
            X, self._vote, np.array(np.nan if self.labels is None else np.int32(ABSTAIN))
        )

    def scores(self, X: Rows, known: Ints) -> Floats:
        def ask(model: int, rows: Rows, _: slice) -> Floats:
            places, votes = (
                np.searchsorted(known, np.asarray(self.labels_of(model))),
                self._vote(model, rows),
            )
            scores, chosen = (
                np.full((len(votes), len(known)), -np.inf),
                np.searchsorted(known, votes),
            )
            own = self.models[model].scores(rows) if len(places) > 1 else scores[:, :1]
            own = own if own.ndim == 2 else np.column_stack([np.zeros(len(own)), own])
            scores[:, places] = own if own.shape[1] == len(places) else -np.inf
            # Round one is the learner's own prediction, whatever its scores say.
            outscored = ~(
                scores[np.arange(len(votes)), chosen] >= scores.max(axis=1, initial=-1e308)
            )
            scores[outscored, chosen[outscored]] = np.inf
            scores[votes == ABSTAIN] = -np.inf
            return scores

        return self.poll(X, ask, np.full(len(known), -np.inf))

    def affine(self, model: int) -> Affine:
        labels = self.labels_of(model)
        return self.models[model].affine(None if labels is None else len(labels))

    def _vote(self, model: int, X: Rows, _: slice | None = None) -> Array:
        answers = np.asarray(self.models[model].predict(X), dtype=np.float64).reshape(count_rows(X))
        labels = self.labels_of(model)
        if labels is None:
            return np.where(np.isfinite(answers), answers, np.nan)
        known = np.isin(answers, np.arange(len(labels)))
        return np.where(known, labels[np.where(known, answers, 0).astype(int)], ABSTAIN)

    def poll(self, X: Rows, ask: Ask, silence: Array) -> Array:
        """Queries by submodels: each answer, or `silence` where a model cannot give one."""
        out = np.full((len(self.keys), count_rows(X), *silence.shape), silence)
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


def _works(ask: Ask, model: int, X: Rows, span: slice) -> bool:
    try:
        ask(model, unshared(X), span)
    except Exception:
        return False
    return True
