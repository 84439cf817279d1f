"""Votes among the training rows nearest to a query."""

from dataclasses import dataclass

import numpy as np

from unswayed.arrays import Array, Bools, Floats, Ints, Matrix, Rows
from unswayed.bounds.median import Ballots, TwoLabelBound, lower_median, radius_within, search_range
from unswayed.bounds.neighbours import Rule, ball_radii, line_radii
from unswayed.compute import kernel
from unswayed.geometry.search import Rankings, cached_blocks, queries_in_a_block, within
from unswayed.geometry.space import METRICS, Estimate, Space
from unswayed.models.base import Answer, Model, Question, in_blocks
from unswayed.models.ranked_radii import certify_rankings
from unswayed.tables.rows import count_rows, query_matrix
from unswayed.threats import Threat

#: Some of a block's queries: the block, its estimated distances, and which of them.
Group = tuple[Matrix, Estimate, slice]


@dataclass(frozen=True, eq=False)
class Neighbours(Model):
    """The `size` nearest rows vote, or those of each class, or all within `radius`.

    Attributes:
        space, targets: The rows, in the order that breaks ties in distance.
        n_labels: 0 for numbers.
        places: Each row's in the training table; known only after a fit in this process.
    """

    space: Space
    targets: Array
    size: int
    by_class: bool
    radius: float | None
    threat: Threat
    n_labels: int
    open_labels: bool
    places: Ints | None = None

    @property
    def rule(self) -> Rule:
        return Rule.under(
            self.threat, self.size, self.by_class, self.n_labels or 2, self.open_labels
        )

    def describe(self) -> str:
        metric = METRICS[self.space.metric]
        if self.radius is not None:
            return f"the rows within {metric} distance {self.radius:g}"
        if not self.by_class and self.size >= len(self.space):
            return f"all {len(self.space):,} rows, which are too few to pick the nearest from"
        which = "of each class" if self.by_class else "rows"
        return f"the {self.size:,} nearest {which} by {metric} distance"

    def holdings(self) -> list[str]:
        return ["every training row's features and target"]

    def answer(self, rows: Rows, question: Question) -> Answer:
        work = self._vote_on_labels if self.n_labels else self._vote_on_numbers

        def block(some: Rows, asked: Question) -> Answer:
            placed = self.space.place(query_matrix(some, self.space.rows.shape[1]))
            estimate, groups = (
                self.space.rough(placed),
                cached_blocks(count_rows(placed), self.space),
            )
            return Answer.joined(
                [work((placed, estimate, span), asked.about(span)) for span in groups]
            )

        return in_blocks(block, rows, question, queries_in_a_block(self.space), parallel=True)

    def nearest(self, query: Rows) -> tuple[Ints, Floats, Array]:
        """For one query, every row that can vote, nearest first: its place, distance and target."""
        X, count = self.space.place(query_matrix(query, self.space.rows.shape[1])), len(self.space)
        keys = self.space.exact(X, np.zeros(count, np.int64), np.arange(count))
        order = np.argsort(keys, kind="stable")
        return (
            np.asarray(self.places)[order],
            self.space.distance_of(keys[order]),
            self.targets[order],
        )

    def _ranked_targets(self, group: Group, length: int) -> Array:
        X, estimate, span = group
        rankings = Rankings.of(self.space, X, estimate, np.arange(span.start, span.stop), length)
        return np.asarray(self.targets[rankings.settle_all().rows])

    def _vote_on_labels(self, group: Group, question: Question) -> Answer:
        if self.radius is not None:
            counts = _count_inside(
                within(self.space, *group, self.radius), self.targets, self.n_labels
            )
            return (
                Answer(counts)
                if question.shares
                else Answer(*ball_radii(counts, self.open_labels, self.threat.replaces))
            )
        if question.shares:
            unlabelled = int(np.count_nonzero(self.targets < 0))
            length = (
                (self.size - 1) * self.n_labels + 1 + unlabelled if self.by_class else self.size
            )
            return Answer(
                _count_until(self._ranked_targets(group, length), self.n_labels, self.size)
            )
        X, estimate, span = group
        queries = np.arange(span.start, span.stop)
        return Answer(*certify_rankings(self.space, self.targets, self.rule, X, estimate, queries))

    def _vote_on_numbers(self, group: Group, question: Question) -> Answer:
        budgets = np.asarray(question.budgets)
        medians, votes, bound = self._poll(
            group, len(self.space) if question.limits else int(budgets.max())
        )
        if question.limits:
            return Answer(medians, radius_within(Ballots.of(votes), *question.limits, bound))
        return Answer(medians, None, *search_range(Ballots.of(votes), medians, budgets, bound))

    def _poll(self, group: Group, most_changes: int) -> tuple[Floats, Floats, TwoLabelBound]:
        """The medians, the targets that so many changes could bring into play, and their bound."""

        def in_a_ball(sides: Ints, *_: object) -> tuple[Ints, Ints]:
            counts = np.stack([(sides == side).sum(axis=1) for side in (0, 1)], axis=1)
            return ball_radii(counts, False, self.threat.replaces)

        if self.radius is not None:
            votes = _targets_inside(within(self.space, *group, self.radius), self.targets)
            return lower_median(votes), votes, in_a_ball
        rule, count = self.rule, len(self.space)
        votes = self._ranked_targets(
            group, min(self.size + most_changes, rule.first_length() if rule.inserts else count)
        )
        medians = lower_median(votes[:, : self.size])
        return medians, votes, lambda sides, *_: line_radii(sides, votes.shape[1] == count, rule)


@kernel
def _count_inside(inside: Bools, labels: Ints, n_labels: int) -> Ints:
    # The last column takes the rows that have no label.
    counts = np.zeros((len(inside), n_labels + 1), np.int64)
    for query in range(len(inside)):
        for row in range(len(labels)):
            counts[query, labels[row]] += inside[query, row]
    return counts[:, :n_labels].copy()


@kernel
def _count_until(rankings: Ints, n_labels: int, enough: int) -> Ints:
    counts = np.zeros((len(rankings), n_labels), np.int64)
    for query in range(len(rankings)):
        for label in rankings[query]:
            if label >= 0:
                counts[query, label] += 1
                if counts[query, label] == enough:
                    break
    return counts


def _targets_inside(inside: Bools, targets: Floats) -> Floats:
    """Each query's targets, padded with NaN."""
    sizes = inside.sum(axis=1)
    votes = np.full((len(inside), max(sizes.max(), 1)), np.nan)
    votes[np.arange(votes.shape[1]) < sizes[:, None]] = targets[
        np.flatnonzero(inside) % len(targets)
    ]
    return votes
