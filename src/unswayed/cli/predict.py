"""Answer a file of queries with a fitted model, a block at a time; and `predict`."""

from argparse import Namespace
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from unswayed.arrays import Array
from unswayed.cli.source import source_of
from unswayed.compute import QUERIES_IN_A_BLOCK
from unswayed.errors import InputError
from unswayed.files.access import format_of
from unswayed.files.destinations import PAGE_FORMATS, TABLE_FORMATS, Failures, check_outputs
from unswayed.files.inputs import stream_queries
from unswayed.files.samples import Sample, Source
from unswayed.files.sheet import Layout
from unswayed.files.writing import Columns, mixed_writer, table_writer, to_json
from unswayed.report.gates import Gates
from unswayed.report.run import show_run
from unswayed.report.summary import Summary, budgets_to_show, summarise_classes, summarise_numbers
from unswayed.report.tally import ClassTally, NumberTally
from unswayed.report.terminal import say, say_where, show_notes
from unswayed.results import Certificate, Interval
from unswayed.scores import Tolerance
from unswayed.stable.certified import CertifiedClassifier, CertifiedRegressor
from unswayed.stable.training import Training
from unswayed.tables.cells import as_column
from unswayed.tables.targets import is_labelled, match_truth, storage_type
from unswayed.threats import Threat

Model = CertifiedClassifier | CertifiedRegressor
SEEN_IN_TRAINING = (
    "The queries are training rows, so these figures may be higher than on new ones. "
    "To score the model, hold some rows out."
)


class Queries:
    """The first block is read at once, so that a wrong file is refused before any fitting."""

    def __init__(self, options: Namespace, source: Source, layout: Layout) -> None:
        self.notes: list[str] = []
        self._rest = stream_queries(options.query, source, layout, QUERIES_IN_A_BLOCK, self.notes)
        self.first = next(self._rest)
        gates_of(options).check_scored(self.first.y is not None)

    def __iter__(self) -> Iterator[Sample]:
        return chain([self.first], self._rest)


