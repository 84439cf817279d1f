"""What all estimators with stable predictions share: fitting, updating, and asking in blocks."""

from collections.abc import Callable, Iterable, Sequence
from copy import copy
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from unswayed.arrays import Array, Hashes, Rows
from unswayed.compute import even_blocks, in_threads, thread_count
from unswayed.errors import InputError
from unswayed.learners.reuse import Earlier
from unswayed.stable.training import Training
from unswayed.tables.rows import (
    count_rows,
    index_of,
    indexable,
    take_rows,
    unmasked,
    without_negative_zeros,
)
from unswayed.tables.targets import read_contributors
from unswayed.threats import Threat


class StableEstimator(BaseEstimator):
    """Subclasses learn in `_fit`, from targets that are already label numbers or floats."""

    threat: str
    n_jobs: int | None
    __metadata_request__fit = {"sample_weight": None}  # noqa: RUF012

    def fit(self, X: Rows, y: Any, groups: Any = None, **params: Any) -> Self:
        """Fit to the rows that have a target.

        Args:
            groups: Each row's contributor. Radii and budgets then count contributors.
            **params: `sample_weight`, which goes to the learner or is refused.
        """
        return self.fit_reusing(Earlier(), X, y, groups, **params)

    def update(self, X: Rows, y: Any, groups: Any = None, **params: Any) -> Self:
        """`fit` to the whole table as it now is, refitting only the partitions that have changed.

        The result is exactly that of `fit`. `n_refitted_` counts the submodels that it took. If it
        fails, the model is left as it was.
        """
        check_is_fitted(self)
        self.__dict__.update(
            vars(copy(self).fit_reusing(Earlier(self.reusable()), X, y, groups, **params))
        )
        return self

    def fit_reusing(
        self, earlier: Earlier, X: Rows, y: Any, groups: Any = None, **params: Any
    ) -> Self:
        weights = params.pop("sample_weight", None)
        if params:
            raise TypeError(f"fit() got unexpected arguments: {', '.join(params)}.")
        if weights is not None:
            weights = np.asarray(unmasked(weights), dtype=np.float64).reshape(-1)
        contributors = read_contributors(groups)
        self.threat_ = Threat(self.threat, by_contributor=contributors is not None)
        targets = self._read_targets(y, contributors)
        X = self.read_rows(X, fitting=True)
        training = self._at_hand(
            Training(X, targets, weights, contributors, self.threat_, earlier=earlier)
        )
        self.fit_training(training)
        self.fingerprint_, self.n_refitted_ = (
            f"{training.fingerprint(self.label_values(training)):016x}",
            earlier.n_refitted,
        )
        return self

    def fit_training(self, training: Training) -> Self:
        """Fit to rows that are read already, as a part of another estimator is."""
        self.threat_ = training.threat
        self._fit(training)
        self.n_units_ = training.count_units()
        self.n_rows_ = len(training.targets)
        self.n_skipped_ = int(np.count_nonzero(~training.has_target))
        return self

    def describe(self) -> str:
        """The fitted method in a few words."""
        raise NotImplementedError

    def label_values(self, training: Training) -> Array | None:
        return self.labels_.values if training.is_classes else None

    def parts(self) -> Iterable["StableEstimator"]:
        """The fitted estimators that this is built from."""
        return ()

    def reusable(self) -> dict[bytes, Any]:
        """Every submodel within, by key."""
        return {key: fit for part in self.parts() for key, fit in part.reusable().items()}

    def stages(self, X: Rows) -> list[tuple["StableEstimator", Rows]]:
        """The partitions or neighbours that this is made of, each with these rows as it sees them."""
        return [(self, X)]

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "n_skipped_")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        # No single row may stop a fit, so none is checked here; a learner judges its own rows.
        tags.no_validation = True
        return tags

    def read_rows(self, X: Rows, fitting: bool = False) -> Rows:
        """The user's X, checked and in the form that the other methods take."""
        if not fitting:
            check_is_fitted(self)
        X = indexable(X)
        if len(getattr(X, "shape", ())) > 1:
            validate_data(self, X, reset=fitting, skip_check_array=True)
        return without_negative_zeros(X) if fitting else X

    def _at_hand(self, training: Training) -> Training:
        """With the rows fetched, if they are held elsewhere and cannot be fitted there."""
        return training

    def _statement(self, X: Rows) -> dict[str, Any]:
        threat, trigger = self.threat_, getattr(getattr(self, "model_", self), "trigger", None)
        return {
            "threat": threat.name,
            "unit": threat.unit,
            "trigger": trigger,
            "index": index_of(X),
        }

    def _by_block(
        self,
        X: Rows,
        ask: Callable[[Rows, slice], Sequence[Array]],
        size: int,
        parallel: bool = True,
    ) -> list[Array]:
        """Ask about the queries a block at a time, so that memory does not grow with them."""
        if not count_rows(X):
            raise InputError("there are no queries: X has 0 rows.")
        threads = thread_count(self.n_jobs) if parallel else 1
        spans = even_blocks(count_rows(X), size, threads)

        def work(span: slice) -> Sequence[Array]:
            return ask(X if len(spans) == 1 else take_rows(X, span), span)

        answers = in_threads(work, spans, "Certifying", threads)
        return [np.concatenate(parts) for parts in zip(*answers, strict=True)]

    def _read_targets(self, y: Any, contributors: Hashes | None) -> Array:
        raise NotImplementedError

    def _fit(self, training: Training) -> None:
        raise NotImplementedError
