"""`classify` and `regress`."""

from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from unswayed.arrays import Rows
from unswayed.cli.answering import SEEN_IN_TRAINING, Answering, Queries, gates_of
from unswayed.cli.inputs import file_options, settings_of, threat_of
from unswayed.cli.options import Classify, Regress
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
from unswayed.files.samples import FileOptions, Sample
from unswayed.learners.reuse import Reuse
from unswayed.models.predictor import Predictor
from unswayed.recipes.job import Job
from unswayed.recipes.settings import Settings
from unswayed.recipes.shortfall import find_shortfall
from unswayed.report.advice import explain_shortfall
from unswayed.report.terminal import show_notes
from unswayed.saving.files import read_model, write_model
from unswayed.tables.hashing import hash_rows


def run(options: Classify) -> int:
    classes, settings = not isinstance(options, Regress), settings_of(options)
    gates, results = (
        gates_of(options, classes),
        ((options.out, TABLE_FORMATS), (options.report, PAGE_FORMATS)),
    )
    encoder = encoder_files(Path(settings.encoder)) if settings.encoder else []
    check_outputs(
        [options.train, options.query, options.settings, *encoder],
        *results,
        (options.save, ANY_FORMAT),
    )
    check_outputs([options.update], *results)
    if options.update and options.scheduler:
        raise InputError("--update runs in one process; leave out --scheduler.")
    reading = file_options(options, settings.schema.for_cells())
    reuse = Reuse(read_model(options.update)[0].reusable() if options.update else {})
    job, dialect = (
        Job(classes, settings, options.threat, options.budget, schema=reading.schema),
        reading.dialect,
    )
    with ExitStack() as stack:
        training = _read(options, reading, stack)
        queries = Queries(options.query, reading, training.layout, gates)
        y = training.y if classes else training.target_values()
        if not classes and np.isnan(y).all():
            raise InputError(
                f"the target in {options.train} holds no numbers. Write it without units; "
                "for labels, use classify."
            )
        numbered = not (dialect.header or dialect.columns)
        layout = replace(
            training.layout,
            numbered=numbered,
            quotes=dialect.quotes,
            decimal_given=reading.decimal_given,
        )
        model = job.fit(
            training.X, y, training.groups, reuse=reuse, layout=layout, caps=training.caps
        )
    notes, failures = training.notes + _notes_on(model), Failures()
    if options.save:
        with failures.held_back():
            write_model(options.save, model, job.form())
            show_notes(
                [f"{options.save} holds {' and '.join(model.holdings())}, so only you can read it."]
            )
    if options.update:
        notes.append(
            f"Refitted {reuse.n_refitted:,} submodel(s); any others are from {options.update}."
        )
    if not options.scheduler and _mostly_seen(queries.first.X, training.X):
        notes.append(SEEN_IN_TRAINING)
    # Refitting for the sake of the summary is not worth a second run on a cluster, or an update's time.
    at_hand, plain = (
        not (options.scheduler or options.update),
        replace(job, method=Settings(schema=settings.schema), budget=0),
    )
    answering = Answering(
        options,
        model,
        queries,
        (lambda: plain.fit(training.X, y)) if at_hand else None,
        notes,
        failures,
    )
    summary = answering.run() | {
        "skipped_without_target": model.n_skipped,
        "skipped_malformed": len(training.skipped),
    }

    def refit(budget: int) -> Predictor:
        return replace(job, budget=budget).fit(training.X, y, training.groups)

    may_fall_short = at_hand and not settings.listed_stages() and not _is_capped(model)
    if may_fall_short and (
        found := find_shortfall(model, answering.first_result, queries.first.X, refit)
    ):
        summary["shortfall"] = explain_shortfall(found, summary)
    return answering.finish(summary)


def _read(options: Classify, reading: FileOptions, stack: ExitStack) -> Sample:
    if options.scheduler is None:
        return read_training(options.train, reading, threat_of(options))
    from unswayed.cluster.table import connect, read_on_cluster

    client = stack.enter_context(connect(options.scheduler))
    return read_on_cluster(options.train, reading, client, threat_of(options))


def _notes_on(model: Predictor) -> list[str]:
    notes = [
        f"Read {spellings} as one label. The commonest spelling is written, and radii stop where "
        "poison could change which that is; list the labels in a settings file to fix them."
        for spellings in list(model.labels.merged.values() if model.labels else ())[:5]
    ]
    if model.looks_like_amounts():
        notes.append(
            f"The target has {len(model.label_values):,} labels; for amounts, use regress."
        )
    return notes + [f"Skipped {model.n_skipped:,} training row(s) with no usable target."] * bool(
        model.n_skipped
    )


def _is_capped(model: Predictor) -> bool:
    """Where a cap is what stops the budget, its own note gives the cause."""
    spellings = [model.labels.caps[code] for code in model.labels.merged] if model.labels else []
    return any(cap.radius < (model.budget or 0) for cap in (*model.caps, *spellings))


def _mostly_seen(queries: Rows, rows: Rows) -> bool:
    """Unless the training rows repeat one another so often that new rows would too."""
    asked, known = hash_rows(queries), pd.Series(hash_rows(rows))
    by_chance = known.duplicated(keep=False).mean()
    return bool(pd.Series(asked).isin(known).mean() > (1 + by_chance) / 2)
