"""What the commands that read a training and a query file have in common."""

from argparse import Namespace
from dataclasses import dataclass

from unswayed.files.samples import Sample, Source, read_queries, read_training
from unswayed.files.sheet import Dialect
from unswayed.report.terminal import say
from unswayed.stable.settings import Settings
from unswayed.tables.schema import Schema
from unswayed.threats import Threat


@dataclass
class Job:
    training: Sample
    queries: Sample
    threat: Threat
    settings: Settings
    notes: list[str]

    @classmethod
    def read(cls, options: Namespace) -> "Job":
        threat = Threat(options.threat, by_contributor=options.contributor is not None)
        settings = Settings.of(options.settings)
        source = source_of(options, settings)
        training = read_training(options.train, source, threat)
        return cls(training, read_queries(options.query, source, training), threat, settings, [])

    def show_notes(self) -> list[str]:
        notes = list(dict.fromkeys(self.training.notes + self.queries.notes + self.notes))
        for note in notes:
            say(f"note: {note}", stderr=True)
        return notes


def source_of(options: Namespace, settings: Settings) -> Source:
    dialect = Dialect(
        not options.no_header,
        options.separator,
        options.quotes,
        options.encoding,
        options.columns,
    )
    given = {name: value for name in ("decimal", "date_order") if (value := getattr(options, name))}
    declared = settings.schema | given
    schema = Schema(**declared)
    return Source(
        options.target,
        options.contributor,
        tuple(options.ignore or ()),
        dialect,
        schema,
        "decimal" in declared,
    )
