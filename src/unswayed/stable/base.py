"""What all estimators with stable predictions share: reading the target, and wrapping results."""

from collections.abc import Callable, Iterable, Sequence
from copy import copy
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from unswayed.arrays import Array, Bools, Floats, Hashes, Ints, Rows
from unswayed.compute import even_blocks, in_threads, thread_count
from unswayed.errors import InputError, require_count
from unswayed.learners.reuse import Earlier
from unswayed.results import Certificate, Interval
from unswayed.stable.training import Training
from unswayed.tables.rows import count_rows, index_of, indexable, take_rows, without_negative_zeros
from unswayed.tables.schema import Schema
from unswayed.tables.targets import LabelKey, exact_key, read_contributors, read_labels, read_values
from unswayed.threats import Threat

MAX_LABELS = 100_000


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
            weights = np.asarray(weights, dtype=np.float64).reshape(-1)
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


class StableClassifier(ClassifierMixin, StableEstimator):
    """Subclasses give label numbers and radii in `decide`."""

    labels: Any = None
    #: Whether one change moves the radius by at most one, so that a cascade can rely on it.
    radius_is_lipschitz = False
    _label_key: Callable[[object], LabelKey] = staticmethod(exact_key)

    def certify(self, X: Rows) -> Certificate:
        """Each query's label, and how many changes to the training table cannot alter it."""
        winners, radii = self.decide(self.read_rows(X))
        abstained = winners < 0
        winners = np.where(abstained, self.label_counts_.argmax(), winners)
        if caps := self.labels_.caps:
            radii = np.minimum(radii, np.array([cap.radius for cap in caps.values()])[winners])
        prediction = self.labels_.values[winners]
        return Certificate(
            prediction=prediction, radius=radii, abstained=abstained, **self._statement(X)
        )

    def predict(self, X: Rows) -> Array:
        """The labels that `certify` gives."""
        return self.certify(X).prediction

    def predict_proba(self, X: Rows) -> Floats:
        """Each class's share of the votes. Only the winner is certified, not the shares."""
        counts = self.tally(self.read_rows(X))
        counts[~counts.any(axis=1), self.label_counts_.argmax()] = 1
        return np.asarray(counts / counts.sum(axis=1, keepdims=True))[
            :, self.labels_.sorted_order()
        ]

    def tally(self, X: Rows) -> Array:
        """Queries by label numbers: the votes for each."""
        raise NotImplementedError

    def decide(self, X: Rows) -> tuple[Ints, Ints]:
        """Label numbers, -1 where nothing votes, and radii."""
        raise NotImplementedError

    def fit_part(
        self, part: "StableClassifier", training: Training, open_labels: bool = False
    ) -> "StableClassifier":
        """Fit a classifier that this one is built from, with the same numbering of labels."""
        part.labels_, part.open_labels_ = self.labels_, self.open_labels_ or open_labels
        return part.fit_training(training)

    def _closed_labels(self) -> Any:
        return self.labels

    def _read_targets(self, y: Any, contributors: Hashes | None) -> Array:
        codes, self.labels_ = read_labels(
            y,
            self.threat_,
            key=self._label_key,
            closed=self._closed_labels(),
            contributors=contributors,
        )
        if len(self.labels_.values) > MAX_LABELS:
            raise InputError(
                f"the target has {len(self.labels_.values):,} labels, and the limit is {MAX_LABELS:,}; "
                "for amounts, use a regressor."
            )
        self.open_labels_ = self._closed_labels() is None and not self.threat_.only_removes
        self.classes_ = self.labels_.values[self.labels_.sorted_order()]
        self.label_counts_ = np.bincount(codes[codes >= 0], minlength=len(self.classes_))
        return codes


class StableRegressor(RegressorMixin, StableEstimator):
    """Subclasses give the prediction and its bounds in `bracket`, and radii in `withstand`."""

    def predict(self, X: Rows) -> Floats:
        """The lower median of the votes."""
        return self.interval(X, 0).prediction

    def interval(self, X: Rows, budget: int) -> Interval:
        """The range that each prediction keeps to under any `budget` changes."""
        return self.intervals(X, [budget])[0]

    def intervals(self, X: Rows, budgets: list[int]) -> list[Interval]:
        """`interval` at several budgets, for the cost of one."""
        counts = np.array([require_count("budget", one, 0, 2**31) for one in budgets], np.int64)
        medians, lows, highs = self.bracket(self.read_rows(X), counts)
        prediction, abstained = self._guess(medians)
        shared = {"prediction": prediction, "abstained": abstained, **self._statement(X)}
        # With no change at all, even a guess is what it is.
        guessed = abstained[:, None] & (counts == 0)
        lows, highs = (np.where(guessed, prediction[:, None], ends) for ends in (lows, highs))
        return [
            Interval(low=low, high=high, budget=int(budget), **shared)
            for budget, low, high in zip(counts, lows.T, highs.T, strict=True)
        ]

    def certify(self, X: Rows, low: Any = None, high: Any = None) -> Certificate:
        """How many changes keep each prediction from `low` to `high`; -1 if it is outside now.

        Each limit is a number, one number a query, or None for no limit on that side.
        """
        rows = self.read_rows(X)
        lows, highs = limits_for(low, high, count_rows(rows))
        medians, radii = self.withstand(rows, lows, highs)
        prediction, abstained = self._guess(medians)
        radii = np.where(abstained, 0, radii)
        radii = np.where((lows <= prediction) & (prediction <= highs), radii, -1)
        return Certificate(
            prediction=prediction, radius=radii, abstained=abstained, **self._statement(X)
        )

    def bracket(self, X: Rows, budgets: Ints) -> tuple[Floats, Floats, Floats]:
        """Medians (NaN where nothing votes), and their lows and highs, queries by budgets."""
        raise NotImplementedError

    def withstand(self, X: Rows, low: Floats, high: Floats) -> tuple[Floats, Ints]:
        """Medians, and their radii for staying within the limits."""
        raise NotImplementedError

    def _read_targets(self, y: Any, contributors: Hashes | None) -> Array:
        values = read_values(y, self.cell_schema())
        known = np.sort(values[~np.isnan(values)])
        self.typical_ = known[(len(known) - 1) // 2] if len(known) else np.nan
        return values

    def cell_schema(self) -> Schema:
        return Schema()

    def _guess(self, medians: Floats) -> tuple[Floats, Bools]:
        abstained = np.isnan(medians)
        return np.where(abstained, self.typical_, medians), abstained


def limits_for(low: Any, high: Any, n_queries: int) -> tuple[Floats, Floats]:
    """A low and a high limit for each query, from numbers, arrays or None."""
    if low is None and high is None:
        raise InputError("give low, high or both; for the range at a budget, use interval.")
    limits = []
    for limit, absent in (low, -np.inf), (high, np.inf):
        given = np.asarray(absent if limit is None else limit, dtype=np.float64)
        if given.shape not in ((), (n_queries,)) or np.isnan(given).any():
            raise InputError("a limit must be a number, or one number for each query.")
        limits.append(np.broadcast_to(given, n_queries))
    if (limits[0] > limits[1]).any():
        raise InputError("low must not be above high.")
    return limits[0], limits[1]
