"""Votes among the training rows nearest to a query."""

from collections.abc import Callable
from numbers import Real
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.utils import Tags

from unswayed.arrays import Array, Bools, Floats, Ints, Matrix, Rows
from unswayed.bounds.median import Ballots, TwoLabelBound, lower_median, radius_within, search_range
from unswayed.bounds.neighbours import Rule, ball_radii, line_radii
from unswayed.compute import kernel
from unswayed.errors import InputError, require_count
from unswayed.geometry.search import Lines, cached_blocks, queries_in_a_block, within
from unswayed.geometry.space import Estimate, Space
from unswayed.stable.base import StableEstimator
from unswayed.stable.classifier import StableClassifier
from unswayed.stable.lines import certify_lines
from unswayed.stable.regressor import StableRegressor
from unswayed.stable.training import Training
from unswayed.tables.hashing import salt_each
from unswayed.tables.rows import count_rows, number_matrix, query_matrix

_DEFAULT_NEIGHBOURS = 5

#: Answers for some of a block's queries: (the block, its estimate, which of them, where they are in X).
Ask = Callable[[Matrix, Estimate, slice, slice], tuple[Array, ...]]


class _Neighbours(StableEstimator):
    n_neighbors: int | None
    radius: float | None
    n_per_class: int | None = None
    metric: str

    def describe(self) -> str:
        if self.radius is not None:
            return f"the rows within {self.metric} distance {self.radius:g}"
        if not self.n_per_class and self._size() >= len(self.space_):
            return f"all {len(self.space_):,} rows, which are too few to pick the nearest from"
        which = "of each class" if self.n_per_class else "rows"
        return f"the {self._size():,} nearest {which} by {self.metric} distance"

    def nearest(self, query: Rows) -> tuple[Ints, Floats, Array]:
        """For one query, every row that can vote, nearest first: its place in X, distance and target."""
        X = self.space_.place(query_matrix(query, self.space_.rows.shape[1]))
        keys = self.space_.exact(
            X, np.zeros(len(self.space_), np.int64), np.arange(len(self.space_))
        )
        order = np.argsort(keys, kind="stable")
        return self.rows_[order], self.space_.distance_of(keys[order]), self.targets_[order]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    def _size(self) -> int:
        name = "n_neighbors" if self.n_per_class is None else "n_per_class"
        size = getattr(self, name)
        return require_count(name, _DEFAULT_NEIGHBOURS if size is None else size, 1, 2**31)

    def _fit(self, training: Training) -> None:
        self._check(training)
        X = number_matrix(training.X)
        # Under relabel a row without a target keeps its place, or filling one in would move others.
        usable = _finite_rows(X) & (training.has_target | training.threat.trusts_features)
        if not (usable & training.has_target).any():
            raise InputError(
                "no training row has a target and only finite numbers; X has NaN or inf."
            )
        rows, hashes, copies = training.arrange(np.flatnonzero(usable))
        self.rows_ = rows[np.argsort(salt_each(hashes, copies), kind="stable")]
        self.space_, self.targets_ = Space(X[self.rows_], self.metric), training.targets[self.rows_]

    def _check(self, training: Training) -> None:
        if sum(rule is not None for rule in (self.n_neighbors, self.radius, self.n_per_class)) > 1:
            raise InputError("set only one of n_neighbors, radius and n_per_class.")
        if self.radius is not None and not (isinstance(self.radius, Real) and self.radius >= 0):
            raise InputError(f"radius must be a distance, not {self.radius!r}.")
        self._size()
        if training.contributors is not None:
            raise InputError(
                "neighbours cannot certify contributors, who could be every neighbour."
            )
        if training.weights is not None:
            raise InputError("neighbours do not take sample_weight.")

    def _by_group(self, X: Rows, ask: Ask) -> list[Array]:
        def block(rows: Rows, span: slice) -> list[Array]:
            placed = self.space_.place(query_matrix(rows, self.space_.rows.shape[1]))
            estimate = self.space_.rough(placed)
            answers = [
                ask(
                    placed,
                    estimate,
                    group,
                    slice(span.start + group.start, span.start + group.stop),
                )
                for group in cached_blocks(count_rows(placed), self.space_)
            ]
            return [np.concatenate(parts) for parts in zip(*answers, strict=True)]

        return self._by_block(X, block, queries_in_a_block(self.space_))

    def _inside(self, X: Matrix, estimate: Estimate, group: slice) -> Bools:
        return within(self.space_, X, estimate, group, float(self.radius or 0))

    def _line(self, X: Matrix, estimate: Estimate, group: slice, length: int) -> Array:
        """The targets of the nearest rows, in exact order."""
        lines = Lines.of(self.space_, X, estimate, np.arange(group.start, group.stop), length)
        return np.asarray(self.targets_[lines.settle_all().rows])


