"""Ask only for the labels that can still matter."""

from typing import Any

import numpy as np

from unswayed.arrays import Ints, Rows
from unswayed.errors import InputError, require_count
from unswayed.reliable.classifier import ReliableClassifier
from unswayed.reliable.numeric import NoCompleteRow
from unswayed.reliable.oracle import IMPOSSIBLE, Hypotheses
from unswayed.tables.cells import python_values
from unswayed.tables.rows import count_rows, indexable, take_rows
from unswayed.tables.targets import is_labelled, one_column


class ActiveLearner:
    """An ask and tell loop over a pool of unlabelled rows.

        >>> pool = np.random.default_rng(0).normal(size=(2000, 2))
        >>> learner = ActiveLearner(pool, budget=3)
        >>> while len(rows := learner.ask()):
        ...     learner.tell(rows, pool[rows, 0] > 0)
        >>> learner.n_labels < 200, learner.model.certify([[1.0, 0.0]]).certified.tolist()
        (True, [True])

    A row is asked about only while hypotheses within the budget disagree on it. The truth is one
    of them, so they all get every other row right, and true labels for those would rule out none
    of them (Balcan, Blum, Hanneke, Sharma 2022).

    Args:
        budget: The most answers that may be wrong.
        random_state: Breaks ties between equally disputed rows.
    """

    def __init__(
        self,
        pool: Rows,
        hypotheses: Hypotheses | None = None,
        budget: int = 0,
        random_state: int | None = 0,
    ) -> None:
        self.pool, self.hypotheses = indexable(pool), hypotheses
        self.budget = require_count("budget", budget, 0)
        self.answers: dict[int, Any] = {}
        self._open = np.random.default_rng(random_state).permutation(count_rows(self.pool))
        self._model: ReliableClassifier | None = None

    @property
    def n_labels(self) -> int:
        return len(self.answers)

    @property
    def model(self) -> ReliableClassifier:
        """Fitted to the answers so far. Its certificates hold at every stage of the loop."""
        if not self.answers:
            raise InputError("no label has been told yet.")
        if self._model is None:
            rows = take_rows(self.pool, np.array(list(self.answers)))
            self._model = ReliableClassifier(self.hypotheses, self.budget).fit(
                rows, list(self.answers.values())
            )
        return self._model

    def ask(self, count: int = 10) -> Ints:
        """The positions of up to `count` rows to label, most disputed first; none once done."""
        count = require_count("count", count, 1)
        if not (self.answers and len(self._open)):
            return self._open[:count].copy()
        try:
            oracle = self.model._oracle
        except NoCompleteRow:
            return self._open[:count].copy()
        mistakes = oracle.mistakes(take_rows(self.pool, self._open), self.budget)
        least = np.column_stack([mistakes.lower, np.broadcast_to(mistakes.others, len(self._open))])
        second = np.sort(least, axis=1)[:, 1]
        # More answers only add mistakes, so a settled row stays settled. No rule reads one with a gap.
        disputed = (second <= self.budget) & (mistakes.upper < IMPOSSIBLE).any(axis=1)
        self._open, second = self._open[disputed], second[disputed]
        return self._open[np.argsort(second, kind="stable")[:count]]

    def tell(self, rows: Any, labels: Any) -> None:
        """Record labels for these positions. A missing label means that nobody can give one."""
        rows, column = np.asarray(rows), one_column(labels, "labels")
        size = count_rows(self.pool)
        if rows.shape != (len(column),) or not all(row in range(size) for row in rows.tolist()):
            raise InputError(f"rows must hold one position below {size:,} for each label.")
        if len(set(rows.tolist()) - set(self.answers)) < len(rows):
            raise InputError("a row can be labelled only once.")
        told = zip(rows.tolist(), python_values(column), is_labelled(column), strict=True)
        self.answers |= {int(row): label for row, label, known in told if known}
        self._open, self._model = self._open[~np.isin(self._open, rows)], None