@dataclass
class Answering:
    """`baseline` fits the unprotected model, if the training rows are at hand."""

    options: Namespace
    model: Model
    queries: Queries
    tolerance: Tolerance | None
    baseline: Callable[[], Model] | None = None
    notes: list[str] = field(default_factory=list)
    failures: Failures = field(default_factory=Failures)

    def __post_init__(self) -> None:
        budget, model = self.options.budget, self.model
        self.tally: ClassTally | NumberTally
        if isinstance(model, CertifiedClassifier):
            self.tally = ClassTally(model.labels_.values, model.label_counts_)
        else:
            budgets = sorted({budget, *budgets_to_show(budget)})
            self.tally = NumberTally(budgets, budget, self.tolerance, model.typical_)
        self.n_records = self._fingerprint = 0
        self._usual_type = None
        if (
            isinstance(model, CertifiedClassifier)
            and format_of(self.options.out or Path()) == ".parquet"
        ):
            self._usual_type = model.labels_.usual_type
        self._caps = [*model.caps_, *(self._usual_type or ())[1:]]

    def run(self) -> Summary:
        """Write the predictions, and return their summary."""
        with ExitStack() as stack:
            write, columns = None, {}
            for block in self.queries:
                if len(block.X):
                    columns = self._answer(block).columns()
                if self.options.out:
                    write = write or stack.enter_context(self._writer())
                    write(
                        block.in_place(
                            {name: cells[: len(block.X)] for name, cells in columns.items()}
                        )
                    )
                self.n_records += len(block.X) + len(block.skipped)
                self.notes += [note for note in block.notes if note not in self.notes][:10]
        self.notes += self.queries.notes
        if isinstance(self.tally, NumberTally):
            summary, reach = summarise_numbers(self.tally), self.options.budget - 1
        else:
            summary, reach = (
                summarise_classes(self.tally, self.options.budget),
                self.tally.cells.radius.max(),
            )
            if unseen := self.tally.labels[len(self.tally.training_counts) :].tolist():
                self.notes.append(f"No training row has the queries' label {unseen[0]!r}.")
        self.notes += [cap.explain() for cap in self._caps if cap.radius <= reach]
        if f"{self._fingerprint % 2**64:016x}" == self.model.fingerprint_:
            self.notes.append(SEEN_IN_TRAINING)
        return (
            {"shortfall": None}
            | summary
            | {
                "method": self.model.describe(),
                "training_rows": self.model.n_rows_ - self.model.n_skipped_,
                "fingerprint": self.model.fingerprint_,
            }
        )

    def finish(self, summary: Summary) -> int:
        """Show the summary, and return the exit status."""
        options = self.options
        summary["notes"] = show_notes(self.notes)
        if options.report:
            from unswayed.report.run_page import write_run_report

            with self.failures.held_back():
                write_run_report(options.report, summary, self.tally)
        if options.json:
            print(to_json(summary, indent=2))
        else:
            show_run(summary)
            say()
            say_where("The predictions", options.out, "--out")
            for what in ("report", "save"):
                if (path := getattr(options, what, None)) and not self.failures:
                    say(f"The {'model' if what == 'save' else what} is in {path}.")
        self.failures.raise_any()
        if unmet := gates_of(options).unmet(summary, summary["queries"] / self.n_records):
            say(f"unswayed: {unmet[0]}.", stderr=True)
        return int(bool(unmet))

    @cached_property
    def _unprotected(self) -> Model | None:
        with suppress(InputError):  # One contributor can spoil it, which must not stop the job.
            return self.baseline() if self.baseline else None
        return None

    def _answer(self, block: Sample) -> Certificate | Interval:
        numbers = block.record_numbers()
        names = numbers + self.n_records if block.files is None else np.array(block.files)[numbers]
        truth, plain = block.y, None
        if truth is not None and isinstance(self.tally, NumberTally):
            truth = block.target_values()
        if truth is not None and is_labelled(as_column(truth)).any():
            plain = self._unprotected.predict(block.X) if self._unprotected else None
            self._add_to_fingerprint(block, truth)
        result: Certificate | Interval
        if isinstance(self.tally, NumberTally):
            results = self.model.intervals(block.X, list(self.tally.budgets))
            self.tally.add(results, truth, plain, names)
            result = results[self.tally.budgets.index(self.options.budget)]
        else:
            result = self.model.certify(block.X)
            result = result.capped(self._usual_type[1].radius) if self._usual_type else result
            self.tally.add(result, truth, plain, names)
        if not self.n_records:
            self.first_result = result
        return result

    def _add_to_fingerprint(self, block: Sample, truth: Any) -> None:
        labels = None
        if isinstance(self.model, CertifiedClassifier):
            truth, labels = match_truth(truth, self.model.labels_.values)
        if Training.usable(truth).any():
            rows = Training(self.model.read_rows(block.X), truth, None, None, Threat())
            self._fingerprint += rows.fingerprint(labels)

    def _writer(self) -> AbstractContextManager[Callable[[Columns], None]]:
        columns: dict[str, Array] = self.first_result.columns()
        examples = {name: cells[:1].tolist() for name, cells in columns.items()}
        examples |= {"file": [""]} if self.queries.first.files else {}
        if isinstance(self.model, CertifiedClassifier):
            examples["prediction"] = labels = self.model.classes_.tolist()
            if self._usual_type:
                usual = [label for label in labels if storage_type(label) == self._usual_type[0]]
                examples["prediction"] = usual or [""]
                return mixed_writer(self.options.out, examples, "prediction")
        return table_writer(self.options.out, examples)


def gates_of(options: Namespace) -> Gates:
    return Gates(options.require, options.require_accuracy, options.require_class)


def tolerance_of(options: Namespace, classes: bool) -> Tolerance | None:
    gates_of(options).check_settings(classes, options.budget, options.tolerance is not None)
    return None if options.tolerance is None else Tolerance.parse(options.tolerance)


def run(options: Namespace) -> int:
    from unswayed.saving.models import load

    check_outputs(
        [options.model, options.query], (options.out, TABLE_FORMATS), (options.report, PAGE_FORMATS)
    )
    model = load(options.model)
    if not isinstance(model, Model):
        raise InputError(
            f"{options.model} holds a {type(model).__name__}; use it from Python, with load."
        )
    options.budget = model.budget if options.budget is None else options.budget
    if isinstance(model, CertifiedRegressor) and options.budget is None:
        raise InputError(f"{options.model} was fitted without a budget; give --budget.")
    if isinstance(model, CertifiedClassifier) and options.tolerance is not None:
        raise InputError(f"--tolerance is for numbers, and {options.model} predicts classes.")
    layout = replace(model.layout_, target=options.target or model.layout_.target)
    declared = dict(vars(model.cell_schema()))
    if not layout.decimal_given:
        del declared["decimal"]
    # Were a line of numbers taken for the header, the columns would be mixed up unnoticed.
    options.no_header |= layout.numbered
    options.quotes = layout.quotes if options.quotes is None else options.quotes
    queries = Queries(options, replace(source_of(options, declared), target=layout.target), layout)
    if options.target and queries.first.y is None:
        raise InputError(f"{options.query} has no column {options.target!r}.")
    answering = Answering(
        options, model, queries, tolerance_of(options, isinstance(model, CertifiedClassifier))
    )
    return answering.finish(answering.run())
