"""`classify` and `regress`."""

from argparse import Namespace
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from unswayed.arrays import Rows
from unswayed.cli.predict import SEEN_IN_TRAINING, Answering, Model, Queries, tolerance_of
from unswayed.cli.source import source_of
from unswayed.errors import InputError
from unswayed.features.encoder import encoder_files
from unswayed.files.destinations import (
    ANY_FORMAT,
    PAGE_FORMATS,
    TABLE_FORMATS,
    Failures,
    check_outputs,
)
from unswayed.files.inputs import read_training
from unswayed.files.samples import Sample, Source
from unswayed.learners.reuse import Earlier
from unswayed.report.advice import explain_shortfall
from unswayed.report.terminal import show_notes
from unswayed.stable.certified import CertifiedClassifier, CertifiedRegressor
from unswayed.stable.settings import Settings
from unswayed.stable.support import find_shortfall
from unswayed.tables.hashing import hash_rows
from unswayed.threats import Threat


def classify(options: Namespace) -> int:
    return _run(options, CertifiedClassifier)


def regress(options: Namespace) -> int:
    return _run(options, CertifiedRegressor)


def _run(options: Namespace, kind: type[Model]) -> int:
    tolerance, settings = (
        tolerance_of(options, kind is CertifiedClassifier),
        Settings.of(options.settings),
    )
    check_outputs(
        [
            options.train,
            options.query,
            options.settings,
            *encoder_files(Path(settings.encoder or ""))[: None if settings.encoder else 0],
        ],
        (options.out, TABLE_FORMATS),
        (options.report, PAGE_FORMATS),
        (options.save, ANY_FORMAT),
    )
    if options.update:
        check_outputs(
            [options.update], (options.out, TABLE_FORMATS), (options.report, PAGE_FORMATS)
        )
    source, earlier = source_of(options, settings.schema), _earlier(options)
    model = kind(options.budget, threat=options.threat, schema=source.schema, settings=settings)
    with ExitStack() as stack:
        training = _read(options, source, stack)
        queries = Queries(options, source, training.layout)
        y = training.y if kind is CertifiedClassifier else training.target_values()
        if kind is CertifiedRegressor and np.isnan(y).all():
            raise InputError(
                f"the target in {options.train} holds no numbers; for labels, use classify."
            )
        data = training.X, y, training.groups
        model.fit_reusing(earlier, *data)
    dialect, model.caps_ = source.dialect, training.caps
    model.layout_ = replace(
        training.layout,
        numbered=not (dialect.header or dialect.columns),
        quotes=dialect.quotes,
        decimal_given=source.decimal_given,
    )
    failures = Failures()
    if options.save:
        from unswayed.saving.models import holdings, save

        with failures.held_back():
            save(model, options.save)
            show_notes([f"{options.save} holds {holdings(model)}, so only you can read it."])
    # Refitting for the sake of the summary is not worth a second run on a cluster, or an update's time.
    at_hand = not (options.scheduler or options.update)
    baseline = (lambda: model.unprotected().fit(*data[:2])) if at_hand else None
    notes = training.notes + _notes_on(model, options)
    if not options.scheduler and _mostly_seen(queries.first.X, training.X):
        notes.append(SEEN_IN_TRAINING)
    answering = Answering(options, model, queries, tolerance, baseline, notes, failures)
    summary = answering.run() | {
        "skipped_without_target": model.n_skipped_,
        "skipped_malformed": len(training.skipped),
    }
    if at_hand and _sized_by_the_budget(model):
        found = find_shortfall(model, answering.first_result, data, queries.first.X)
        summary["shortfall"] = explain_shortfall(found, summary) if found else summary["shortfall"]
    return answering.finish(summary)


def _earlier(options: Namespace) -> Earlier:
    if options.update is None:
        return Earlier()
    if options.scheduler:
        raise InputError("--update runs in one process; leave out --scheduler.")
    from unswayed.saving.models import load

    return Earlier(load(options.update).reusable())


def _read(options: Namespace, source: Source, stack: ExitStack) -> Sample:
    if options.scheduler is None:
        return read_training(
            options.train, source, Threat(options.threat, source.contributor is not None)
        )
    from unswayed.cluster.table import connect, read_on_cluster

    return read_on_cluster(options.train, source, stack.enter_context(connect(options.scheduler)))


def _notes_on(model: Model, options: Namespace) -> list[str]:
    notes = []
    if isinstance(model, CertifiedClassifier):
        notes += [
            f"Read {spellings} as one label. The commonest spelling is written, and radii stop where "
            "poison could change which that is; list the labels in a settings file to fix them."
            for spellings in list(model.labels_.merged.values())[:5]
        ]
        if model.looks_like_amounts():
            notes.append(
                f"The target has {len(model.classes_):,} labels; for amounts, use regress."
            )
    if model.n_skipped_:
        notes.append(f"Skipped {model.n_skipped_:,} training row(s) with no usable target.")
    if options.update:
        notes.append(
            f"Refitted {model.n_refitted_:,} submodel(s); any others are from {options.update}."
        )
    return notes


def _sized_by_the_budget(model: Model) -> bool:
    """Where a cap is what stops the budget, its own note gives the cause."""
    caps: list[Any] = list(model.caps_)
    if isinstance(model, CertifiedClassifier):
        caps += [model.labels_.caps[code] for code in model.labels_.merged]
    return not model.settings_.stages and all(cap.radius >= (model.budget or 0) for cap in caps)


def _mostly_seen(queries: Rows, rows: Rows) -> bool:
    """Unless the training rows repeat one another so often that new rows would too."""
    asked, known = hash_rows(queries), pd.Series(hash_rows(rows))
    by_chance = known.duplicated(keep=False).mean()
    return bool(pd.Series(asked).isin(known).mean() > (1 + by_chance) / 2)
