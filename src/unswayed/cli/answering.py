"""Answer a file of queries with a fitted model, a block at a time."""

import warnings
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from unswayed.cli.options import Answers, Classify, Predict
from unswayed.compute import QUERIES_IN_A_BLOCK
from unswayed.errors import InputError, Note
from unswayed.files.access import format_of
from unswayed.files.destinations import Failures
from unswayed.files.inputs import stream_queries
from unswayed.files.samples import FileOptions, Sample
from unswayed.files.writing import Columns, mixed_writer, table_writer, to_json
from unswayed.models.predictor import Predictor
from unswayed.recipes.training import Source, is_usable
from unswayed.report.gates import Gates
from unswayed.report.run import show_run
from unswayed.report.summary import Summary, budgets_to_show, summarise_classes, summarise_numbers
from unswayed.report.tally import ClassTally, NumberTally
from unswayed.report.terminal import say, say_where, show_notes
from unswayed.results import Certificate, Interval
from unswayed.scores import Tolerance
from unswayed.tables.schema import Layout
from unswayed.tables.targets import match_truth, storage_type

SEEN_IN_TRAINING = (
    "The queries are training rows, so these figures may be higher than on new ones. "
    "To score the model, hold some rows out."
)


def gates_of(options: Answers, classes: bool) -> Gates:
    text = getattr(options, "tolerance", None)
    shares = options.require, options.require_accuracy, options.require_class
    return Gates(*shares, classes, options.budget, None if text is None else Tolerance.parse(text))


class Queries:
    """The first block is read at once, so that a wrong file is refused before any fitting."""

    def __init__(self, path: Path, reading: FileOptions, layout: Layout, gates: Gates) -> None:
        self.notes: list[str] = []
        self._rest = stream_queries(path, reading, layout, QUERIES_IN_A_BLOCK, self.notes)
        self.first, self.gates = next(self._rest), gates
        gates.check_scored(self.first.y is not None)

    def __iter__(self) -> Iterator[Sample]:
        return chain([self.first], self._rest)


@dataclass
class Answering:
    """`baseline` fits the unprotected model, if the training rows are at hand."""

    options: Classify | Predict
    model: Predictor
    queries: Queries
    baseline: Callable[[], Predictor] | None = None
    notes: list[str] = field(default_factory=list)
    failures: Failures = field(default_factory=Failures)

    def __post_init__(self) -> None:
        budget, model = self.options.budget or 0, self.model
        self.tally: ClassTally | NumberTally
        if model.label_counts is not None:
            self.tally = ClassTally(model.label_values, model.label_counts)
        else:
            budgets = sorted({budget, *budgets_to_show(budget)})
            self.tally = NumberTally(budgets, budget, self.queries.gates.tolerance, model.guess)
        self.n_records = self._fingerprint = 0
        is_typed = format_of(self.options.out or Path()) == ".parquet"
        self._usual_type = model.labels.usual_type if model.labels and is_typed else None
        if self._usual_type:
            self.model = replace(model, caps=(*model.caps, self._usual_type[1]))

    def run(self) -> Summary:
        """Write the predictions, and return their summary."""
        with ExitStack() as stack:
            write, columns = None, dict[str, Any]()
            for block in self.queries:
                with warnings.catch_warnings(record=True, action="always", category=Note) as said:
                    columns = self._answer(block).columns() if len(block.X) else columns
                block.notes += dict.fromkeys(
                    str(one.message) for one in said if one.category is Note
                )
                if self.options.out:
                    write = write or stack.enter_context(self._writer(self.options.out))
                    write(
                        block.in_place(
                            {name: cells[: len(block.X)] for name, cells in columns.items()}
                        )
                    )
                self.n_records += len(block.X) + len(block.skipped)
                self.notes += [note for note in block.notes if note not in self.notes][:10]
        self.notes += self.queries.notes
        if isinstance(self.tally, NumberTally):
            # With a larger share of the rows, a cap is not what leaves the ranges open.
            reach = min(self.tally.budget - 1, self.model.n_units // 3)
            summary = summarise_numbers(self.tally)
        else:
            summary, reach = (
                summarise_classes(self.tally, self.options.budget),
                self.tally.cells.radius.max(),
            )
            absent = [row["label"] for row in summary["classes"] if row.get("queries") == 0]
            if absent:
                self.notes.append(
                    f"No query has the label {str(absent[0])[:40]!r}, so no figure covers it."
                )
            if unseen := self.tally.labels[len(self.tally.training_counts) :].tolist():
                self.notes.append(f"No training row has the queries' label {unseen[0]!r}.")
        model = self.model
        self.notes += [cap.explain() for cap in model.caps if cap.radius <= reach]
        self.notes += [SEEN_IN_TRAINING] * (
            f"{self._fingerprint % 2**64:016x}" == model.fingerprint
        )
        facts = {
            "method": model.describe(),
            "training_rows": model.n_rows,
            "fingerprint": model.fingerprint,
        }
        return {"shortfall": None} | summary | facts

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
            for what, path in ("report", options.report), ("model", getattr(options, "save", None)):
                if path and not self.failures:
                    say(f"The {what} is in {path}.")
        self.failures.raise_any()
        if unmet := self.queries.gates.unmet(summary, summary["queries"] / self.n_records):
            say(f"unswayed: {unmet[0]}.", stderr=True)
        return int(bool(unmet))

    @cached_property
    def _unprotected(self) -> Predictor | None:
        with suppress(InputError):  # One contributor can spoil it, which must not stop the job.
            return self.baseline() if self.baseline else None
        return None

    def _answer(self, block: Sample) -> Certificate | Interval:
        numbers, model = block.record_numbers(), self.model
        names = numbers + self.n_records if block.files is None else np.array(block.files)[numbers]
        truth, plain = block.y, None
        if truth is not None:
            targets, labels = (
                match_truth(truth, model.label_values)
                if model.labels
                else (truth := block.target_values(), None)
            )
            if is_usable(targets).any():
                plain = self._unprotected.predict(block.X) if self._unprotected else None
                self._fingerprint += Source(model.read(block.X)).fingerprint(targets, None, labels)
        result: Certificate | Interval
        if isinstance(self.tally, NumberTally):
            results = model.intervals(block.X, self.tally.budgets)
            self.tally.add(results, truth, plain, names)
            result = results[self.tally.budgets.index(self.tally.budget)]
        else:
            self.tally.add(result := model.certify(block.X), truth, plain, names)
        if not self.n_records:
            self.first_result = result
        return result

    def _writer(self, path: Path) -> AbstractContextManager[Callable[[Columns], None]]:
        examples: dict[str, Any] = {
            name: cells[:1].tolist() for name, cells in self.first_result.columns().items()
        }
        examples |= {"file": [""]} if self.queries.first.files else {}
        examples["prediction"] = labels = self.model.label_values.tolist() or examples["prediction"]
        if self._usual_type is None:
            return table_writer(path, examples)
        usual = [label for label in labels if storage_type(label) == self._usual_type[0]]
        return mixed_writer(path, examples | {"prediction": usual or [""]}, "prediction")
