"""Certificates for models that are trained elsewhere."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from unswayed.arrays import Array, Floats, Ints, Rows
from unswayed.bounds.ensemble import AGGREGATIONS, Ensemble
from unswayed.bounds.median import Ballots, lower_median
from unswayed.bounds.runoff import top_votes
from unswayed.compute import even_blocks, in_threads, thread_count
from unswayed.errors import InputError, require_choice, require_count
from unswayed.models.predictor import limits_for
from unswayed.recipes.training import Source, Training
from unswayed.results import Certificate, Interval
from unswayed.tables.rows import identity_keys, indexable, unmasked
from unswayed.tables.targets import is_labelled, one_column, read_contributors, read_labels
from unswayed.threats import Threat

_CELLS_IN_A_BLOCK = 2**21


@dataclass(frozen=True)
class Partitioning:
    """Deal rows to models that you train yourself, then certify what those models say.

        >>> plan = Partitioning(n_partitions=5)
        >>> int(plan.certify_votes([["cat", "cat", "cat", "cat", "dog"]]).radius[0])
        1

    The certificate holds only if each model is a function of the rows that `assign` gives it, in
    that order, and of a seed that is fixed beforehand. Use the same object for both steps.

    Attributes:
        spread: Each row goes to so many of the `n_partitions * spread` models.
        by_contributor: Whether `assign` takes `groups`, and radii count contributors.
    """

    n_partitions: int
    spread: int = 1
    threat: str = "add_remove"
    by_contributor: bool = False
    seed: int = 0

    def __post_init__(self) -> None:
        require_count("seed", self.seed, 0, 2**32)
        _ = self._ensemble

    @property
    def n_models(self) -> int:
        return self._ensemble.n_models

    @property
    def _ensemble(self) -> Ensemble:
        return Ensemble(self.n_partitions, self.spread, Threat(self.threat, self.by_contributor))

    def assign(self, X: Rows, y: Any, groups: Any = None) -> list[Ints]:
        """For each model, the places in X of its rows, in the order in which to give them to it."""
        if (groups is not None) != self.by_contributor:
            raise InputError("pass groups exactly when by_contributor is True.")
        column = one_column(y, "y")
        # Only the targets' identity matters here, so labels and numbers are treated alike.
        (ranks,) = identity_keys(np.asarray(column), np.arange(len(column)))
        targets = np.where(is_labelled(column), ranks, -1)
        ensemble = self._ensemble
        training = Training(
            Source(indexable(X)), targets, ensemble.threat, read_contributors(groups)
        )
        shards = training.shards(ensemble, self.seed)[0]
        return np.split(shards.rows, shards.starts[1:-1])

    def certify_votes(self, votes: Any, labels: Any = None) -> Certificate:
        """The plurality of labels, given as queries by models. None or NaN abstains.

        `labels` closes the set of labels; a vote for another abstains.
        """
        votes = self._checked(
            votes if isinstance(votes, np.ndarray) else np.array(votes, object), 2
        )
        codes, known = read_labels(votes.ravel(), self._ensemble.threat, closed=labels)
        if not len(known.values):
            raise InputError("no model voted on any query.")
        found = self._ensemble.plurality(
            codes.reshape(votes.shape), len(known.values), self._is_open(labels, False)
        )
        return self._certificate(known.values, *found)

    def certify_scores(
        self, scores: Any, aggregation: str = "plurality", labels: Any = None
    ) -> Certificate:
        """From scores given as queries by models by classes. A model with a NaN abstains.

        `labels` names the classes and closes their set. Without it they are numbered from 0.
        Ties go to the earlier class, so the order of the classes must not depend on the table.
        """
        require_choice("aggregation", aggregation, AGGREGATIONS)
        scores, ensemble = self._numbers(scores, 3), self._ensemble
        names = np.arange(scores.shape[2]) if labels is None else np.asarray(labels)
        if names.shape != scores.shape[2:]:
            raise InputError(
                f"there are scores for {scores.shape[2]} classes, but {names.size} labels."
            )
        open_labels = self._is_open(labels, True)

        def bound(block: slice) -> tuple[Ints, Ints]:
            part = np.ascontiguousarray(scores[block])
            if aggregation == "runoff":
                return ensemble.runoff(part, open_labels)
            return ensemble.plurality(top_votes(part), len(names), open_labels)

        spans = even_blocks(
            len(scores), _CELLS_IN_A_BLOCK // scores[0].size + 1, thread_count(None)
        )
        return self._certificate(
            names, *map(np.concatenate, zip(*in_threads(bound, spans, "Certifying"), strict=True))
        )

    def interval(self, votes: Any, budget: int) -> Interval:
        """The lower median of numbers given as queries by models, and its range. NaN abstains."""
        votes = self._finite(votes)
        budgets, medians = (
            np.array([require_count("budget", budget, 0, 2**31)]),
            lower_median(votes),
        )
        low, high = self._ensemble.ranges(Ballots.of(votes), medians, budgets)
        shared = self._statement(np.isnan(medians))
        return Interval(prediction=medians, low=low[:, 0], high=high[:, 0], budget=budget, **shared)

    def certify_range(self, votes: Any, low: Any = None, high: Any = None) -> Certificate:
        """How many changes keep the lower median from `low` to `high`; -1 if it is outside now."""
        votes = self._finite(votes)
        radii = self._ensemble.radius_within(Ballots.of(votes), *limits_for(low, high, len(votes)))
        medians = lower_median(votes)
        return Certificate(prediction=medians, radius=radii, **self._statement(np.isnan(medians)))

    def _is_open(self, labels: Any, all_are_seen: bool) -> bool:
        """Removal can bring out a label that has no vote now, so only scores show every rival."""
        return labels is None and not (all_are_seen and self._ensemble.threat.only_removes)

    def _checked(self, array: Array, dimensions: int) -> Array:
        if array.ndim != dimensions or array.shape[1] != self.n_models or not array.size:
            wanted = f"(queries, {self.n_models}{', classes' * (dimensions - 2)})"
            raise InputError(
                f"for {self.n_models} models the shape must be {wanted}, not {array.shape}."
            )
        return array

    def _numbers(self, values: Any, dimensions: int) -> Floats:
        array = self._checked(np.asarray(unmasked(values)), dimensions)
        if array.dtype.kind not in "biuf":
            raise InputError(f"scores and numeric votes must be numbers, not {array.dtype}.")
        return array if array.dtype in (np.float32, np.float64) else array.astype(np.float64)

    def _finite(self, votes: Any) -> Floats:
        votes = self._numbers(votes, 2).astype(np.float64)
        return np.where(np.isfinite(votes), votes, np.nan)

    def _certificate(self, names: Array, winners: Ints, radii: Ints) -> Certificate:
        prediction = names[np.maximum(winners, 0)]
        return Certificate(prediction=prediction, radius=radii, **self._statement(winners < 0))

    def _statement(self, abstained: Array) -> dict[str, Any]:
        return {"abstained": abstained, "threat": self.threat, "unit": self._ensemble.threat.unit}
