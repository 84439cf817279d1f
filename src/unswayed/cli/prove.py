"""`prove`."""

import json
import warnings
from pathlib import Path

import numpy as np

from unswayed.arrays import Array
from unswayed.cli.inputs import read_both
from unswayed.cli.options import Prove
from unswayed.errors import InputError, Note
from unswayed.files.destinations import TABLE_FORMATS, Failures, check_outputs, replacing
from unswayed.files.samples import Sample
from unswayed.files.writing import to_json, write_table
from unswayed.reliable.classifier import ReliableClassifier
from unswayed.reliable.halfspaces.oracle import Halfspaces
from unswayed.reliable.numeric import Points
from unswayed.reliable.oracle import Hypotheses
from unswayed.reliable.proofs import Proofs, prove
from unswayed.reliable.segments import Intervals, Stumps
from unswayed.report.correct import show_correct, summarise_correct
from unswayed.report.terminal import say, say_where, show_notes
from unswayed.tables.label_doubts import refuse_doubtful_labels
from unswayed.tables.targets import is_labelled, match_truth

_HYPOTHESES: dict[str, Hypotheses] = {
    "halfspaces": Halfspaces(),
    "stumps": Stumps(),
    "intervals": Intervals(),
}


def run(options: Prove) -> int:
    check_outputs(
        [options.train, options.query],
        (options.out, TABLE_FORMATS),
        (options.proofs, (".json", ".txt", ".proofs", "")),
        (options.plot, (".png", ".svg", ".pdf")),
    )
    training, queries = read_both(options, options.train, options.query)
    if options.labels is None:
        refuse_doubtful_labels(training.y, None, options.budget or 0)
    y = training.target_labels(options.labels)
    if options.plot and (width := Points(training.X).width) != 2:
        raise InputError(f"--plot needs two features, not {width}; drop some with --ignore.")
    model = ReliableClassifier(
        _HYPOTHESES[options.hypotheses], options.budget, tolerance=options.tolerance
    )
    with warnings.catch_warnings(action="ignore", category=Note):  # The summary has the verdict.
        model.fit(training.X, y)
    result = model.certify(queries.X)
    _note_gaps(training, y, queries, model)

    codes, labels = match_truth(y, model.classes_)
    truth = None
    if queries.y is not None:
        truth, labels = match_truth(queries.y, labels)
    counts = np.bincount(codes[codes >= 0], minlength=len(labels))
    summary = summarise_correct(result, labels, counts, truth)
    failures = Failures()
    if options.out:
        with failures.held_back():
            write_table(options.out, queries.in_place(result.columns()))
    if options.proofs:
        proofs = prove(
            model,
            queries.X,
            target=training.target,
            row_numbers=training.record_numbers(),
            query_numbers=queries.record_numbers(),
            result=result,
        )
        with failures.held_back():
            _write_proofs(options.proofs, proofs)
    if options.plot:
        from unswayed.report.region import plot_region

        with failures.held_back(), replacing(options.plot) as scratch:
            plot_region(model, training.X, y).savefig(
                scratch, format=options.plot.suffix[1:].lower()
            )
    failures.raise_any()
    summary["notes"] = show_notes(training.notes)
    if options.json:
        print(to_json(summary, indent=2))
        return 0
    show_correct(summary)
    say()
    say_where("The predictions", options.out, "--out")
    say_where("The proofs", options.proofs, "--proofs")
    return 0


def _note_gaps(training: Sample, y: Array, queries: Sample, model: ReliableClassifier) -> None:
    read = Points(training.X)
    if skipped := len(training.X) - int(read.complete[is_labelled(y)].sum()):
        training.notes.append(f"Skipped {skipped:,} training row(s) without a label or a number.")
    if gaps := int(np.isnan(read(queries.X)).any(axis=1).sum()):
        training.notes.append(f"{gaps:,} of the queries lack a number, and are not certified.")
    if len(model.classes_) > 2:
        training.notes.append(
            f"The target has {len(model.classes_):,} labels, but {model.hypotheses} gives two; "
            "rows of the others count as mistakes."
        )


def _write_proofs(path: Path, proofs: Proofs) -> None:
    """JSON with a line for each field and each proof, so that a person can read it."""
    fields = {key: json.dumps(value) for key, value in proofs.items() if key != "proofs"}
    fields["proofs"] = "[\n" + ",\n".join(map(json.dumps, proofs["proofs"])) + "\n]"
    with replacing(path) as scratch:
        scratch.write_text("{\n" + ",\n".join(f'"{k}": {v}' for k, v in fields.items()) + "\n}\n")
