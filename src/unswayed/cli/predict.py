"""`predict`."""

from dataclasses import replace

from unswayed.cli.answering import Answering, Queries, gates_of
from unswayed.cli.inputs import file_options
from unswayed.cli.options import Predict
from unswayed.errors import InputError
from unswayed.files.destinations import PAGE_FORMATS, TABLE_FORMATS, check_outputs
from unswayed.saving.files import read_model


def run(options: Predict) -> int:
    check_outputs(
        [options.model, options.query], (options.out, TABLE_FORMATS), (options.report, PAGE_FORMATS)
    )
    model = read_model(options.model)[0]
    if model.reader is None:
        raise InputError(
            f"{options.model} holds a model that reads no files; use it from Python, with load."
        )
    options.budget = model.budget if options.budget is None else options.budget
    if not model.labels and options.budget is None:
        raise InputError(f"{options.model} was fitted without a budget; give --budget.")
    if model.labels and options.tolerance is not None:
        raise InputError(f"--tolerance is for numbers, and {options.model} predicts classes.")
    layout = replace(model.reader.layout, target=options.target or model.reader.layout.target)
    declared = {
        key: value
        for key, value in vars(model.reader.schema).items()
        if key != "decimal" or layout.decimal_given
    }
    # Were a line of numbers taken for the header, the columns would be mixed up unnoticed.
    options.no_header |= layout.numbered
    options.quotes = layout.quotes if options.quotes is None else options.quotes
    reading = replace(file_options(options, declared), target=layout.target)
    queries = Queries(options.query, reading, layout, gates_of(options, bool(model.labels)))
    if options.target and queries.first.y is None:
        raise InputError(f"{options.query} has no column {options.target!r}.")
    answering = Answering(options, model, queries)
    return answering.finish(answering.run())
