"""Running counts of results, whose size does not grow with the number of queries."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from unswayed.arrays import Array, Floats, Ints
from unswayed.results import Certificate, Interval, Predictions
from unswayed.scores import Tolerance, steady
from unswayed.tables.targets import exact_key, match_truth

WEAKEST = 15
#: Medians of numbers are exact up to this many queries, and from evenly spaced ones beyond.
MOST_FOR_MEDIANS = 2**18
_UNKNOWN = -1


class Tally:
    """Attributes:
    example: The first result, for its threat, unit and kind.
    weakest: A frame of the predictions with the least guarantee, with their queries' names.
    """

    example: Predictions

    def __init__(self) -> None:
        self.n_queries = self.n_abstained = 0
        self.weakest: Any = None

    def _count(self, result: Predictions, strength: Array, columns: dict[str, Array]) -> None:
        if not self.n_queries:
            self.example = result
        self.n_queries += len(result)
        self.n_abstained += int(result.abstained.sum())
        rows = np.argsort(strength, kind="stable")[:WEAKEST]
        own = pd.DataFrame(
            {name: cells[rows] for name, cells in (columns | {"strength": strength}).items()}
        )
        self.weakest = pd.concat([self.weakest, own]).sort_values("strength", kind="stable")[
            :WEAKEST
        ]


class ClassTally(Tally):
    """`cells` counts the queries with each predicted, true and unprotected label, and radius.

    Those are places in `labels`, which are the training rows' and then any that only queries have.
    """

    def __init__(self, labels: Array, training_counts: Ints) -> None:
        super().__init__()
        self.labels, self.training_counts = labels, training_counts
        self.cells: Any = None

    def add(self, result: Certificate, y: Any, unprotected: Array | None, names: Array) -> None:
        truth = plain = np.full(len(result), _UNKNOWN)
        if y is not None:
            truth, self.labels = match_truth(y, self.labels)
        if unprotected is not None:
            plain = match_truth(unprotected, self.labels, exact_key)[0]
        said = match_truth(result.prediction, self.labels, exact_key)[0]
        columns = {"said": said, "truth": truth, "plain": plain, "radius": result.radius}
        self._count(result, result.radius, columns | {"name": names})
        both = pd.concat([self.cells, pd.DataFrame(columns).assign(n=1)])
        self.cells = both.groupby(list(columns), as_index=False).sum()


class NumberTally(Tally):
    """`counts` is by (what, budget or model). `sample` holds what the medians are taken of."""

    def __init__(
        self, budgets: Sequence[int], budget: int, tolerance: Tolerance | None, typical: float
    ) -> None:
        super().__init__()
        self.budgets, self.budget, self.tolerance, self.typical = (
            budgets,
            budget,
            tolerance,
            typical,
        )
        self.counts: Counter[tuple[str, Any]] = Counter()
        self.sample: Any = None
        self.n_scored, self._stride = 0, 1

    def add(
        self,
        results: Sequence[Interval],
        truth: Floats | None,
        unprotected: Floats | None,
        names: Array,
    ) -> None:
        """There is one result for each of `budgets`."""
        result = results[self.budgets.index(self.budget)]
        unknown = np.full(len(result), np.nan)
        truth = unknown if truth is None else truth
        guesses = {
            "certified": result.prediction,
            "unprotected": unknown if unprotected is None else unprotected,
            "majority": np.full(len(result), self.typical),
        }
        self.n_scored += int(np.count_nonzero(~np.isnan(truth)))
        for one in results:
            self.counts["steady", one.budget] += int(steady(one, self.tolerance).sum())
        ranges: dict[Any, Any] = {one.budget: (one.low, one.high) for one in results}
        for name, (low, high) in (
            ranges | {name: (own, own) for name, own in guesses.items()}
        ).items():
            self.counts["right", name] += (
                int(self.tolerance.holds(low, high, truth).sum()) if self.tolerance else 0
            )
        sizes = {budget: high - low for budget, (low, high) in ranges.items()}
        sizes |= {name: np.abs(own - truth) for name, own in guesses.items()}
        sizes["needed"] = self.tolerance.needed(result) if self.tolerance else unknown
        self.counts["unbounded", self.budget] += int((~steady(result, None)).sum())
        both = pd.concat(
            [self.sample, pd.DataFrame(sizes, self.n_queries + np.arange(len(result)))]
        )
        columns = {"prediction": result.prediction, "low": result.low, "high": result.high}
        self._count(result, result.low - result.high, columns | {"truth": truth, "name": names})
        while self.n_queries > self._stride * MOST_FOR_MEDIANS:
            self._stride *= 2
        self.sample = both[both.index % self._stride == 0]
