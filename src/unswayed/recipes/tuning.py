"""Choose a method and its size on held-out rows. The result is a settings file, to be read."""

import warnings
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import tomli_w

from unswayed.arrays import Array, Rows
from unswayed.compute import tracked
from unswayed.errors import InputError, Note, require_count
from unswayed.models.predictor import Predictor
from unswayed.models.reader import read_raw
from unswayed.recipes.candidates import candidates
from unswayed.recipes.defaults import MAX_BUDGET, Needs
from unswayed.recipes.job import Job
from unswayed.recipes.settings import Settings
from unswayed.recipes.training import Source
from unswayed.scores import Tolerance, balanced_share, median_radius
from unswayed.tables.cells import as_objects
from unswayed.tables.hashing import hash_rows, salt_each
from unswayed.tables.schema import Layout
from unswayed.tables.table import Table
from unswayed.tables.targets import (
    is_labelled,
    match_truth,
    one_column,
    read_contributors,
    read_values,
)
from unswayed.threats import Threat

_HELD_OUT_SHARE, _MOST_HELD_OUT, _LEAST_HELD_OUT = 0.2, 2_000, 10


class Trial(NamedTuple):
    """One method's observed shares on the held-out rows; for classes, averaged over the classes."""

    settings: dict[str, Any]
    accuracy: float
    certified_accuracy: float
    median_radius: float


@dataclass(frozen=True)
class Tuning:
    """Every trial, most certified first, and the chosen one. These are estimates, not certificates."""

    trials: list[Trial]
    best: Trial
    budget: int
    threat: Threat
    n_held_out: int
    kind = "observed"

    @property
    def settings(self) -> dict[str, Any]:
        return self.best.settings

    def to_toml(self) -> str:
        return (
            f"# From `unswayed tune`, for --budget {self.budget} --threat {self.threat.name}.\n"
            "# Certificates trust this file. Poison can sway which settings tune picks.\n"
        ) + tomli_w.dumps(self.settings or {"method": "default"})


def tune(
    X: Rows,
    y: Any,
    budget: int,
    *,
    tolerance: str | float | None = None,
    threat: str = "add_remove",
    groups: Any = None,
    validation: tuple[Rows, Any] | None = None,
    min_accuracy: float = 0.0,
    schema: Mapping[str, Any] | None = None,
) -> Tuning:
    """Try methods and sizes, and pick the one with the highest certified accuracy at `budget`.

    Pass the result's `settings` to `CertifiedClassifier` or `CertifiedRegressor`.

    Args:
        tolerance: How close counts as right, like "15%" or 3. With it the target is a number.
        validation: Trusted `(X, y)` to score on. Otherwise a fifth of the rows is held out, and
            the budget and sizes shrink to match.
        min_accuracy: Choose only among the methods that are at least this accurate.
        schema: A settings file's `[schema]`, which is kept in the result.
    """
    budget = require_count("budget", budget, 1, MAX_BUDGET)
    within = None if tolerance is None else Tolerance.parse(str(tolerance))
    kept = {"schema": {k: v for k, v in schema.items() if v is not None}} if schema else {}
    cell_schema = Settings.of(kept).cell_schema()
    rows, targets = read_raw(X, cell_schema), as_objects(one_column(y, "y"))
    names = None if groups is None else as_objects(one_column(groups, "groups"))
    if validation is None:
        held = _held_out(rows, names)
        training = rows[~held], targets[~held], None if names is None else names[~held]
        queries, truth = rows[held], targets[held]
    else:
        training, source = (rows, targets, names), Source(rows)
        queries, truth = (
            read_raw(validation[0], cell_schema, Layout((), source.features, parts=source.parts)),
            as_objects(one_column(validation[1], "y")),
        )
    scored = is_labelled(truth) if within is None else ~np.isnan(read_values(truth, cell_schema))
    if scored.sum() < _LEAST_HELD_OUT:
        raise InputError(f"tuning needs at least {_LEAST_HELD_OUT} held-out rows with a target.")

    needs = Needs(
        within is None,
        budget,
        Threat(threat, groups is not None),
        isinstance(rows, Table),
        rows.shape[1:],
    )
    truth = truth if within is None else read_values(truth, cell_schema)
    scale = len(training[1]) / len(targets)
    reduced = max(round(budget * scale), 1)
    pairs = list(zip(candidates(needs, reduced), candidates(needs, budget), strict=True))
    trials = []
    with warnings.catch_warnings(action="ignore", category=Note):
        for tried, written in tracked(pairs, len(pairs), "Tuning"):
            model = Job(within is None, Settings.of(tried | kept), threat, reduced).fit(*training)
            if model.looks_like_amounts():
                raise InputError(
                    "the target looks like amounts; to tune for those, give a tolerance."
                )
            trial = _score(model, queries[scored], truth[scored], within, reduced)
            radius = trial.median_radius / scale if trial.median_radius > 0 else trial.median_radius
            trials.append(trial._replace(settings=written | kept, median_radius=radius))
    trials.sort(key=lambda trial: (-trial.certified_accuracy, -trial.accuracy))
    if not trials[0].certified_accuracy:
        raise InputError(f"no method certified any held-out row at {budget}; try a smaller budget.")
    allowed = [trial for trial in trials if trial.accuracy >= min_accuracy]
    if not allowed:
        raise InputError(
            f"no method was that accurate; the best reached {max(t.accuracy for t in trials):.1%}."
        )
    return Tuning(trials, allowed[0], budget, needs.threat, int(scored.sum()))


def _held_out(rows: Rows, names: Array | None) -> Array:
    """By hash, so that duplicates, or one contributor's rows, fall on the same side."""
    contributors = read_contributors(names)
    hashes = hash_rows(rows) if contributors is None else contributors
    draws = salt_each(hashes, np.full(len(hashes), -7)) / 2.0**64
    return np.asarray(draws < min(_HELD_OUT_SHARE, _MOST_HELD_OUT / len(hashes)))


def _score(
    model: Predictor, queries: Rows, truth: Array, within: Tolerance | None, budget: int
) -> Trial:
    if within is not None:
        radius = model.certify(queries, *within.around(truth)).radius
        right, classes = radius >= 0, np.zeros(len(radius), np.int64)
    else:
        result, known = model.certify(queries), model.label_values
        classes, predicted = match_truth(truth, known)[0], match_truth(result.prediction, known)[0]
        labelled = classes >= 0
        radius, right, classes = (
            result.radius[labelled],
            (predicted == classes)[labelled],
            classes[labelled],
        )
    certified = balanced_share(right & (radius >= budget), classes)
    return Trial({}, balanced_share(right, classes), certified, median_radius(radius, right))
