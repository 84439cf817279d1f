"""What an attack on one prediction is trying to do, and how its progress is measured."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from sklearn.base import clone

from unswayed.arrays import Array, Bools, Ints, Rows
from unswayed.attacks.moves import Dataset, Move
from unswayed.tables.targets import match_labels, read_values, tidy_key


@dataclass
class Victim:
    """A model fitted on `data`, and one query: as the user has it, and as a row like `data`'s."""

    model: Any
    data: Dataset
    query: Rows
    row: Rows

    def refit(self, moves: list[Move]) -> Any:
        return clone(self.model).fit(*self.data.after(moves))

    def stage(self, model: Any, place: int, X: Rows) -> tuple[Any, Rows]:
        """One of a model's partitions or neighbours, and X as it sees it."""
        stage, seen = model.stages(model.read_rows(X))[place]
        return stage, seen


@dataclass
class Goal:
    """Hand the prediction from `defended` to `target`. For numbers, `defended` is the limit."""

    victim: Victim
    defended: Any
    target: Any
    target_wins_ties: bool

    @property
    def is_classes(self) -> bool:
        return hasattr(self.victim.model, "classes_")

    def sides(self, stage: Any, votes: Array) -> Ints:
        """For each vote or target: 1 if it backs the prediction, -1 if the attacker, else 0."""
        if self.is_classes:
            known = [*stage.labels_.values.tolist(), None]
            return np.array([(label == self.defended) - (label == self.target) for label in known])[
                votes
            ]
        inside = votes <= self.defended if self.target > self.defended else votes >= self.defended
        return np.where(np.isnan(votes), 0, np.where(inside, 1, -1))

    @cached_property
    def backers(self) -> Bools:
        """The training rows whose targets back the prediction."""
        model, y = self.victim.model, self.victim.data.y
        if self.is_classes:
            return np.equal(match_labels(y.tolist(), [self.defended], tidy_key), 0)
        return self.sides(model, read_values(y, model.cell_schema())) > 0
