"""Votes from blocked matrix products, made independent of how the product happened to round.

A product's rounding depends on its shape, and so on the other partitions and the other queries.
Each vote is therefore *defined* by a plain sum in a fixed order. The product stands in for that
sum only where a bound on its error proves that both give the same vote.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol, runtime_checkable

import numpy as np

from unswayed.arrays import Array, Bools, Floats, Ints, Matrix, Native, starts_of
from unswayed.bounds.plurality import ABSTAIN
from unswayed.compute import kernel
from unswayed.errors import InputError
from unswayed.learners.affine import NOT_LINEAR, Affine
from unswayed.learners.reuse import by_key
from unswayed.learners.shards import Shards, Voters

_DOUBT = -2
_SCORES_IN_A_BLOCK = 2**23
#: Numeric votes keep this many bits, about ten digits, so that few sit on a rounding boundary.
_VOTE_BITS = 34


class Rough(NamedTuple):
    """Queries by slots, each within `by_query * by_model + fixed` of the exact score."""

    scores: Floats
    by_query: Floats
    by_model: Floats
    fixed: Floats

    @classmethod
    def exactly(cls, scores: Floats, n_models: int) -> "Rough":
        return cls(scores, np.zeros(len(scores)), np.zeros(n_models), np.zeros(n_models))


class Scorer(Protocol):
    """The scores of all submodels, side by side in slots.

    A regressor has one slot. A classifier has one for each label but its first, whose score is 0.
    """

    #: The length of the longest vector that scoring one query needs.
    width: int
    #: Where each submodel's slots begin.
    slot_starts: Ints

    def prepare(self, X: Native) -> Native: ...

    def rough(self, X: Native) -> Rough: ...

    def refine(self, X: Native, scores: Floats, queries: Ints, models: Ints) -> Floats:
        """The exact scores of these pairs, one pair a row, padded on the right."""


@runtime_checkable
class LinearScorer(Protocol):
    """A scorer whose slots are `X @ weights.T + intercepts`."""

    weights: Matrix
    intercepts: Floats
    is_linear: bool


def slot_starts_of(shards: Shards) -> Ints:
    """Where each submodel's slots begin."""
    if shards.label_starts is None:
        return np.arange(len(shards) + 1)
    return starts_of(np.maximum(np.diff(shards.label_starts) - 1, 0))


@dataclass(frozen=True, eq=False)
class ScoredVoters(Voters):
    """Submodels that are all asked at once."""

    scorer: Scorer
    fitted: Bools
    labels: Ints | None
    label_starts: Ints | None
    #: Only for submodels that take longer to fit than to compare.
    keys: Array | None = None

    @property
    def block_size(self) -> int:
        fitting = _SCORES_IN_A_BLOCK // max(self.scorer.width, 1)
        return min(fitting, 1024) // 32 * 32 if fitting >= 64 else min(4 * fitting + 1, 64)

    @property
    def holdings(self) -> str:
        return getattr(self.scorer, "holdings", super().holdings)

    def reusable(self) -> dict[bytes, Any]:
        unpack = getattr(self.scorer, "unpack", None)
        return {} if self.keys is None or unpack is None else by_key(self.keys, unpack())

    def prepare(self, X: Native) -> Native:
        return self.scorer.prepare(X)

    def votes(self, X: Native) -> Array:
        rough = self.scorer.rough(X)
        if self.labels is None or self.label_starts is None:
            votes = _settled_numbers(*rough, self.fitted)
            doubts = np.divmod(np.flatnonzero(np.isinf(votes)), len(self.fitted))
            if len(doubts[0]):
                votes[doubts] = _round_each(self.scorer.refine(X, rough.scores, *doubts)[:, 0])
            return votes
        layout = (self.scorer.slot_starts, self.labels, self.label_starts)
        choices = _settled_choices(*rough, self.fitted, *layout)
        doubts = np.divmod(np.flatnonzero(choices == _DOUBT), len(self.fitted))
        if len(doubts[0]):
            exact = self.scorer.refine(X, rough.scores, *doubts)
            choices[doubts] = _exact_choices(exact, doubts[1], *layout)
        return choices

    def scores(self, X: Native, known: Ints) -> Floats:
        """Scores in the order of the exact ones."""
        rough, n_models = self.scorer.rough(X), len(self.fitted)
        layout = (
            self.scorer.slot_starts,
            np.searchsorted(known, np.asarray(self.labels)),
            np.asarray(self.label_starts),
        )
        scores = np.full((len(rough.scores), n_models, len(known)), -np.inf)
        doubtful = _lay_out(scores, *rough, self.fitted, *layout)
        doubts = np.divmod(np.flatnonzero(doubtful), n_models)
        if len(doubts[0]):
            _overwrite(scores, self.scorer.refine(X, rough.scores, *doubts), *doubts, *layout)
        return scores

    def affine(self, model: int) -> Affine:
        if not isinstance(self.scorer, LinearScorer):
            raise InputError(NOT_LINEAR)
        own, labels = slice(*self.scorer.slot_starts[model : model + 2]), self.labels_of(model)
        n_labels = None if labels is None else len(labels)
        return Affine.of(self.scorer.weights[own], self.scorer.intercepts[own], n_labels)


