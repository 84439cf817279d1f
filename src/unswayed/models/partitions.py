"""The vote of submodels that each saw their own share of the rows."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from unswayed.arrays import Array, Floats, Ints, Matrix, Rows
from unswayed.bounds.ensemble import Ensemble
from unswayed.bounds.median import Ballots, lower_median
from unswayed.bounds.plurality import ABSTAIN, count_each
from unswayed.errors import InputError
from unswayed.learners.affine import Affine
from unswayed.learners.shards import Voters
from unswayed.models.base import Answer, Model, Question, in_blocks
from unswayed.models.costs import LeftOut, SelfCertified
from unswayed.tables.rows import count_rows, number_matrix
from unswayed.threats import Trigger

_CELLS_IN_A_BLOCK = 2**23


@dataclass(frozen=True, eq=False)
class Partitions(Model):
    """The plurality or run-off of labels, or the lower median of numbers.

    Attributes:
        n_labels: 0 for numbers.
        open_labels: Whether the attacker can bring in a new label.
        polled: Which of the ensemble's submodels `voters` are, if the spare empty ones are left out.
        costs: What it takes to move each vote, if that is proven to be more than one change.
        buckets: Each training row's, or -1; known only after a fit in this process.
    """

    ensemble: Ensemble
    seed: int
    voters: Voters
    n_labels: int
    open_labels: bool
    runoff: bool = False
    trigger: Trigger | None = None
    polled: Ints | None = None
    costs: SelfCertified | LeftOut | None = None
    buckets: Ints | None = None

    def __post_init__(self) -> None:
        if self.trigger is not None and (self.runoff or self.costs):
            raise InputError("a trigger cannot be certified with a run-off, or a max_cost above 1.")

    @property
    def n_abstaining(self) -> int:
        return self.ensemble.n_models - int(self.voters.fitted.sum())

    def describe(self) -> str:
        count, spread = self.ensemble.n_partitions, self.ensemble.spread
        words = f"{count:,} partition{'s' * (count > 1)}"
        words += f" spread over {count * spread:,} models" * (spread > 1)
        return words + f", {self.n_abstaining:,} abstaining" * bool(self.n_abstaining)

    def reusable(self) -> dict[bytes, Any]:
        refits = self.costs.refits.reusable() if isinstance(self.costs, LeftOut) else {}
        return self.voters.reusable() | refits

    def holdings(self) -> list[str]:
        return [self.voters.holdings]

    def answer(self, rows: Rows, question: Question) -> Answer:
        work = self._vote_on_labels if self.n_labels else self._vote_on_numbers
        each = (
            self.costs.steps
            if self.costs
            else len(self._known) * (self.runoff or bool(self.trigger))
        )
        size = min(
            self.voters.block_size, _CELLS_IN_A_BLOCK // max(each * len(self.voters.fitted), 1) + 1
        )
        return in_blocks(
            work, self.voters.prepare(rows), question, size, self.voters.parallel_blocks
        )

    def votes(self, rows: Rows) -> Array:
        """Queries by all submodels: a label's number or -1; for numbers, a float or NaN."""
        voters = self.voters
        cast = in_blocks(
            lambda block, _: Answer(voters.votes(block)),
            voters.prepare(rows),
            Question(),
            voters.block_size,
            voters.parallel_blocks,
        ).value
        if self.polled is None:
            return cast
        votes = np.full(
            (len(cast), self.ensemble.n_models), ABSTAIN if self.n_labels else np.nan, cast.dtype
        )
        votes[:, self.polled] = cast
        return votes

    @cached_property
    def _known(self) -> Ints:
        """The labels to score. One that no submodel has is no stronger than an unseen one."""
        own = self.voters.labels
        return (
            np.unique(own)
            if self.open_labels and own is not None and len(own)
            else np.arange(self.n_labels)
        )

    def _vote_on_labels(self, rows: Rows, question: Question) -> Answer:
        if question.shares:
            return Answer(count_each(self.voters.votes(rows), self.n_labels))
        if self.runoff:
            places, radii = self.ensemble.runoff(
                self.voters.scores(rows, self._known), self.open_labels
            )
            return Answer(np.append(self._known, ABSTAIN)[places], radii)
        winners, radii = self.ensemble.plurality(
            self.voters.votes(rows), self.n_labels, self.open_labels
        )
        if self.trigger is None:
            return Answer(winners, radii)
        reachable = np.zeros(
            (count_rows(rows), len(self.voters.fitted), max(len(self._known), 2)), bool
        )
        for model, affine, matrix in self._affines(rows):
            labels = np.searchsorted(self._known, np.asarray(self.voters.labels_of(model)))
            if len(labels) > 1:
                reachable[:, model, labels] = affine.reachable(matrix, self.trigger)
            else:  # With one label and any weight, some learners fail on half of all queries.
                reachable[:, model, slice(None) if affine.weights.any() else labels] = True
        places = np.where(winners == ABSTAIN, ABSTAIN, np.searchsorted(self._known, winners))
        return Answer(
            winners, self.ensemble.plurality_in_a_ball(places, reachable, self.open_labels)
        )

    def _vote_on_numbers(self, rows: Rows, question: Question) -> Answer:
        votes, ensemble, budgets = (
            self.voters.votes(rows),
            self.ensemble,
            np.asarray(question.budgets),
        )
        if question.limits:
            ballots = self._ballots(rows, votes, question)
            return Answer(lower_median(votes), ensemble.radius_within(ballots, *question.limits))
        if self.trigger is None and (
            (ensemble.spread == 1 and not self.costs) or not budgets.any()
        ):
            medians, lows, highs = ensemble.independent_ranges(votes, budgets)
            return Answer(medians, None, lows, highs)
        medians = lower_median(votes)
        return Answer(
            medians, None, *ensemble.ranges(self._ballots(rows, votes, question), medians, budgets)
        )

    def _ballots(self, rows: Rows, votes: Floats, question: Question) -> Ballots:
        """How far each vote can move. They are good only for the question's limits, if it has any."""
        if self.trigger is None:
            return (
                self.costs.ballots(self.voters, rows, votes, question)
                if self.costs
                else Ballots.of(votes)
            )
        lows, highs = np.full((2, *votes.shape, 1), np.nan)
        for model, affine, matrix in self._affines(rows):
            lows[:, model, 0], highs[:, model, 0] = affine.range(matrix, self.trigger)
        return Ballots(lows, highs)

    def _affines(self, rows: Rows) -> Iterator[tuple[int, Affine, Matrix]]:
        """Each fitted submodel as a linear map, with the queries as numbers."""
        matrix = None
        for model in np.flatnonzero(self.voters.fitted).tolist():
            affine = self.voters.affine(
                model
            )  # This refuses first, if the rows are not even numbers.
            matrix = number_matrix(rows) if matrix is None else matrix
            yield model, affine, matrix
