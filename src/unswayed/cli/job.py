"""What the commands that read a training and a query file have in common."""

from argparse import Namespace
from dataclasses import dataclass

from unswayed.cli.source import source_of
from unswayed.files.inputs import read_queries, read_training
from unswayed.files.samples import Sample
from unswayed.report.terminal import show_notes
from unswayed.stable.settings import Settings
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
        source = source_of(options, settings.schema)
        training = read_training(options.train, source, threat)
        return cls(
            training, read_queries(options.query, source, training.layout), threat, settings, []
        )

    def show_notes(self) -> list[str]:
        return show_notes(self.training.notes + self.queries.notes + self.notes)
