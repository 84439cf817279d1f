"""`classify` and `regress`."""

from argparse import Namespace
from typing import Any, TypeVar

import numpy as np

from unswayed.arrays import Array, Ints
from unswayed.cli.job import Job
from unswayed.errors import InputError
from unswayed.files.writing import PAGE_FORMATS, check_outputs, to_json
from unswayed.report.advice import explain_shortfall
from unswayed.report.run import show_run
from unswayed.report.summary import Summary, budgets_to_show, summarise_classes, summarise_numbers
from unswayed.report.terminal import percent, say, say_where
from unswayed.results import Certificate, Interval
from unswayed.scores import Tolerance
from unswayed.stable.certified import CertifiedClassifier, CertifiedRegressor
from unswayed.stable.support import find_shortfall
from unswayed.tables.targets import match_truth

Result = TypeVar("Result", Certificate, Interval)


def classify(options: Namespace) -> int:
    job = _start(options)
    data = (job.training.X, job.training.y, job.training.groups)
    model = CertifiedClassifier(options.budget, threat=options.threat, settings=job.settings).fit(
        *data
    )
    result = _capped(model.certify(job.queries.X), job)
    _note_labels(model, job)
    labels, counts = model.labels_.values, model.label_counts_
    truth: Ints | None = None
    unprotected: Array | None = None
    if job.queries.y is not None:
        truth, labels = match_truth(job.queries.y, labels)
        if unseen := labels[len(counts) :].tolist():
            job.notes.append(f"No training row has the queries' label {unseen[0]!r}.")
        counts = np.append(counts, np.zeros(len(unseen), dtype=int))
        if (truth >= 0).any():
            unprotected = model.unprotected().fit(*data[:2]).predict(job.queries.X)
    summary = summarise_classes(result, options.budget, labels, counts, truth, unprotected)
    return _finish(options, job, model, data, result, summary, truth)


def regress(options: Namespace) -> int:
    tolerance = None if options.tolerance is None else Tolerance.parse(options.tolerance)
    job = _start(options)
    data = (job.training.X, job.training.target_values(), job.training.groups)
    if np.isnan(data[1]).all():
        raise InputError(
            f"the target in {options.train} holds no numbers; for labels, use classify."
        )
    model = CertifiedRegressor(options.budget, threat=options.threat, settings=job.settings).fit(
        *data
    )
    budgets = sorted({options.budget, *budgets_to_show(options.budget)})
    results = [_capped(one, job) for one in model.intervals(job.queries.X, budgets)]
    truth = None if job.queries.y is None else job.queries.target_values()
    unprotected = None
    if truth is not None and not np.isnan(truth).all():
        unprotected = model.unprotected().fit(*data[:2]).predict(job.queries.X)
    summary = summarise_numbers(
        results, options.budget, tolerance, model.typical_, truth, unprotected
    )
    return _finish(
        options, job, model, data, results[budgets.index(options.budget)], summary, truth
    )


def _start(options: Namespace) -> Job:
    if options.require is not None and options.budget is None:
        raise InputError("--require needs --budget.")
    check_outputs(
        [options.train, options.query], (options.out, None), (options.report, PAGE_FORMATS)
    )
    return Job.read(options)


def _capped(result: Result, job: Job) -> Result:
    for cap in job.training.caps:
        if cap.radius < (result.budget if isinstance(result, Interval) else result.radius.max()):
            job.notes.append(cap.explain())
        result = result.capped(cap.radius)
    return result


def _note_labels(model: CertifiedClassifier, job: Job) -> None:
    job.notes += [
        f"Read {spellings} as one label. The commonest spelling is written, and radii stop where "
        "poison could change which that is; list the labels in a settings file to fix them."
        for spellings in list(model.labels_.merged.values())[:5]
    ]
    if model.looks_like_amounts():
        job.notes.append(
            f"The target has {len(model.classes_):,} labels; for amounts, use regress."
        )


def _finish(
    options: Namespace,
    job: Job,
    model: CertifiedClassifier | CertifiedRegressor,
    data: tuple[Any, Any, Any],
    result: Certificate | Interval,
    summary: Summary,
    truth: Array | None,
) -> int:
    job.write_predictions(options.out, result)
    if model.n_skipped_:
        job.notes.append(f"Skipped {model.n_skipped_:,} training row(s) with no usable target.")
    summary |= {
        "method": model.describe(),
        "training_rows": len(job.training.X) - model.n_skipped_,
        "skipped_without_target": model.n_skipped_,
        "skipped_malformed": len(job.training.skipped),
        "shortfall": None,
    }
    # Where a cap is what stops the budget, its own note gives the cause.
    caps = [
        *job.training.caps,
        *(
            [model.labels_.caps[code] for code in model.labels_.merged]
            if isinstance(model, CertifiedClassifier)
            else []
        ),
    ]
    capped = any(cap.radius < (options.budget or 0) for cap in caps)
    # The advice is for models whose size follows the budget.
    if (
        not capped
        and not job.settings.stages
        and (shortfall := find_shortfall(model, result, data, job.queries.X))
    ):
        summary["shortfall"] = explain_shortfall(shortfall, summary)
    summary["notes"] = job.show_notes()
    if options.report:
        from unswayed.report.run_page import write_run_report

        write_run_report(options.report, summary, result, truth, job.queries)
    if options.json:
        print(to_json(summary, indent=2))
    else:
        show_run(summary)
        say()
        say_where("The predictions", options.out, "--out")
        if options.report:
            say(f"The report is {options.report}.")
    certified = summary["certified"] * len(result) / (len(result) + len(job.queries.skipped))
    if options.require is not None and certified < options.require - 1e-12:
        say(
            f"unswayed: {percent(certified)} is certified; {percent(options.require)} is required.",
            stderr=True,
        )
        return 1
    return 0
