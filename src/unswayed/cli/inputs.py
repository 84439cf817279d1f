"""From the options for reading to the contents of the files."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from unswayed.cli.options import Answers, Attack, Audit, Classify, Reading, Tune
from unswayed.files.inputs import read_queries, read_training
from unswayed.files.samples import FileOptions, Sample
from unswayed.files.sheet import Dialect
from unswayed.recipes.settings import Settings
from unswayed.tables.schema import Schema
from unswayed.threats import Threat


def file_options(options: Reading, declared: dict[str, Any] | None = None) -> FileOptions:
    """`declared` holds fields of the schema, which the options override."""
    given = {name: value for name in ("decimal", "date_order") if (value := getattr(options, name))}
    schema = (declared or {}) | given
    return FileOptions(
        options.target,
        getattr(options, "contributor", None),
        tuple(options.ignore or ()),
        Dialect(
            not options.no_header,
            options.separator,
            options.quotes,
            options.encoding,
            options.columns,
            options.query_encoding,
        ),
        Schema(**schema),
        "decimal" in schema,
        getattr(options, "budget", None) or 0,
        isinstance(options, Answers | Attack | Audit | Tune),
    )


def settings_of(options: Classify | Attack | Tune) -> Settings:
    """The settings file, with --labels in place of its own."""
    settings = Settings.of(options.settings)
    if options.labels is None:
        return settings
    given = settings.to_dict()
    return Settings.of(
        given | {"schema": given.get("schema", {}) | {"labels": list(options.labels)}}
    )


def threat_of(options: Reading) -> Threat:
    return Threat(
        getattr(options, "threat", "add_remove"), getattr(options, "contributor", None) is not None
    )


def read_both(
    options: Reading, train: Path, query: Path, declared: dict[str, Any] | None = None
) -> tuple[Sample, Sample]:
    """The training rows and the queries. The notes on both are the first's."""
    reading = file_options(options, declared)
    training = read_training(train, reading, threat_of(options))
    queries = read_queries(query, reading, training.layout)
    return replace(training, notes=training.notes + queries.notes), queries