@kernel
def _lay_out(
    out: Floats,
    scores: Floats,
    by_query: Floats,
    by_model: Floats,
    fixed: Floats,
    fitted: Bools,
    slot_starts: Ints,
    labels: Ints,
    label_starts: Ints,
) -> Bools:
    """Copy slots to their labels, and say where any two scores are too close to be ordered."""
    doubtful = np.zeros(out.shape[:2], np.bool_)
    for query in range(len(scores)):
        for model in range(len(fitted)):
            if fitted[model]:
                own, first = (
                    scores[query, slot_starts[model] : slot_starts[model + 1]],
                    label_starts[model],
                )
                gap, clear = 2 * (by_query[query] * by_model[model] + fixed[model]), True
                out[query, model, labels[first]] = 0
                for place in range(len(own)):
                    score = np.float64(own[place])
                    out[query, model, labels[first + place + 1]] = score
                    clear &= bool(gap < abs(score) < np.inf)
                    for other in range(place if gap > 0 else 0):
                        clear &= abs(score - own[other]) > gap
                doubtful[query, model] = not clear
    return doubtful


@kernel
def _overwrite(
    out: Floats,
    exact: Floats,
    queries: Ints,
    models: Ints,
    slot_starts: Ints,
    labels: Ints,
    label_starts: Ints,
) -> None:
    for pair in range(len(models)):
        model = models[pair]
        for place in range(slot_starts[model + 1] - slot_starts[model]):
            score = exact[pair, place] if abs(exact[pair, place]) < np.inf else np.nan
            out[queries[pair], model, labels[label_starts[model] + place + 1]] = score


@kernel
def _settled_choices(
    scores: Floats,
    by_query: Floats,
    by_model: Floats,
    fixed: Floats,
    fitted: Bools,
    slot_starts: Ints,
    labels: Ints,
    label_starts: Ints,
) -> Ints:
    choices = np.empty((len(scores), len(fitted)), np.int32)
    for query in range(len(scores)):
        for model in range(len(fitted)):
            if not fitted[model]:
                choices[query, model] = ABSTAIN
                continue
            best, second, total, choice = 0.0, -np.inf, 0.0, 0
            own = scores[query, slot_starts[model] : slot_starts[model + 1]]
            for place in range(len(own)):
                score = np.float64(own[place])
                choice = place + 1 if score > best else choice
                second = max(second, min(best, score))
                best = max(best, score)
                total += score
            error = by_query[query] * by_model[model] + fixed[model]
            settled = best - second > 2 * error and abs(total) < np.inf
            choices[query, model] = labels[label_starts[model] + choice] if settled else _DOUBT
    return choices


@kernel
def _exact_choices(
    scores: Floats, models: Ints, slot_starts: Ints, labels: Ints, label_starts: Ints
) -> Ints:
    choices = np.empty(len(models), np.int32)
    for pair in range(len(models)):
        model = models[pair]
        best, total, choice = 0.0, 0.0, 0
        for place in range(slot_starts[model + 1] - slot_starts[model]):
            total += scores[pair, place]
            if scores[pair, place] > best:
                best, choice = scores[pair, place], place + 1
        choices[pair] = labels[label_starts[model] + choice] if abs(total) < np.inf else ABSTAIN
    return choices


@kernel
def _round(score: float) -> float:
    """The nearest number with `_VOTE_BITS` bits; NaN if that is not finite."""
    dropped = np.uint64(53 - _VOTE_BITS)
    bits = np.float64(score).view(np.uint64) + (np.uint64(1) << (dropped - np.uint64(1)))
    rounded = np.uint64(bits >> dropped << dropped).view(np.float64)
    return float(rounded) + 0.0 if abs(score) < 1e308 else np.nan


@kernel
def _round_each(scores: Floats) -> Floats:
    rounded = np.empty(len(scores))
    for place in range(len(scores)):
        rounded[place] = _round(scores[place])
    return rounded


@kernel
def _settled_numbers(
    scores: Floats, by_query: Floats, by_model: Floats, fixed: Floats, fitted: Bools
) -> Floats:
    """Rounded scores; infinite where the exact score might round another way."""
    votes = np.empty(scores.shape)
    for query in range(len(scores)):
        for model in range(len(fitted)):
            error = by_query[query] * by_model[model] + fixed[model]
            low, high = _round(scores[query, model] - error), _round(scores[query, model] + error)
            votes[query, model] = np.nan if not fitted[model] else low if low == high else np.inf
    return votes


def copy_exact(scores: Floats, queries: Ints, models: Ints, slot_starts: Ints) -> Floats:
    """`Scorer.refine` for a scorer whose rough scores are exact."""
    slots = slot_starts[models, None] + np.arange(np.diff(slot_starts).max())
    return np.asarray(scores[queries[:, None], np.minimum(slots, scores.shape[1] - 1)], np.float64)
