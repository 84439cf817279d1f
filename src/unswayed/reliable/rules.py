"""A finite list of hypotheses."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from unswayed.arrays import Array, Ints, Rows
from unswayed.errors import InputError
from unswayed.reliable.oracle import IMPOSSIBLE, Mistakes
from unswayed.tables.rows import count_rows, unshared
from unswayed.tables.targets import exact_key, match_truth, read_labels
from unswayed.threats import Threat


@dataclass(frozen=True, eq=False)
class Rules:
    """Functions from X to labels, or fitted models, with any number of labels. Exact.

    Each must label a row by that row alone. A rule that answers with a missing value there
    is a rival to every label.
    """

    rules: Sequence[Any]

    def __post_init__(self) -> None:
        usable = isinstance(self.rules, Sequence) and len(self.rules) > 0
        if not usable or not all(callable(rule) or hasattr(rule, "predict") for rule in self.rules):
            raise InputError("Rules needs a list of functions or fitted models, and at least one.")

    def __str__(self) -> str:
        return f"one of {len(self.rules):,} given rules"

    def __len__(self) -> int:
        return len(self.rules)

    def apply(self, place: int, X: Rows) -> Array:
        rule = self.rules[place]
        answers = np.asarray(getattr(rule, "predict", rule)(unshared(X)))
        if answers.shape != (count_rows(X),):
            raise InputError(f"rule {place} must give one label a row, not shape {answers.shape}.")
        return answers

    def mistakes_on(self, X: Rows, label: Any) -> Ints:
        return np.array([np.count_nonzero(self.apply(p, X) != label) for p in range(len(self))])

    def prepare(self, X: Rows, y: Array) -> "_Counted":
        return _Counted(self, X, y)


class _Counted:
    def __init__(self, rules: Rules, X: Rows, y: Array) -> None:
        self.rules = rules
        codes, labels = read_labels(y, Threat())
        self.labels = labels.values
        self.counts = [int((said != codes).sum()) for said, _ in self._answers(X)]

    def mistakes(self, X: Rows, budget: int) -> Mistakes:
        n_queries, labels = count_rows(X), self.labels
        # The last column, at -1, is for a missing answer.
        fewest = np.full((n_queries, len(labels) + 1), IMPOSSIBLE)
        for count, (said, labels) in zip(self.counts, self._answers(X), strict=True):
            if new := len(labels) + 1 - fewest.shape[1]:
                fewest = np.insert(fewest, [-1] * new, IMPOSSIBLE, axis=1)
            cells = np.arange(n_queries), said
            fewest[cells] = np.minimum(fewest[cells], count)
        return Mistakes(labels, fewest[:, :-1], fewest[:, :-1], fewest[:, -1])

    def fewest(self, budget: int) -> tuple[int, int]:
        return min(self.counts), min(self.counts)

    def _answers(self, X: Rows) -> Iterator[tuple[Ints, Array]]:
        """Each rule's answers as places in the list of labels so far, which new ones extend."""
        labels = self.labels
        for place in range(len(self.rules)):
            said, labels = match_truth(self.rules.apply(place, X), labels, exact_key)
            yield said, labels
