"""`audit`."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from unswayed.cli.inputs import read_both
from unswayed.cli.options import Audit as Options
from unswayed.errors import InputError
from unswayed.exposure.auditing import audit
from unswayed.exposure.results import Audit, Poisoning
from unswayed.exposure.written import Written
from unswayed.files.destinations import (
    EXACT_FORMATS,
    PAGE_FORMATS,
    Failures,
    check_outputs,
)
from unswayed.files.samples import Sample
from unswayed.files.writing import to_json, write_arrays, write_table
from unswayed.report.exposure import show_audit
from unswayed.report.terminal import noting, say, say_where, show_notes
from unswayed.tables.cells import as_objects
from unswayed.tables.rows import take_rows
from unswayed.tables.targets import match_truth


def run(options: Options) -> int:
    training, test = read_both(options, options.train, options.test)
    poison_formats = EXACT_FORMATS if training.sheet else [".npz"]
    check_outputs(
        [options.train, options.test], (options.out, poison_formats), (options.report, PAGE_FORMATS)
    )
    if test.y is None:
        raise InputError(f"{options.test} lacks the target, which an audit measures errors on.")
    with noting(training.notes):
        result = audit(
            _cells(training),
            training.y,
            _cells(test),
            test.y,
            fraction=options.fraction,
            loss=options.loss,
            strength=options.strength,
            classes=options.classes,
            box={None: options.box}
            | {name: (low, high) for name, low, high in options.range or ()},
            scale=options.scale,
            attacker_knows_test=options.attacker_knows_test,
        )
    notes = show_notes(training.notes)
    failures = Failures()
    if options.out:
        with failures.held_back():
            _save(result.best, options.out, training)
    if options.report:
        with failures.held_back():
            _report(options.report, result, training, test, notes)
    failures.raise_any()
    if options.json:
        print(to_json(result.to_dict() | {"notes": notes}, indent=2))
        return 0
    show_audit(result)
    say()
    say_where("The best attack's rows", options.out, "--out")
    say(
        f"The report is {options.report}."
        if options.report
        else "Use --report FILE.html for a report."
    )
    return 0


def _cells(sample: Sample) -> Any:
    if sample.sheet is None:
        return sample.X
    table, written = sample.X, sample.as_written()

    def part(place: int) -> Any:
        codes = table.codes[:, place]
        texts = as_objects(table.texts.take(pa.array(codes, mask=codes < 0)))
        return pd.Series(np.where(codes < 0, table.numbers[:, place].astype(object), texts))

    cells = {
        name: written[name] if name in written else part(at) for at, name in enumerate(table.names)
    }
    return Written.of(pd.DataFrame(cells), table=table)


def _save(poison: Poisoning, path: Path, training: Sample) -> None:
    if training.sheet is None:
        write_arrays(path, {"x": poison.X, "y": poison.y.tolist()})
    else:
        own = poison.X.to_dict("list")
        in_order = {name: own[name] for name in training.features if name in own} | own
        write_table(path, in_order | {str(training.target): poison.y.tolist()}, private=True)


def _report(path: Path, result: Audit, training: Sample, test: Sample, notes: list[str]) -> None:
    """With what the default certified model gives on the same two classes, for comparison."""
    from unswayed.recipes.defaults import MAX_BUDGET
    from unswayed.recipes.job import Job
    from unswayed.recipes.settings import Settings
    from unswayed.report.audit_page import write_report

    labels = np.fromiter(result.classes, object)
    codes, truth = (match_truth(sample.y, labels)[0] for sample in (training, test))
    rows, tested = (np.flatnonzero(np.isin(own, (0, 1))) for own in (codes, truth))
    job = Job(True, Settings(), budget=min(result.best.n_rows, MAX_BUDGET), labels=result.classes)
    model = job.fit(take_rows(training.X, rows), labels[codes[rows]], caps=training.caps)
    certificate, numbers = model.certify(take_rows(test.X, tested)), test.record_numbers()[tested]
    write_report(path, result, certificate, labels[truth[tested]], row_numbers=numbers, notes=notes)
