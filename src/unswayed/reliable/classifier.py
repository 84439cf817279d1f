"""Labels that are provably the true ones, under a named assumption."""

import math
import warnings
from collections.abc import Mapping, Sequence
from fractions import Fraction
from numbers import Real
from typing import Any

import numpy as np
from sklearn.utils import Tags

from unswayed.arrays import Bools, Floats, Ints, Rows
from unswayed.errors import InputError, Note, require_choice, require_count, suggest
from unswayed.reliable.base import CorrectClassifier
from unswayed.reliable.halfspaces.oracle import Halfspaces
from unswayed.reliable.oracle import IMPOSSIBLE, Geometric, Hypotheses, Oracle
from unswayed.reliable.results import Assumption, Correct
from unswayed.tables.rows import take_rows
from unswayed.tables.table import find_columns
from unswayed.tables.targets import exact_key, match_labels, match_truth
from unswayed.threats import NORMS

LOSSES = ("stability", "true_label", "constrained")


class ReliableClassifier(CorrectClassifier):
    """The true label or an abstention, if the truth is among `hypotheses` and few rows are bad.

        >>> X = np.random.default_rng(0).normal(size=(500, 2))
        >>> y = X[:, 0] > X[:, 1]
        >>> y[:3] = ~y[:3]
        >>> result = ReliableClassifier(budget=5).fit(X, y).certify([[1, -1], [0, 0.001]])
        >>> result.certified.tolist(), bool(result.prediction[0])
        ([True, False], True)

    If at most `budget` rows disagree with the truth, the truth is one of the hypotheses with at
    most that many mistakes. Where all of those give one label, so does the truth (Balcan, Blum,
    Hanneke, Sharma 2022). If there are none, the rows refute the assumption, and nothing is
    certified; `assumption_` says which is the case.

    Args:
        hypotheses: `Halfspaces()` unless set; `Stumps`, `Thresholds`, `Intervals`, `Rules`, or
            your own.
        budget: The most training rows that may be bad.
        tolerance: The agnostic form. A certified label is then that of every hypothesis that errs
            on at most this share of the good rows.
        safe_label: The label to give on abstaining, so that every other answer is certified.
    """

    _oracle: Oracle
    assumption_: Assumption

    def __init__(
        self,
        hypotheses: Hypotheses | None = None,
        budget: int = 0,
        *,
        tolerance: float = 0.0,
        safe_label: Any = None,
    ) -> None:
        self.hypotheses = hypotheses
        self.budget = budget
        self.tolerance = tolerance
        self.safe_label = safe_label

    def certify(self, X: Rows) -> Correct:
        """Each query's label, whether it is certified, and against how many bad rows."""
        X, assumption = self._read_queries(X), self.assumption_
        mistakes = self._oracle.mistakes(X, assumption.allowed)
        best, own, rival = mistakes.contest()
        fits = (own <= assumption.allowed) & (own < rival) & (assumption.status == "consistent")
        radius = np.where(fits, np.maximum(rival - 1 - assumption.tolerated, -1), -1)
        abstained, labels = radius < assumption.budget, mistakes.labels
        if self.safe_label is not None:
            (safe,), labels = match_truth([self.safe_label], labels, exact_key)
            radius[abstained & (best != safe)] = -1
            best[abstained] = safe
        return Correct(
            prediction=labels[best],
            radius=np.minimum(radius, max(self._n_rows, assumption.budget)),
            abstained=abstained,
            assumption=assumption,
            **self._statement(X),
        )

    def region(self, X: Rows, attack: int = 0) -> Bools:
        """Which queries are certified, and would be after any `attack` more rewritten rows.

        With 0 this is the region certified on this sample. On clean rows, with the budget, it is
        the region certified under every attack. A rewrite moves each count of mistakes by at most
        one. Where the hypotheses give only bounds, this is what an exact search would certify.
        """
        X, attack = self._read_queries(X), require_count("attack", attack, 0)
        allowed = self.assumption_.allowed
        _, own, rival = self._oracle.mistakes(X, allowed + attack).contest()
        consistent = self.assumption_.status == "consistent"
        return np.asarray((own + attack <= allowed) & (rival - attack > allowed) & consistent)

    def reliability_radius(self, X: Rows, loss: str = "stability", norm: str = "l2") -> Floats:
        """How far from a clean point each query may have been moved; -1 where it abstains.

        For any shorter move, in the features' own units, the label is (Balcan, Hanneke, Pukdee,
        Sharma 2023):

        - "stability": the true label of the clean point;
        - "true_label": the true label of the query itself;
        - "constrained": both, given that the move did not change the true label.

        The last two hold at any distance. All hold together with the budget of bad rows.
        """
        require_choice("loss", loss, LOSSES)
        require_choice("norm", norm, NORMS)
        X = self._read_queries(X)
        radii = np.where(self.region(X), np.inf, -1.0)
        inside = np.flatnonzero(radii > 0)
        if loss == "stability" and self._geometry() and len(inside):
            queries = take_rows(X, inside)
            radii[inside] = self._geometry().distances(queries, self.assumption_.allowed, norm)
        return radii

    def safely_reliable(
        self, X: Rows, move: float, radius: float = 0.0, loss: str = "stability", norm: str = "l2"
    ) -> Bools:
        """Which queries keep a reliability radius of `radius` after any move shorter than `move`."""
        require_choice("loss", loss, LOSSES)
        if not all(isinstance(size, Real) and size >= 0 for size in (move, radius)):
            raise InputError(
                f"move and radius must be numbers from 0 up, not {move!r}, {radius!r}."
            )
        needed = move + radius * (loss == "stability")
        if not needed:
            return self.region(X)
        return self.reliability_radius(X, "stability", norm) >= needed * (1 + 2.0**-52)

    def cost_to_game(self, X: Rows, costs: Sequence[float] | Mapping[str, float]) -> Floats:
        """The least that an agent must spend to leave their certified label; -1 where it abstains.

        Args:
            costs: For each feature, by position or name, the price of changing it by one unit.
                `float("inf")` fixes a feature.
        """
        X, geometry = self._read_queries(X), self._geometry()
        spend = np.where(self.region(X), np.inf, -1.0)
        inside = np.flatnonzero(spend > 0)
        if len(inside):
            steps = geometry.steps(take_rows(X, inside), self.assumption_.allowed)
            prices = self._prices(costs, steps.shape[1])
            # The region holds the hull of the steps, and the cheapest way out of that is an axis.
            with np.errstate(all="ignore"):
                each = np.where(np.isinf(steps) | np.isinf(prices), np.inf, steps * prices)
            least = each.min(axis=1)
            spend[inside] = np.where(np.isinf(least), least, np.nextafter(least, 0))
        return spend

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.poor_score = True  # The usual hypotheses give two labels, or abstain.
        return tags

    def _prices(self, costs: Sequence[float] | Mapping[str, float], width: int) -> Floats:
        if hasattr(costs, "keys") and all(isinstance(name, str) for name in costs.keys()):  # noqa: SIM118
            names = list(getattr(self, "feature_names_in_", ()))
            given = dict(costs.items())  # type: ignore[union-attr]
            by_place = dict(zip(find_columns(list(given), names, "X"), given.values(), strict=True))
            costs = [by_place[place] for place in sorted(by_place)]
        prices = np.empty(0) if isinstance(costs, Mapping) else np.asarray(costs, dtype=np.float64)
        if prices.shape != (width,) or not (prices >= 0).all():
            raise InputError(f"costs needs a number from 0 up for each of the {width} features.")
        return prices

    def _geometry(self) -> Geometric:
        if not isinstance(self._oracle, Geometric):
            raise InputError(
                f"nothing bounds how {self._hypotheses} changes between points; "
                "its oracle needs `steps` and `distances`."
            )
        return self._oracle

    def _fit(self, X: Rows, codes: Ints) -> None:
        self._hypotheses = Halfspaces() if self.hypotheses is None else self.hypotheses
        if isinstance(self._hypotheses, type) or not isinstance(self._hypotheses, Hypotheses):
            raise InputError(f"hypotheses must be like Halfspaces(), not {self.hypotheses!r}.")
        if not (isinstance(self.tolerance, Real) and 0 <= self.tolerance < 1):
            raise InputError(f"tolerance must be a share from 0 to 1, not {self.tolerance!r}.")
        if self.safe_label is not None and exact_key(self.safe_label) not in map(
            exact_key, self._labels
        ):
            hint = suggest(str(self.safe_label), map(str, self._labels))
            warnings.warn(f"No training row has the safe label {self.safe_label!r}.{hint}", Note, 3)
        # Each removed row may have raised the share's count by one, but then it spent a bad row.
        tolerated = math.floor(Fraction(str(self.tolerance)) * self._n_rows)
        self._oracle = self._hypotheses.prepare(X, self._labels[codes])
        fewest = self._oracle.fewest(self._budget + tolerated)
        self.assumption_ = Assumption(str(self._hypotheses), self._budget, tolerated, fewest)
        if self.assumption_.status != "consistent":
            warnings.warn(self.assumption_.verdict() + self._labels_never_given(X), Note, 3)

    def _labels_never_given(self, X: Rows) -> str:
        """A misspelt label would otherwise look like a wrong rule."""
        mistakes = self._oracle.mistakes(X, 0)
        given = mistakes.labels[(mistakes.upper < IMPOSSIBLE).any(axis=0)].tolist()
        never = self._labels[match_labels(self._labels.tolist(), given, exact_key) < 0].tolist()
        return f" The rules give {given[:10]}, but the rows also have {never[:10]}." * bool(never)


def require_reliable(model: object) -> None:
    if not isinstance(model, ReliableClassifier):
        raise InputError(f"this needs a ReliableClassifier, not a {type(model).__name__}.")
