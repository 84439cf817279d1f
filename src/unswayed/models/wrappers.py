"""Models that wrap others."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from unswayed.arrays import Rows
from unswayed.bounds.cascade import cascade
from unswayed.bounds.switch import switched_radii
from unswayed.models.base import Answer, Model, Question


@dataclass(frozen=True, eq=False)
class Featured(Model):
    """A model that sees each row through `features`, a function of that row alone."""

    features: Any
    model: Model

    @property
    def parts(self) -> tuple[Model, ...]:
        return (self.model,)

    def answer(self, rows: Rows, question: Question) -> Answer:
        return self.model.answer(self.features(rows), question)

    def leaves(self, rows: Rows) -> list[tuple[Any, Rows]]:
        return self.model.leaves(self.features(rows))

    def holdings(self) -> list[str]:
        return [*getattr(self.features, "holdings", ()), *self.model.holdings()]


@dataclass(frozen=True, eq=False)
class Cascade(Model):
    """The first stage whose own radius reaches its threshold answers, or else the last."""

    stages: tuple[Model, ...]
    thresholds: tuple[int, ...]

    @property
    def parts(self) -> tuple[Model, ...]:
        return self.stages

    def describe(self) -> str:
        return "; then ".join(stage.describe() for stage in self.stages)

    def answer(self, rows: Rows, question: Question) -> Answer:
        each = np.array([s.answer(rows, replace(question, shares=False))[:2] for s in self.stages])
        winners, radii, answering = cascade(
            each[:, 0], each[:, 1], np.array(self.thresholds, np.int64)
        )
        if not question.shares:
            return Answer(winners, radii)
        votes = np.array([stage.answer(rows, question).value for stage in self.stages])
        return Answer(votes[answering, np.arange(len(answering))])


@dataclass(frozen=True, eq=False)
class Switch(Model):
    """`model` is in use, and stays so for `safe` changes. Past those, `other` may take its place.

    Without `other`, nothing is promised there.
    """

    model: Model
    other: Model | None
    safe: int

    @property
    def parts(self) -> tuple[Model, ...]:
        return (self.model,) if self.other is None else (self.model, self.other)

    def answer(self, rows: Rows, question: Question) -> Answer:
        own = self.model.answer(rows, question)
        if question.shares or self.other is None:
            return own if question.shares else own.capped(self.safe, question)
        other = self.other.answer(rows, question)
        if question.budgets is not None:
            kept = question.budgets <= self.safe
            lows = np.where(kept, own.lows, np.minimum(own.lows, other.lows))
            return Answer(
                own.value, None, lows, np.where(kept, own.highs, np.maximum(own.highs, other.highs))
            )
        agreed = (
            other.radius if question.limits else np.where(other.value == own.value, other.radius, 0)
        )
        return Answer(own.value, switched_radii(own.radius, agreed, self.safe))
