"""How far each submodel's vote can move after a few changes to its own rows (W-PCR, W-OCR)."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from unswayed.arrays import Array, Floats, Ints, Rows
from unswayed.bounds.median import Ballots
from unswayed.learners.general import Submodel
from unswayed.learners.shards import Voters
from unswayed.models.base import Question
from unswayed.models.predictor import Predictor

MAX_COST = 64


@dataclass(frozen=True, eq=False)
class Nested(Submodel):
    """A certified model as one partition's submodel."""

    predictor: Predictor

    def predict(self, X: Rows) -> Array:
        return self.predictor.predict(X, n_jobs=1)

    def scores(self, X: Rows) -> Floats:
        return self.predictor.shares(X, n_jobs=1)


@dataclass(frozen=True)
class SelfCertified:
    """The submodels are `Nested`, and give their own ranges for 0 to `steps - 1` changes."""

    steps: int

    def ballots(self, voters: Any, X: Rows, votes: Floats, question: Question) -> Ballots:
        """With limits, only whether a vote stays within them matters, which is far quicker."""

        def ask(model: int, rows: Rows, span: slice) -> Floats:
            own, limits = voters.models[model].predictor, question.about(span).limits
            if limits is None:
                ranges = own.intervals(rows, range(self.steps), n_jobs=1)
                return np.array([[one.low, one.high] for one in ranges]).T
            sides = []
            for name, limit, beyond in zip(("low", "high"), limits, (-np.inf, np.inf), strict=True):
                radii = own.certify(rows, **{name: limit}, n_jobs=1).radius
                sides.append(
                    np.where(np.arange(self.steps) <= radii[:, None], limit[:, None], beyond)
                )
            return np.stack(sides, axis=1)

        ends = voters.poll(X, ask, np.full((2, self.steps), np.nan))
        ends = np.where(np.isnan(ends), [[-np.inf], [np.inf]], ends)
        ends[..., 0] = votes[:, :, None]
        return Ballots(ends[:, :, 0], ends[:, :, 1])


@dataclass(frozen=True, eq=False)
class LeftOut:
    """Each submodel refitted without each of its rows, which covers one removal and nothing else.

    `starts` says where each submodel's refits begin.
    """

    refits: Voters
    starts: Ints

    @property
    def steps(self) -> int:
        """The refits of an average submodel."""
        return int(self.starts[-1]) // len(self.starts) + 1

    def ballots(self, voters: Any, X: Rows, votes: Floats, question: Question) -> Ballots:
        # The spare column keeps the start of a last, empty submodel in range.
        others = np.column_stack([self.refits.votes(self.refits.prepare(X)), votes[:, -1]])
        ends = []
        for extreme, unbounded in (np.minimum, -np.inf), (np.maximum, np.inf):
            after = extreme(extreme.reduceat(others, self.starts[:-1], axis=1), votes)
            ends.append(np.dstack([votes, np.where(np.isnan(after), unbounded, after)]))
        return Ballots(*ends)
