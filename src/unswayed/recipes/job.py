"""All that the user asks of a fit, and the one way from a table to a whole model."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from unswayed.arrays import Array, Hashes, Ints, Rows
from unswayed.errors import InputError, require_count
from unswayed.learners.reuse import Reuse
from unswayed.learners.shards import MAX_CLASSES
from unswayed.models.predictor import Predictor
from unswayed.models.reader import Reader, read_raw
from unswayed.recipes.base import Recipe
from unswayed.recipes.building import recipe_for
from unswayed.recipes.defaults import MAX_BUDGET, Needs
from unswayed.recipes.partitions import NestedLearner
from unswayed.recipes.settings import Settings
from unswayed.recipes.training import Source, Training
from unswayed.tables.choices import Cap
from unswayed.tables.label_doubts import refuse_doubtful_labels
from unswayed.tables.rows import indexable, unmasked, without_negative_zeros
from unswayed.tables.schema import Layout, Schema
from unswayed.tables.targets import (
    Labels,
    count_honest_labels,
    exact_key,
    read_contributors,
    read_labels,
    read_values,
    tidy_key,
)
from unswayed.threats import Threat

MAX_LABELS = 100_000


@dataclass(frozen=True)
class Job:
    """With `Settings` as its method, X is read as cells or images. A `Recipe` gets X as it is.

    The other fields are the arguments of `CertifiedClassifier`.
    """

    classes: bool
    method: Settings | Recipe
    threat: str = "add_remove"
    budget: int | None = None
    labels: Any = None
    schema: Schema | None = None
    n_jobs: int | None = None
    #: Whether it fits one partition of a larger model, whose rows are too few to judge queries by.
    nested: bool = False

    @property
    def settings(self) -> Settings:
        return self.method if isinstance(self.method, Settings) else Settings()

    @property
    def cell_schema(self) -> Schema:
        return self.schema or self.settings.cell_schema()

    def form(self) -> dict[str, Any]:
        """The estimator that has these settings, as a saved model names it."""
        schema = {"kind": "Schema", "parameters": dict(vars(self.cell_schema))}
        given = {
            "budget": self.budget,
            "threat": self.threat,
            "schema": schema,
            "settings": self.settings.to_dict(),
        }
        return {
            "kind": f"Certified{'Classifier' if self.classes else 'Regressor'}",
            "parameters": given,
            "columns": {},
        }

    def fit(
        self,
        X: Rows | Source,
        y: Any,
        groups: Any = None,
        *,
        weights: Any = None,
        reuse: Reuse | None = None,
        layout: Layout | None = None,
        caps: Sequence[Cap] = (),
    ) -> Predictor:
        """`layout` and `caps` are those of the file that X was read from."""
        raw, contributors = isinstance(self.method, Settings), read_contributors(groups)
        threat = Threat(self.threat, by_contributor=contributors is not None)
        budget = (
            None if self.budget is None else require_count("budget", self.budget, 0, MAX_BUDGET)
        )
        closed = self.settings.schema.labels if self.labels is None else self.labels
        labels = counts = None
        targets: Array
        if self.classes:
            targets, labels = read_labels(
                y,
                threat,
                key=tidy_key if raw else exact_key,
                closed=closed,
                contributors=contributors,
            )
            if raw and closed is None and not self.nested:
                refuse_doubtful_labels(y, contributors, budget or 0)
            counts = np.bincount(targets[targets >= 0], minlength=len(labels.values))
            _check_labels(labels, targets, contributors, budget, raw)
        elif closed is not None:
            raise InputError("labels is a setting for classify.")
        else:
            targets = read_values(y, self.cell_schema)
        source = (
            X
            if isinstance(X, Source)
            else Source(
                read_raw(X, self.cell_schema, None, threat, contributors)
                if raw
                else without_negative_zeros(indexable(X))
            )
        )
        training = Training(
            source,
            targets,
            threat,
            contributors,
            None if weights is None else np.asarray(unmasked(weights), np.float64).reshape(-1),
            None if labels is None else labels.values,
            self.classes and closed is None and not threat.only_removes,
            closed is not None,
            n_jobs=self.n_jobs,
        )
        recipe, known = self.method, targets[training.has_target]
        if isinstance(recipe, Settings):
            n_rows = len(targets) if threat.trusts_features else None
            needs = Needs(self.classes, budget, threat, source.is_table, source.shape[1:], n_rows)
            recipe = recipe_for(
                recipe, needs, lambda inner: NestedLearner(Job(self.classes, inner))
            )
        return Predictor(
            model=recipe.fit(training, reuse or Reuse()),
            threat=threat,
            reader=self._reader(source, layout) if raw else None,
            labels=labels,
            label_counts=counts,
            guess=float(
                np.quantile(known, 0.5, method="lower") if counts is None else counts.argmax()
            ),
            caps=(*caps, *source.caps),
            budget=budget,
            n_rows=len(known),
            n_units=training.count_units(),
            n_skipped=len(targets) - len(known),
            fingerprint=f"{source.fingerprint(targets, contributors, training.label_values):016x}",
        )

    def _reader(self, source: Source, layout: Layout | None) -> Reader:
        if layout is None or layout.features != source.features:
            declared = self.schema is not None or self.settings.schema.decimal is not None
            layout = Layout((), source.features, source.features, decimal_given=declared)
        layout = replace(
            layout, row_shape=source.shape[1:], parts=source.parts, edition=Layout.edition
        )
        if not source.is_table:
            return Reader(self.cell_schema, None, layout)
        return Reader(
            self.cell_schema, source.shape[1], layout, None if self.nested else source.profile()
        )


def _check_labels(
    labels: Labels, codes: Ints, contributors: Hashes | None, budget: int | None, raw: bool
) -> None:
    """The attacker's own labels do not count, or they could stop the job."""
    if labels.closed or len(labels.values) <= min(MAX_LABELS, MAX_CLASSES):
        return
    count, n_rows = count_honest_labels(codes, contributors, budget or 0)
    found = f"the target has {len(labels.values):,} labels"
    if count > MAX_LABELS:
        raise InputError(f"{found}, and the limit is {MAX_LABELS:,}; for amounts, use a regressor.")
    if raw and count > max(MAX_CLASSES, n_rows / 5):
        raise InputError(
            f"{found}, with under five rows for each, like an identifier or an amount. Name another "
            "column, use regress, or list the labels in the settings."
        )
