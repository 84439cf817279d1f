"""What an audit returns. Errors are shares of 1."""

from dataclasses import dataclass, field, fields, is_dataclass
from typing import Any, Literal

from unswayed.arrays import Array, Floats, Native

#: The added error, overall and balanced, from which each verdict applies.
_THRESHOLDS = {"highly vulnerable": (0.15, 0.25), "moderate": (0.05, 0.15)}


@dataclass(frozen=True, eq=False)
class Measures:
    """The clean model, and the rows projected on its weights, taken at unit length.

    Attributes:
        sep, sd: The distance between the class means, and the pooled deviation within a class,
            over the test rows that it gets right. NaN if it gets all of a class wrong.
        size: The length of the feasible region's projection, which is `feasible`.
        projected: Each class's test rows. The boundary is at 0.
    """

    classes: tuple[Any, Any]
    base_error: float
    base_class_errors: tuple[float, float]
    sep: float
    sd: float
    size: float
    sep_sd: float
    sep_size: float
    feasible: tuple[float, float]
    projected: tuple[Floats, Floats] = field(repr=False)


@dataclass(frozen=True, eq=False)
class Poisoning:
    """Rows that were added, and the errors of scikit-learn's model refitted with them.

    Attributes:
        solver_gap: How far that fit fell short of the model that the bound rests on, if at all.
    """

    name: str
    n_rows: int
    error: float
    class_errors: tuple[float, float]
    train_error: float
    solver_gap: float
    X: Native = field(repr=False)
    y: Array = field(repr=False)


@dataclass(frozen=True)
class Point:
    """The best attack and the upper bound at one share of poison."""

    fraction: float
    error: float
    train_error: float
    upper_bound: float


@dataclass(frozen=True)
class Feature:
    """One feature's share of Size, and the share that clipping it to `clip` would remove."""

    name: str
    share: float
    range: tuple[float, float] | None
    clip: tuple[float, float] | None
    saved: float


@dataclass(frozen=True)
class Clipping:
    """The same audit, with every number and count clipped in the training, test and poison rows."""

    base_error: float
    attacked_error: float
    upper_bound: float
    sep_size: float


@dataclass(frozen=True, eq=False, kw_only=True)
class Audit(Measures):
    """Attacks are observations: a stronger one may exist. The bounds are on the training error.

    Attributes:
        best: The attack that did most to the rows that it aimed at.
        theorem4_bound, upper_bound: No attack from the region takes the error on the clean
            training rows above these; the first is at the clean model, the second minimised.
        clipping: None where clipping would hardly shrink Size.
        pairs: With more than two classes, every pair, from the lowest Sep/Size. The audit is of
            the first.
    """

    model: str
    features: str
    training_rows: int
    test_rows: int
    fraction: float
    attacker_knows_test: bool
    base_train_error: float
    majority_error: float
    best: Poisoning
    attacks: list[Poisoning]
    theorem4_bound: float
    upper_bound: float
    curve: list[Point]
    top_features: list[Feature]
    clipping: Clipping | None
    pairs: list[Measures] = field(default_factory=list)
    kind: Literal["observed"] = "observed"

    @property
    def attacked_error(self) -> float:
        return self.best.error

    @property
    def attacked_train_error(self) -> float:
        return self.best.train_error

    @property
    def verdict(self) -> str:
        """One of "robust", "moderate", "highly vulnerable" and, for a useless model, "inconclusive"."""
        added = self.attacked_error - self.base_error
        balanced = (sum(self.best.class_errors) - sum(self.base_class_errors)) / 2
        for verdict, (overall, by_class) in _THRESHOLDS.items():
            if added >= overall or balanced >= by_class:
                return verdict
        return "inconclusive" if self._is_useless else "robust"

    @property
    def _is_useless(self) -> bool:
        return self.base_error > 0.9 * self.majority_error and sum(self.base_class_errors) > 0.6

    @property
    def reason(self) -> str:
        each = zip(self.classes, self.base_class_errors, self.best.class_errors, strict=True)
        reason = (
            f"With {self.best.n_rows:,} added rows ({self.fraction:.1%}), the best attack took the test "
            f"error from {self.base_error:.1%} to {self.attacked_error:.1%} "
            f"({100 * (self.attacked_error - self.base_error):+.1f} points): "
            + ", and ".join(f"on {label!r} from {old:.0%} to {new:.0%}" for label, old, new in each)
            + "."
        )
        if self.sep_size > 0:
            reason += f" An attacker's range is {1 / self.sep_size:,.0f} times the gap between the classes."
        if self._is_useless:
            reason += (
                " But the clean model is hardly better than always giving one label "
                f"({self.majority_error:.1%} error), so it has little to lose."
            )
        return reason

    def __str__(self) -> str:
        return f"Observed: {self.verdict}. {self.reason}"

    def to_dict(self) -> dict[str, Any]:
        """Plain data, without the poison and the projected rows."""
        headline = ("verdict", "reason", "attacked_error", "attacked_train_error")
        return {name: getattr(self, name) for name in headline} | dict(_plain(self))


def _plain(value: Any) -> Any:
    if is_dataclass(value):
        return {part.name: _plain(getattr(value, part.name)) for part in fields(value) if part.repr}
    return list(map(_plain, value)) if isinstance(value, list) else value
