"""What an attack on one prediction is trying to do, and how its progress is measured."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from msgspec import structs

from unswayed.arrays import Array, Bools, Ints, Rows
from unswayed.attacks.moves import Dataset, Move
from unswayed.models.predictor import Predictor
from unswayed.models.wrappers import Switch
from unswayed.recipes.job import Job
from unswayed.tables.targets import match_labels, read_values, tidy_key


@dataclass
class Victim:
    """A job's model on `data`, and one query: as the user has it, and as a row like `data`'s."""

    job: Job
    model: Predictor
    data: Dataset
    query: Rows
    row: Rows

    def refit(self, moves: list[Move]) -> Predictor:
        return self.job.fit(*self.data.after(moves))

    def stages(self, model: Predictor | None = None) -> list[tuple[Any, Rows]]:
        """The model's partitions and neighbours, each with the query as it sees it."""
        model = model or self.model
        return model.leaves(model.read(self.query))

    def partitions_after(self, moves: list[Move], place: int) -> tuple[Any, Rows]:
        """One of those after a refit. So many moves could throw a switch, which is left out."""
        job = self.job
        if isinstance(self.model.model, Switch):
            job, place = replace(job, method=structs.replace(job.settings, features="table")), 0
        return self.stages(job.fit(*self.data.after(moves)))[place]


@dataclass
class Goal:
    """Hand the prediction from `defended` to `target`. For numbers, `defended` is the limit."""

    victim: Victim
    defended: Any
    target: Any
    target_wins_ties: bool

    def sides(self, votes: Array) -> Ints:
        """For each vote or target: 1 if it backs the prediction, -1 if the attacker, else 0."""
        if self.victim.job.classes:
            known = [*self.victim.model.label_values.tolist(), None]
            return np.array([(label == self.defended) - (label == self.target) for label in known])[
                votes
            ]
        inside = votes <= self.defended if self.target > self.defended else votes >= self.defended
        return np.where(np.isnan(votes), 0, np.where(inside, 1, -1))

    @cached_property
    def backers(self) -> Bools:
        """The training rows whose targets back the prediction."""
        y = self.victim.data.y
        if self.victim.job.classes:
            return np.equal(match_labels(y.tolist(), [self.defended], tidy_key), 0)
        return self.sides(read_values(y, self.victim.job.cell_schema)) > 0
