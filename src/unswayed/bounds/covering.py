"""The fewest changes that take over enough models, as a covering program (Hammoudeh, Lowd 2023).

Choose a number of changes for each bucket. A model is taken over once the changes in its buckets
add up to its cost, and then yields its gain. The gains must reach `need`.
"""

import math

import numpy as np
from scipy import sparse
from scipy.optimize import Bounds, LinearConstraint, milp

from unswayed.arrays import Array, Floats, Ints
from unswayed.bounds.sweep import sweep, sweep_size
from unswayed.compute import kernel
from unswayed.tables.hashing import salted

#: Limits on work rather than time, so that results repeat.
NODE_LIMIT = 50
_MOST_ENTRIES_FOR_THE_SOLVER = 2_500
MOST_MODELS_TO_TIGHTEN = 600
_PRICE_STEPS = 150
_SHORT_SEARCH, _LONG_SEARCH = 1_000, 60_000
_MOST_SWEEP_WORK, _CUTS = 2e9, 5
_ROUNDING = 1e-6


def least_changes(
    gains: Array, costs: Ints, offsets: Ints, need: int, enough: int, exact: bool
) -> int:
    """A proven lower bound, which is the optimum unless a limit on work is met.

    Work stops once it is known on which side of `enough` the optimum lies, if that is positive.
    """
    if len(offsets) == 1:
        return _least_when_disjoint(gains, costs, need)
    lower, upper = cheap_bounds(gains, costs, offsets, need, enough, exact)

    def undecided() -> bool:
        return exact and lower < upper and (enough <= 0 or lower < enough <= upper)

    n_states, work = sweep_size(costs, offsets, need)
    for cut in range(_CUTS if work <= _MOST_SWEEP_WORK else 0):
        if undecided():
            turn = len(gains) * cut // _CUTS
            lower = max(lower, sweep(np.roll(gains, turn), np.roll(costs, turn), offsets, need, -1))
    if undecided() and n_states * work <= _MOST_SWEEP_WORK:
        return min(sweep(gains, costs, offsets, need, ends) for ends in range(int(n_states)))
    if undecided():
        upper = min(
            upper, _search(gains, costs, offsets, need, max(lower, enough - 1), _LONG_SEARCH)
        )
    if undecided() and np.count_nonzero(gains) * len(offsets) <= _MOST_ENTRIES_FOR_THE_SOLVER:
        return max(lower, solve(gains, costs, offsets, need, upper))
    return lower


def solve(gains: Array, costs: Ints, offsets: Ints, need: int, upper: int) -> int:
    """HiGHS's dual bound on the integer program, given that `upper` changes are enough."""
    count, models = len(gains), np.flatnonzero(gains)
    rows, buckets = (
        np.repeat(np.arange(len(models)), len(offsets)),
        (models[:, None] - offsets) % count,
    )
    feeds = sparse.csr_array((np.ones(len(rows)), (rows, buckets.ravel())), (len(models), count))
    changes = np.append(np.ones(count), np.zeros(len(models)))
    result = milp(
        changes,
        integrality=np.ones(len(changes)),
        bounds=Bounds(0, np.append(np.full(count, costs[models].max()), np.ones(len(models)))),
        constraints=[
            LinearConstraint(
                sparse.hstack([feeds, sparse.diags_array(-1.0 * costs[models])]), lb=0
            ),
            LinearConstraint(np.append(np.zeros(count), gains[models]), lb=need),
        ],
        options={"node_limit": NODE_LIMIT, "mip_rel_gap": 0},
    )
    bound = result.get("mip_dual_bound")
    return (
        min(math.ceil(bound - _ROUNDING), upper)
        if bound is not None and math.isfinite(bound)
        else 0
    )


@kernel
def _least_when_disjoint(gains: Array, costs: Ints, need: int) -> int:
    """Exact. Gains are 1 or 2, so try each number of ones, cheapest first, and fill up with twos."""
    ones, twos = np.sort(costs[gains == 1]), np.cumsum(np.sort(costs[gains == 2]))
    least, spent = costs.sum() + 1, 0
    for taken in range(len(ones) + 1):
        rest = max(need - taken + 1, 0) // 2
        if rest <= len(twos):
            least = min(least, spent + (twos[rest - 1] if rest else 0))
        spent += ones[taken] if taken < len(ones) else 0
    return int(least)


