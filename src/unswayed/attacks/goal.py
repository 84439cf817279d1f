"""What an attack on one prediction is trying to do, and how its progress is measured."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from sklearn.base import clone

from unswayed.arrays import Array, Bools, Ints, Rows
from unswayed.attacks.moves import Dataset, Move
from unswayed.stable.switch import Switch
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

    def stage(self, place: int) -> tuple[Any, Rows]:
        """One of the model's partitions or neighbours, and the query as it sees it."""
        return self._stages(self.model)[place]

    def partitions_after(self, moves: list[Move], place: int) -> tuple[Any, Rows]:
        """The same after a refit. So many moves could throw a switch, which is left out."""
        model = clone(self.model)
        if isinstance(getattr(self.model, "model_", None), Switch):
            model.set_params(settings=replace(self.model.settings_, features="table"))
            place = 0
        return self._stages(model.fit(*self.data.after(moves)))[place]

    def _stages(self, model: Any) -> list[tuple[Any, Rows]]:
        return list(model.stages(model.read_rows(self.query)))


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
