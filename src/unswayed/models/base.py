"""What every model is asked, and what it answers."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from unswayed.arrays import Array, Floats, Ints, Rows
from unswayed.compute import even_blocks, in_threads, thread_count
from unswayed.tables.rows import count_rows, take_rows


@dataclass(frozen=True)
class Question:
    """With nothing set, it asks a classifier for each query's label and radius.

    Attributes:
        shares: Ask a classifier for its votes for each label instead.
        budgets: Ask a regressor for its range at each of these.
        limits: Ask a regressor for its radius within each query's low and high.
    """

    shares: bool = False
    budgets: Ints | None = None
    limits: tuple[Floats, Floats] | None = None
    n_jobs: int | None = None

    def about(self, span: slice) -> "Question":
        """The same, for some of the queries."""
        return replace(self, limits=self.limits and (self.limits[0][span], self.limits[1][span]))


class Answer(NamedTuple):
    """What was not asked for is None.

    Attributes:
        value: Label numbers or medians, -1 or NaN where nothing votes; or queries by labels.
        lows, highs: Queries by budgets.
    """

    value: Array
    radius: Any = None
    lows: Any = None
    highs: Any = None

    def capped(self, limit: int | Ints, question: Question) -> "Answer":
        """The same, promising nothing beyond `limit` changes."""
        if question.budgets is None:
            return self._replace(radius=np.minimum(self.radius, limit))
        kept = question.budgets <= limit
        return self._replace(
            lows=np.where(kept, self.lows, -np.inf), highs=np.where(kept, self.highs, np.inf)
        )

    @classmethod
    def joined(cls, answers: list["Answer"]) -> "Answer":
        fields = zip(*answers, strict=True)
        return cls._make(None if parts[0] is None else np.concatenate(parts) for parts in fields)


class Model(ABC):
    """Its radii and ranges hold as they stand, under the threat that it was fitted for."""

    @abstractmethod
    def answer(self, rows: Rows, question: Question) -> Answer: ...

    @property
    def parts(self) -> tuple["Model", ...]:
        """The models that this one wraps."""
        return ()

    def describe(self) -> str:
        """The method in a few words."""
        return self.parts[0].describe()

    def walk(self) -> Iterator["Model"]:
        yield self
        for part in self.parts:
            yield from part.walk()

    def leaves(self, rows: Rows) -> list[tuple[Any, Rows]]:
        """The models within that wrap no other, each with these rows as it sees them."""
        return [leaf for part in self.parts for leaf in part.leaves(rows)] or [(self, rows)]

    def reusable(self) -> dict[bytes, Any]:
        """Every submodel within, by key."""
        return {key: fit for part in self.parts for key, fit in part.reusable().items()}

    def holdings(self) -> list[str]:
        """What it keeps of the training rows, in words."""
        return list(dict.fromkeys(held for part in self.parts for held in part.holdings()))


def in_blocks(
    answer: Callable[[Rows, Question], Answer],
    rows: Rows,
    question: Question,
    size: int,
    parallel: bool,
) -> Answer:
    """Ask about at most `size` queries at a time, so that memory does not grow with them."""
    threads = thread_count(question.n_jobs) if parallel else 1
    spans = even_blocks(count_rows(rows), size, threads)

    def work(span: slice) -> Answer:
        return answer(rows if len(spans) == 1 else take_rows(rows, span), question.about(span))

    return Answer.joined(list(in_threads(work, spans, "Certifying", threads)))