@kernel
def cheap_bounds(
    gains: Array, costs: Ints, offsets: Ints, need: int, enough: int, thorough: bool
) -> tuple[int, int]:
    """A proven lower bound, and a number of changes that is seen to be enough."""
    values = gains.astype(np.float64)
    lower = 1
    worth = np.cumsum(np.sort(_change_values(values, costs, offsets).ravel())[::-1])
    while lower < len(worth) and worth[lower - 1] < need - _ROUNDING:
        lower += 1
    upper = int(costs.sum())
    if not thorough or 0 < enough <= lower:
        return lower, upper
    upper = _search(gains, costs, offsets, need, max(lower, enough - 1), _SHORT_SEARCH)
    while lower < upper and upper >= enough and _out_of_reach(values, costs, offsets, need, lower):
        lower += 1
    return lower, upper


@kernel
def _change_values(prices: Floats, costs: Ints, offsets: Ints) -> Floats:
    """The value of the first, second... change in each bucket, if each earns its share of a price."""
    count = len(prices)
    values = np.zeros((costs.max(), count))
    for model in range(count):
        if prices[model] > 0:
            share = prices[model] / costs[model]
            for offset in offsets:
                bucket = model - offset + (count if model < offset else 0)
                for level in range(costs[model]):
                    values[level, bucket] += share
    return values


@kernel
def _out_of_reach(gains: Floats, costs: Ints, offsets: Ints, need: int, changes: int) -> bool:
    """Whether it is proven that so many changes cannot gain `need`.

    Give each model a price from 0 to its gain. A model that is taken over has had its whole price
    earned by the changes in its buckets. So any attack gains at most the unpriced remainders plus
    the most that so many changes can earn. The prices follow the subgradient of that bound.
    """
    prices, count = gains.copy(), len(gains)
    pull = np.zeros(count)
    for _ in range(_PRICE_STEPS):
        values = _change_values(prices, costs, offsets).ravel()
        bound, earned = (gains - prices).sum(), np.zeros(count)
        for change in np.argsort(-values)[:changes]:
            bound += values[change]
            for offset in offsets:
                model = (change % count + offset) % count
                earned[model] += (change // count < costs[model]) / costs[model]
        if bound < need - _ROUNDING:
            return True
        size = 1e-9
        for model in range(count):
            slope = 1 - earned[model]
            stuck = prices[model] >= gains[model] if slope > 0 else prices[model] <= 0
            pull[model] = 0.6 * pull[model] + (0 if stuck else slope)
            size += pull[model] ** 2
        for model in range(count):
            moved = prices[model] + pull[model] * (bound - need + 0.5) / size
            prices[model] = min(max(moved, 0.0), gains[model])
    return False


@kernel
def _search(gains: Array, costs: Ints, offsets: Ints, need: int, goal: int, steps: int) -> int:
    """Add changes greedily until they are enough; then drop one, and move others, down to `goal`."""
    count = len(gains)
    # What one more change is worth to a model that has had so many: most, when it completes it.
    worth = np.zeros((count, costs.max() + 1))
    for model in range(count):
        for had in range(costs[model]):
            worth[model, had] = gains[model] * (2 * had + 1) / costs[model] ** 2
    cover, appeal = np.zeros(count, np.int64), np.zeros(count)
    for model in range(count):
        for offset in offsets:
            appeal[model - offset] += worth[model, 0]
    chosen = np.empty(costs.sum() + 1, np.int64)
    size = gained = 0
    best, barred = len(chosen) - 1, -1
    for step in range(steps + 2 * len(chosen)):
        draw = salted(np.uint64(step), need) >> np.uint64(8)
        if gained >= need:
            best = min(best, size)
        if best <= goal or (step > steps + 2 * best):
            break
        if gained >= need or size >= best - 1:
            place = int(draw) % size
            bucket, sign = chosen[place], -1
            size -= 1
            chosen[place] = chosen[size]
            barred = bucket if int(draw) % 7 == 0 else -1
        else:
            bucket, most, start = 0, -1.0, int(draw) % count
            for other in range(start - count, start):
                if appeal[other] > most + _ROUNDING and other % count != barred:
                    bucket, most = other % count, appeal[other]
            chosen[size], sign = bucket, 1
            size += 1
        for offset in offsets:
            model = (bucket + offset) % count
            before, after = cover[model], cover[model] + sign
            cover[model] = after
            gained += int(gains[model]) * (int(after >= costs[model]) - int(before >= costs[model]))
            shift = worth[model, min(after, costs[model])] - worth[model, min(before, costs[model])]
            for other in offsets:
                appeal[model - other] += shift
    return best
