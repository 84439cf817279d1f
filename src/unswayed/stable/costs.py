"""How far each submodel's vote can move after a few changes to its own rows (W-PCR, W-OCR)."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.base import clone

from unswayed.arrays import Floats, Ints, Rows
from unswayed.bounds.median import Ballots
from unswayed.errors import InputError
from unswayed.learners.general import GeneralVoters
from unswayed.learners.shards import Voters
from unswayed.stable.base import StableEstimator
from unswayed.threats import Threat

MAX_COST = 64


def as_submodel(estimator: Any, threat: Threat, seed: int, may_be_full: bool) -> Any:
    """A stable estimator, set to certify whatever one change can do to one partition's rows.

    In a partition that is full, a row that comes pushes another out, and one that goes lets
    another in. Either is a rewrite.
    """
    if not isinstance(estimator, StableEstimator):
        return estimator
    # A rewrite counts as two changes of buckets. A blanked or filled target removes or adds a row.
    inner = {"remove": "remove", "relabel": "rewrite"}.get(threat.name, "add_remove")
    submodel = clone(estimator).set_params(threat="rewrite" if may_be_full else inner, n_jobs=1)
    if "seed" in submodel.get_params(deep=False):  # Under one hash, its rows would stay together.
        submodel.set_params(seed=(seed + 1 + submodel.seed) % 2**32)
    return submodel


def check_provable(estimator: Any, threat: Threat) -> None:
    if threat.by_contributor:
        raise InputError(
            "max_cost must be 1 with contributors: one of them can take over a submodel."
        )
    if not (isinstance(estimator, StableEstimator) or threat.only_removes):
        raise InputError(
            f"under {threat.name}, one row can move a {type(estimator).__name__} anywhere. A max_cost "
            "above 1 needs submodels that certify themselves, such as NeighborsRegressor."
        )


@dataclass
class SelfCertified:
    """Submodels that give their own ranges, for 0 to `steps - 1` changes."""

    voters: GeneralVoters
    steps: int

    def ballots(self, X: Rows, votes: Floats, limits: tuple[Floats, Floats] | None) -> Ballots:
        """With limits, only whether a vote stays within them matters, which is far quicker."""

        def ask(model: int, rows: Rows, span: slice) -> Floats:
            submodel = self.voters.models[model]
            if limits is None:
                ranges = submodel.intervals(rows, list(range(self.steps)))
                return np.array([[one.low, one.high] for one in ranges]).T
            sides = []
            for name, limit, beyond in (
                ("low", limits[0][span], -np.inf),
                ("high", limits[1][span], np.inf),
            ):
                radii = submodel.certify(rows, **{name: limit}).radius
                sides.append(
                    np.where(np.arange(self.steps) <= radii[:, None], limit[:, None], beyond)
                )
            return np.stack(sides, axis=1)

        ends = self.voters.poll(X, ask, np.full((2, self.steps), np.nan))
        ends = np.where(np.isnan(ends), [[-np.inf], [np.inf]], ends)
        ends[..., 0] = votes[:, :, None]
        return Ballots(ends[:, :, 0], ends[:, :, 1])


@dataclass
class LeftOut:
    """Each submodel refitted without each of its rows, which covers one removal and nothing else.

    `starts` says where each submodel's refits begin.
    """

    refits: Voters
    starts: Ints

    def ballots(self, X: Rows, votes: Floats, limits: object) -> Ballots:
        # The spare column keeps the start of a last, empty submodel in range.
        others = np.column_stack([self.refits.votes(X), votes[:, -1]])
        ends = []
        for extreme, unbounded in (np.minimum, -np.inf), (np.maximum, np.inf):
            after = extreme(extreme.reduceat(others, self.starts[:-1], axis=1), votes)
            ends.append(np.dstack([votes, np.where(np.isnan(after), unbounded, after)]))
        return Ballots(*ends)