class NeighborsClassifier(_Neighbours, StableClassifier):
    """The plurality of a query's neighbours, with the exact radius under each threat.

        >>> from sklearn.datasets import load_digits
        >>> X, y = load_digits(return_X_y=True)
        >>> result = NeighborsClassifier(n_neighbors=101).fit(X[1:], y[1:]).certify(X[:1])
        >>> int(result.prediction[0]), int(result.radius[0])
        (0, 50)

    X is numbers, dense or sparse, used as they are. Do not scale it by statistics of the whole
    table, unless the threat is "relabel". Rows that are not finite are left out, and ties in
    distance go by the row hash; among duplicates of one row or of the query, a radius may be
    lower than exact. Set one of the first three arguments; with none, 5 neighbours vote.

    Args:
        n_neighbors: So many nearest rows vote.
        radius: The rows within this distance vote. Where there is none, the model abstains.
        n_per_class: The class whose m-th nearest row is nearest wins. No scale needs choosing, but
            a class of fewer than m rows is never predicted.
        metric: "euclidean", "cosine" or "manhattan".

    The other arguments are those of `PartitionClassifier`.
    """

    radius_is_lipschitz = True

    def __init__(
        self,
        n_neighbors: int | None = None,
        *,
        radius: float | None = None,
        n_per_class: int | None = None,
        metric: str = "euclidean",
        threat: str = "add_remove",
        labels: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        self.n_neighbors = n_neighbors
        self.radius = radius
        self.n_per_class = n_per_class
        self.metric = metric
        self.threat = threat
        self.labels = labels
        self.n_jobs = n_jobs

    @property
    def rule(self) -> Rule:
        by_class, n_labels = self.n_per_class is not None, len(self.labels_.values)
        return Rule.under(self.threat_, self._size(), by_class, n_labels, self.open_labels_)

    def decide(self, X: Rows) -> tuple[Ints, Ints]:
        def ask(block: Matrix, estimate: Estimate, group: slice, _: slice) -> tuple[Ints, Ints]:
            if self.radius is not None:
                counts = self._counts(block, estimate, group)
                return ball_radii(counts, self.open_labels_, self.threat_.replaces)
            queries = np.arange(group.start, group.stop)
            return certify_lines(self.space_, self.targets_, self.rule, block, estimate, queries)

        winners, radii = self._by_group(X, ask)
        return winners, radii

    def tally(self, X: Rows) -> Array:
        return self._by_group(
            X, lambda block, rough, group, _: (self._counts(block, rough, group),)
        )[0]

    def _counts(self, X: Matrix, estimate: Estimate, group: slice) -> Ints:
        n_labels = len(self.labels_.values)
        if self.radius is not None:
            return _count_inside(self._inside(X, estimate, group), self.targets_, n_labels)
        rule = self.rule
        length = (rule.size - 1) * n_labels + 1 + self.n_skipped_ if rule.by_class else rule.size
        return _count_until(self._line(X, estimate, group, length), n_labels, rule.size)


class NeighborsRegressor(_Neighbours, StableRegressor):
    """The lower median of the neighbours' targets (kNN-CR and rNN-CR), with exact bounds.

        >>> model = NeighborsRegressor(n_neighbors=5).fit([[x] for x in range(9)], range(9))
        >>> result = model.interval([[4]], budget=1)
        >>> float(result.low[0]), float(result.prediction[0]), float(result.high[0])
        (4.0, 4.0, 5.0)

    The arguments are those of `NeighborsClassifier`, less `n_per_class` and `labels`.
    """

    def __init__(
        self,
        n_neighbors: int | None = None,
        *,
        radius: float | None = None,
        metric: str = "euclidean",
        threat: str = "add_remove",
        n_jobs: int | None = None,
    ) -> None:
        self.n_neighbors = n_neighbors
        self.radius = radius
        self.metric = metric
        self.threat = threat
        self.n_jobs = n_jobs

    @property
    def rule(self) -> Rule:
        return Rule.under(self.threat_, self._size(), False, 2, False)

    def bracket(self, X: Rows, budgets: Ints) -> tuple[Floats, Floats, Floats]:
        def ask(block: Matrix, estimate: Estimate, group: slice, _: slice) -> tuple[Floats, ...]:
            medians, ballots, bound = self._poll(block, estimate, group, int(budgets.max()))
            return medians, *search_range(ballots, medians, budgets, bound)

        medians, lows, highs = self._by_group(X, ask)
        return medians, lows, highs

    def withstand(self, X: Rows, low: Floats, high: Floats) -> tuple[Floats, Ints]:
        def ask(
            block: Matrix, estimate: Estimate, group: slice, span: slice
        ) -> tuple[Floats, Ints]:
            medians, ballots, bound = self._poll(block, estimate, group, len(self.space_))
            return medians, radius_within(ballots, low[span], high[span], bound)

        medians, radii = self._by_group(X, ask)
        return medians, radii

    def _poll(
        self, X: Matrix, estimate: Estimate, group: slice, most_changes: int
    ) -> tuple[Floats, Ballots, TwoLabelBound]:
        """The medians, the targets that so many changes could bring into play, and their bound."""
        if self.radius is not None:
            votes = _targets_inside(self._inside(X, estimate, group), self.targets_)

            def in_a_ball(sides: Ints, *_: object) -> tuple[Ints, Ints]:
                counts = np.stack([(sides == side).sum(axis=1) for side in (0, 1)], axis=1)
                return ball_radii(counts, False, self.threat_.replaces)

            return lower_median(votes), Ballots.of(votes), in_a_ball
        rule = self.rule
        length = min(
            rule.size + most_changes, rule.first_length() if rule.inserts else len(self.space_)
        )
        votes = self._line(X, estimate, group, length)
        whole = votes.shape[1] == len(self.space_)
        medians = lower_median(votes[:, : rule.size])
        return medians, Ballots.of(votes), lambda sides, *_: line_radii(sides, whole, rule)


def _finite_rows(X: Matrix) -> Bools:
    if not sparse.issparse(X):
        return np.asarray(np.isfinite(X).all(axis=1))
    owners = np.repeat(np.arange(X.shape[0]), np.diff(X.indptr))
    return np.asarray(np.bincount(owners[~np.isfinite(X.data)], minlength=X.shape[0]) == 0)


@kernel
def _count_inside(inside: Bools, labels: Ints, n_labels: int) -> Ints:
    # The last column takes the rows that have no label.
    counts = np.zeros((len(inside), n_labels + 1), np.int64)
    for query in range(len(inside)):
        for row in range(len(labels)):
            counts[query, labels[row]] += inside[query, row]
    return counts[:, :n_labels].copy()


@kernel
def _count_until(lines: Ints, n_labels: int, enough: int) -> Ints:
    counts = np.zeros((len(lines), n_labels), np.int64)
    for query in range(len(lines)):
        for label in lines[query]:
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
