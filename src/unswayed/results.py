"""What the estimators return. Each result names its kind of statement and its threat."""

from dataclasses import dataclass, field
from typing import Any, Literal

from unswayed.arrays import Array, Bools, Floats, Ints
from unswayed.threats import Trigger


@dataclass(frozen=True, kw_only=True, eq=False)
class Predictions:
    """One prediction a query.

    Attributes:
        abstained: Where nothing voted, or the query is unlike the training rows.
            The prediction there is a guess, with no guarantee.
        threat: What one change to the training table is.
        unit: What a radius or budget counts.
        kind: "stable": the prediction cannot be changed. That does not say it is right.
        trigger: If set, the statement also covers every query that this trigger can reach.
        index: The queries' pandas index, if they had one.
    """

    prediction: Array
    abstained: Bools
    threat: str
    unit: Literal["rows", "contributors"]
    kind: Literal["stable", "correct", "observed"] = "stable"
    trigger: Trigger | None = None
    index: Any = field(default=None, repr=False)

    def __len__(self) -> int:
        return len(self.prediction)

    def columns(self) -> dict[str, Array]:
        """The arrays, by name, in the order in which they are written."""
        return {"prediction": self.prediction, **self._bounds(), "abstained": self.abstained}

    def to_frame(self) -> Any:
        """A pandas frame with one row a query. Its `attrs` hold the threat, unit and kind."""
        import pandas as pd

        frame = pd.DataFrame(self.columns(), index=self.index)
        frame.attrs.update(threat=self.threat, unit=self.unit, kind=self.kind)
        return frame

    def _bounds(self) -> dict[str, Array]:
        return {}


@dataclass(frozen=True, kw_only=True, eq=False)
class Certificate(Predictions):
    """Predictions that no `radius` changes to the training table can alter.

    From a regressor, the radius is for staying within the limits that were asked about, and is
    -1 where the prediction is outside them already. With a trigger, -1 means that it may be enough
    by itself.
    """

    radius: Ints

    def _bounds(self) -> dict[str, Array]:
        return {"radius": self.radius}


@dataclass(frozen=True, kw_only=True, eq=False)
class Interval(Predictions):
    """Predictions that stay from `low` to `high` under any `budget` changes to the training table.

    An end is infinite where nothing can be promised. This is no confidence interval for the truth.
    """

    low: Floats
    high: Floats
    budget: int

    def _bounds(self) -> dict[str, Array]:
        return {"low": self.low, "high": self.high}
