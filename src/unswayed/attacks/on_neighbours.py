"""Plan an attack on neighbours, by carrying out the cheapest one that their bound considers."""

from collections.abc import Iterator

import numpy as np

from unswayed.attacks.goal import Goal
from unswayed.attacks.moves import Move
from unswayed.bounds.neighbours import window_costs


def neighbour_plans(goal: Goal, place: int, limit: int) -> Iterator[list[Move]]:
    victim = goal.victim
    stage, seen = victim.stages()[place]
    rows, distances, targets = stage.nearest(seen)
    sides, threat = goal.sides(targets), stage.threat
    if stage.radius is not None:
        window = int(np.searchsorted(distances, stage.radius, side="right"))
        removals = limit * threat.only_removes
    else:
        # Against one rival, every other label is as good as none.
        winner = int(goal.target_wins_ties)
        line = np.array([-1, winner, 1 - winner], np.int32)[sides]
        rule = stage.rule._replace(n_labels=2, open_labels=False)
        costs = window_costs(line, True, rule, winner)[0]
        window, cost = int(costs.argmin()), int(costs.min())
        if rule.by_class:
            removals = int((sides[:window] > 0).sum()) - rule.size + 1
        else:
            removals = cost if window == len(line) else (cost + window - rule.size) // 2

    backers = rows[:window][sides[:window] > 0].tolist()
    if threat.replaces:
        others = rows[(sides == 0) | ((sides > 0) & (np.arange(len(rows)) >= window))].tolist()
        yield [Move(relabel=row, target=goal.target) for row in (backers + others)[:limit]]
    if not threat.trusts_features:
        copies = [Move(rows=victim.row, target=goal.target)] * (limit * (not threat.only_removes))
        yield ([Move(remove=row) for row in backers[: max(removals, 0)]] + copies)[:limit]
