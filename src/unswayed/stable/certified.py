"""The default estimators: raw tables in, with nothing to set but the budget."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import Any, Self, TypeVar

import numpy as np
from sklearn.base import clone
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from unswayed.arrays import Array, Floats, Ints, Rows
from unswayed.compute import QUERIES_IN_A_BLOCK, blocks
from unswayed.errors import InputError, require_count
from unswayed.features.images import as_images
from unswayed.files.sheet import Layout
from unswayed.learners.reuse import Earlier
from unswayed.learners.shards import MAX_CLASSES
from unswayed.learners.tabular.learner import TableLearner
from unswayed.results import Certificate, Interval
from unswayed.stable.base import StableEstimator
from unswayed.stable.build import build
from unswayed.stable.classifier import StableClassifier
from unswayed.stable.defaults import MAX_BUDGET, Order
from unswayed.stable.regressor import StableRegressor
from unswayed.stable.settings import Settings
from unswayed.stable.switch import Switch
from unswayed.stable.training import RemoteTable, Training
from unswayed.stable.views import Views, natural_features, read_raw
from unswayed.tables.choices import Cap
from unswayed.tables.schema import Schema
from unswayed.tables.table import Table
from unswayed.tables.targets import tidy_key

Result = TypeVar("Result", Certificate, Interval)


class _Certified(StableEstimator):
    budget: int | None
    schema: Schema | None
    settings: Any
    columns_: tuple[str, ...] | None

    def fit_reusing(
        self, earlier: Earlier, X: Rows, y: Any, groups: Any = None, **params: Any
    ) -> Self:
        self.settings_ = Settings.of(self.settings)
        #: Set by the command, for what reading its training file had to assume.
        self.caps_: list[Cap] = []
        return super().fit_reusing(earlier, X, y, groups, **params)

    def _at_hand(self, training: Training) -> Training:
        if isinstance(training.X, RemoteTable) and not self._fits_remotely(training):
            return replace(training, X=training.X.collect())
        return training

    def stages(self, X: Rows) -> list[tuple[StableEstimator, Rows]]:
        return list(self.model_.stages(self.views_(X)))

    def parts(self) -> Iterable[StableEstimator]:
        return [self.model_]

    def describe(self) -> str:
        return str(self.model_.describe())

    def unprotected(self) -> Self:
        """The default learner on all rows at once, unfitted: what the certificates cost is the gap."""
        kept = Settings(schema=self.settings_.schema, labels=self.settings_.labels)
        twin: Self = clone(self).set_params(budget=0, settings=kept)
        return twin

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = tags.input_tags.sparse = True
        return tags

    def cell_schema(self) -> Schema:
        return self.schema or Schema(**self.settings_.schema)

    def _capped(self, result: Result) -> Result:
        return result.capped(min(cap.radius for cap in self.caps_)) if self.caps_ else result

    def _in_blocks(self, X: Rows, ask: Callable[[Rows, slice], Sequence[Array]]) -> list[Array]:
        """So that the features of all queries are never held at once."""
        if not len(X):
            raise InputError("there are no queries: X has 0 rows.")
        answers = [ask(self.views_(X[span]), span) for span in blocks(len(X), QUERIES_IN_A_BLOCK)]
        return [np.concatenate(parts) for parts in zip(*answers, strict=True)]

    def _fits_remotely(self, training: Training) -> bool:
        model, views = self._plan(training)
        stages = [(model, views.names[0])]
        if isinstance(model, Switch):
            stages = [
                (model.models[place], views.names[place]) for place in model.choose(training)[0]
            ]
        return all(
            features == "table"
            and isinstance(getattr(stage, "estimator", None), TableLearner)
            and getattr(stage, "max_cost", 1) == 1
            for stage, features in stages
        )

    def _build(self, training: Training) -> tuple[Any, Training]:
        model, self.views_ = self._plan(training)
        return model, replace(training, X=self.views_.learn(training), source=training.X)

    def _plan(self, training: Training) -> tuple[Any, Views]:
        budget = (
            None if self.budget is None else require_count("budget", self.budget, 0, MAX_BUDGET)
        )
        if self.settings_.labels is not None and not training.is_classes:
            raise InputError("labels is a setting for classify.")
        threat, X = training.threat, training.X
        order = Order(
            training.is_classes,
            budget,
            threat,
            natural_features(X),
            X.shape[1],
            len(X) if threat.trusts_features else None,
        )
        return build(self.settings_, order, self.n_jobs)

    def read_rows(self, X: Rows, fitting: bool = False) -> Rows:
        if not fitting:
            check_is_fitted(self)
        table = read_raw(X, self.cell_schema(), None if fitting else self.columns_)
        if fitting:
            self.columns_, self.takes_images_ = None, isinstance(table, np.ndarray)
            names = getattr(table, "names", None) or ()
            if (
                getattr(self, "layout_", None) is None
                or not names
                or self.layout_.features != names
            ):
                declared = self.schema is not None or "decimal" in self.settings_.schema
                self.layout_: Layout = Layout(table.shape[1:], names, names, decimal_given=declared)
        if self.takes_images_:
            if not fitting and np.ndim(X) == 3 and np.shape(X)[2] <= 4:
                raise InputError("X looks like one colour image; pass X[None] for a single query.")
            return as_images(X) if isinstance(table, Table) else table
        if fitting:
            self.columns_, self.n_features_in_ = table.names, table.shape[1]
            if table.names is not None:
                self.feature_names_in_ = np.array(table.names, dtype=object)
        if isinstance(table, np.ndarray):
            raise InputError("X looks like images, but the model was fitted on a table.")
        if not table.shape[1]:
            raise InputError("X has 0 feature(s); at least 1 is required.")
        if table.shape[1] != self.n_features_in_:
            raise InputError(
                f"X has {table.shape[1]} features, but {type(self).__name__} is expecting "
                f"{self.n_features_in_} features as input."
            )
        return table


class CertifiedClassifier(_Certified, StableClassifier):
    """Classify raw tables of numbers, categories, dates, free text and missing cells; or images.

        >>> from sklearn.datasets import load_breast_cancer
        >>> X, y = load_breast_cancer(return_X_y=True, as_frame=True)
        >>> result = CertifiedClassifier(budget=5).fit(X[1:], y[1:]).certify(X[:1])
        >>> int(result.prediction[0]), bool(result.radius[0] >= 5)
        (0, True)

    Every cell is read by itself, so nothing about X but its columns is trusted. A frame's columns
    are matched by name. Labels that differ only in letter case or spacing are one label.

    Args:
        budget: The number of changes to aim the model at. Any radius that it reports holds.
        threat: "add_remove", "rewrite", "relabel" or "remove".
        labels: A closed set of labels; rows with any other are skipped.
        schema: How to read cells that could be read two ways.
        settings: A settings file, or a dict with its keys, to choose another method.
        n_jobs: Threads; every core unless set.
    """

    _label_key = staticmethod(tidy_key)

    def __init__(
        self,
        budget: int | None = None,
        *,
        threat: str = "add_remove",
        labels: Any = None,
        schema: Schema | None = None,
        settings: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        self.budget = budget
        self.threat = threat
        self.labels = labels
        self.schema = schema
        self.settings = settings
        self.n_jobs = n_jobs

    def certify(self, X: Rows) -> Certificate:
        return self._capped(super().certify(X))

    def decide(self, X: Rows) -> tuple[Ints, Ints]:
        winners, radii = self._in_blocks(X, lambda rows, _: self.model_.decide(rows))
        return winners, radii

    def tally(self, X: Rows) -> Array:
        return self._in_blocks(X, lambda rows, _: [self.model_.tally(rows)])[0]

    def looks_like_amounts(self) -> bool:
        """Whether there are so many labels that regression was probably meant."""
        return bool(len(self.classes_) > max(20, self.label_counts_.sum() / 5))

    def _check_labels(self, n_labels: int, n_rows: int) -> None:
        super()._check_labels(n_labels, n_rows)
        if n_labels > max(MAX_CLASSES, n_rows / 5):
            raise InputError(
                f"the target has {len(self.labels_.values):,} labels, with under five rows for each, "
                "like an identifier or an amount. Name another column, use regress, or list the "
                "labels in the settings."
            )

    def _closed_labels(self) -> Any:
        return self.settings_.labels if self.labels is None else self.labels

    def _fit(self, training: Training) -> None:
        self.model_: StableClassifier = self.fit_part(*self._build(training))


class CertifiedRegressor(_Certified, StableRegressor):
    """Predict a number from raw tables, with a range that poison cannot push it out of.

        >>> from sklearn.datasets import load_diabetes
        >>> X, y = load_diabetes(return_X_y=True, as_frame=True)
        >>> result = CertifiedRegressor(budget=5).fit(X[1:], y[1:]).interval(X[:1])
        >>> bool(100 < result.low[0] <= result.prediction[0] <= result.high[0] < 350)
        True

    The arguments are those of `CertifiedClassifier`, less `labels`.
    """

    def __init__(
        self,
        budget: int | None = None,
        *,
        threat: str = "add_remove",
        schema: Schema | None = None,
        settings: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        self.budget = budget
        self.threat = threat
        self.schema = schema
        self.settings = settings
        self.n_jobs = n_jobs

    def interval(self, X: Rows, budget: int | None = None) -> Interval:
        """The range that each prediction keeps to under `budget` changes, or the model's own."""
        if budget is None and self.budget is None:
            raise InputError("give a budget, to this call or to the model.")
        return super().interval(X, self.budget or 0 if budget is None else budget)

    def intervals(self, X: Rows, budgets: list[int]) -> list[Interval]:
        return list(map(self._capped, super().intervals(X, budgets)))

    def certify(self, X: Rows, low: Any = None, high: Any = None) -> Certificate:
        return self._capped(super().certify(X, low, high))

    def bracket(self, X: Rows, budgets: Ints) -> tuple[Floats, Floats, Floats]:
        medians, lows, highs = self._in_blocks(
            X, lambda rows, _: self.model_.bracket(rows, budgets)
        )
        return medians, lows, highs

    def withstand(self, X: Rows, low: Floats, high: Floats) -> tuple[Floats, Ints]:
        medians, radii = self._in_blocks(
            X, lambda rows, at: self.model_.withstand(rows, low[at], high[at])
        )
        return medians, radii

    def _fit(self, training: Training) -> None:
        model, training = self._build(training)
        self.model_: StableRegressor = model.fit_training(training)
