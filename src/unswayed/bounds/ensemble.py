"""From an ensemble's votes to radii and ranges, for any layout and threat."""

from dataclasses import dataclass

import numpy as np

from unswayed.arrays import Array, Bools, Floats, Ints
from unswayed.bounds.covering import MOST_MODELS_TO_TIGHTEN, least_changes
from unswayed.bounds.median import Ballots, median_range, radius_within, search_range
from unswayed.bounds.plurality import ABSTAIN, plurality
from unswayed.bounds.runoff import runoff, top_votes
from unswayed.bounds.spread import MAX_SPREAD, offsets_for, spread_plurality
from unswayed.errors import InputError, require_count
from unswayed.threats import Threat

MAX_MODELS = 1_000_000
AGGREGATIONS = ("plurality", "runoff")


@dataclass(frozen=True)
class Ensemble:
    """`n_partitions * spread` models, each on about one row in `n_partitions`.

    The bounds count changed buckets. One change reaches `threat.partitions_touched` of those, so
    radii are divided by that. With `covering`, a regressor solves covering programs, which count
    a model that two buckets share once; without, it counts it twice, which is sound and quicker.
    """

    n_partitions: int
    spread: int
    threat: Threat
    covering: bool = True

    def __post_init__(self) -> None:
        spread = require_count("spread", self.spread, 1, MAX_SPREAD)
        if require_count("n_partitions", self.n_partitions, 1) * spread > MAX_MODELS:
            raise InputError(f"n_partitions times spread can be at most {MAX_MODELS:,}.")

    @property
    def n_models(self) -> int:
        return int(self.n_partitions * self.spread)

    @property
    def offsets(self) -> Ints:
        return offsets_for(self.n_models, int(self.spread))

    def models_of(self, buckets: Ints) -> Ints:
        """Each bucket's models, as buckets by spread."""
        return (buckets[:, None] + self.offsets) % self.n_models

    def plurality(self, votes: Ints, n_labels: int, open_labels: bool) -> tuple[Ints, Ints]:
        winners, radii = self._in_buckets(votes, n_labels, open_labels)
        return winners, radii // self.threat.partitions_touched

    def runoff(self, scores: Floats, open_labels: bool) -> tuple[Ints, Ints]:
        winners, radii = runoff(scores, top_votes(scores), open_labels, self.offsets)
        return winners, radii // self.threat.partitions_touched

    def plurality_in_a_ball(self, winners: Ints, reachable: Bools, open_labels: bool) -> Ints:
        """The radius that holds for every query in a ball; -1 if moving within it may be enough.

        `reachable` is queries by models by labels: all that the model might vote for in the ball.
        Against each rival, a model counts for the rival if it can reach it, for the winner if it
        can reach nothing else, and otherwise for neither. No query in the ball does worse.
        """
        own = reachable[np.arange(len(winners)), :, winners]
        firm = own & (reachable.sum(axis=2) == 1)
        radii = np.full(len(winners), self.n_models)
        n_labels = reachable.shape[2]
        for rival in range(-int(open_labels or n_labels == 1), n_labels):
            side = (winners > rival).astype(np.int32)[:, None]
            votes = np.where(firm, side, ABSTAIN)
            if rival >= 0:
                votes = np.where(reachable[:, :, rival], 1 - side, votes)
            leaders, found = self.plurality(votes.astype(np.int32), 2, False)
            found = np.where(leaders == side[:, 0], found, -1)
            radii = np.where(winners == rival, radii, np.minimum(radii, found))
        return radii

    def independent_ranges(self, votes: Floats, budgets: Ints) -> tuple[Floats, Floats, Floats]:
        """The medians and `ranges` from one sort, where one bucket moves one vote anywhere."""
        reach = budgets * self.threat.partitions_touched
        ends = median_range(votes, np.concatenate([[0], -reach, reach]))
        return ends[:, 0], ends[:, 1 : 1 + len(reach)], ends[:, 1 + len(reach) :]

    def ranges(self, ballots: Ballots, medians: Floats, budgets: Ints) -> tuple[Floats, Floats]:
        """The lowest and highest median under each budget, as queries by budgets."""
        reach = budgets * self.threat.partitions_touched
        if self.spread == 1 and ballots.lows.shape[2] == 1:
            return median_range(ballots.lows[:, :, 0], -reach), median_range(
                ballots.highs[:, :, 0], reach
            )
        return search_range(ballots, medians, reach, self.two_labels)

    def radius_within(self, ballots: Ballots, low: Floats, high: Floats) -> Ints:
        return radius_within(ballots, low, high, self.two_labels) // self.threat.partitions_touched

    def two_labels(self, sides: Ints, costs: Ints | None, enough: int) -> tuple[Ints, Ints]:
        """The plurality bound in buckets, where taking over a model may cost more than one change."""
        winners, radii = self._in_buckets(sides, 2, False)
        tighten = self.covering and self.n_models <= MOST_MODELS_TO_TIGHTEN
        if costs is None and (self.spread == 1 or not tighten):
            return winners, radii
        short = radii < enough if enough else np.ones(len(radii), bool)
        for query in np.flatnonzero(short & (winners != ABSTAIN)):
            gains, need = takeover(sides[query], winners[query])
            own = np.where(gains == 2, 1 if costs is None else costs[query], 1)
            least = least_changes(gains, own, self.offsets, need, enough and enough + 1, tighten)
            radii[query] = max(radii[query], least - 1)
        return winners, radii

    def _in_buckets(self, votes: Ints, n_labels: int, open_labels: bool) -> tuple[Ints, Ints]:
        if self.spread == 1:
            return plurality(votes, n_labels, open_labels)
        return spread_plurality(votes, n_labels, open_labels, self.offsets)


def takeover(sides: Ints, winner: int) -> tuple[Array, int]:
    """Between two labels: what taking over each model gains, and the gain that unseats the winner."""
    gains = (1 + (sides == winner).astype(int) - (sides == 1 - winner)).astype(np.uint8)
    return gains, int(gains.sum()) - len(sides) + (winner == 0)
