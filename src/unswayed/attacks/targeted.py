"""Find actual changes to the training table that break one certified prediction."""

from collections.abc import Callable, Iterator
from numbers import Real
from typing import Any

import numpy as np

from unswayed.attacks.goal import Goal, Victim
from unswayed.attacks.moves import Move, additions
from unswayed.attacks.on_neighbours import neighbour_plans
from unswayed.attacks.on_partitions import partition_plans
from unswayed.attacks.result import Attack
from unswayed.errors import InputError, require_count
from unswayed.models.partitions import Partitions

_RIVALS_TRIED = 30
_RIVALS_PROBED = 3


def attack_victim(
    victim: Victim, low: float | None, high: float | None, max_changes: int | None
) -> Attack:
    model, classes = victim.model, victim.job.classes
    result = model.certify(victim.query, low, high)
    (prediction,), (radius,) = result.prediction.tolist(), result.radius.tolist()
    if radius < 0:
        raise InputError(f"the prediction, {prediction}, is outside the limits already.")
    limit = 4 * radius + 20 if max_changes is None else require_count("max_changes", max_changes, 1)

    def outcome(moves: list[Move]) -> Any:
        """The prediction after these moves if it is broken, and otherwise None."""
        try:
            (after,) = victim.refit(moves).predict(victim.query).tolist()
        except ValueError:  # No table is left to fit.
            return None
        inside = (low is None or after >= low) and (high is None or after <= high)
        return None if (after == prediction if classes else inside) else after

    best: list[Move] = []
    after = None
    goals = _class_goals(victim, prediction) if classes else _number_goals(victim, low, high)
    for plan in _plans(goals, limit) if goals else ():
        if found := _shortest(plan[: len(best) - 1 if best else limit], radius + 1, outcome):
            best, after = found
        if 0 < len(best) <= radius + 1:
            break
    return Attack(
        prediction,
        radius,
        len(best) or None,
        limit,
        after,
        additions(best),
        np.array([move.remove for move in best if move.remove is not None], dtype=np.int64),
        {move.relabel: move.target for move in best if move.relabel is not None},
        victim.data.after(best) if best else None,
        result.threat,
        result.unit,
    )


def _class_goals(victim: Victim, prediction: Any) -> list[Goal]:
    """The strongest rivals first. A label that nobody has seen beats any that has no vote."""
    model = victim.model
    labels, votes = model.label_values.tolist(), model.shares(victim.query)[0]
    own = labels.index(prediction)
    ranked = sorted(set(range(len(labels))) - {own}, key=lambda code: (-votes[code], code))
    goals = [Goal(victim, prediction, labels[code], code < own) for code in ranked[:_RIVALS_TRIED]]
    if model.labels and not (model.labels.closed or model.threat.only_removes):
        unseen = labels[0] - 1 if isinstance(labels[0], Real) else "!" * (len(str(labels[0])) + 1)
        useful = not goals or not (votes[ranked[0]] or goals[0].target_wins_ties)
        goals.insert(1 if useful else len(goals), Goal(victim, prediction, unseen, True))
    return goals


def _number_goals(victim: Victim, low: float | None, high: float | None) -> list[Goal]:
    """The nearer limit first. Poison lies far out, but not so far that a learner overflows."""
    model, goals = victim.model, []
    for limit, sign in (high, 1), (low, -1):
        if limit is not None and np.isfinite(limit):
            far = 1e3 * (abs(limit) + abs(model.guess) + 1e-6)
            # Learners on a log scale are pulled down hardest by a tiny positive target.
            targets = [limit + sign * far, *[limit * 1e-6] * bool(sign < 0 < limit)][::-1]
            radius = model.certify(
                victim.query, *((None, limit) if sign > 0 else (limit, None))
            ).radius[0]
            goals += [(radius, Goal(victim, float(limit), float(one), sign < 0)) for one in targets]
    return [goal for _, goal in sorted(goals, key=lambda pair: pair[0])]


def _plans(goals: list[Goal], limit: int) -> Iterator[list[Move]]:
    """Every goal's cheapest plans before anyone's dearer ones."""
    victim, planners = goals[0].victim, []
    for place, (stage, _) in enumerate(victim.stages()):
        if isinstance(stage, Partitions):  # Each of these plans costs a refit.
            planners += [partition_plans(goal, place, limit) for goal in goals[:_RIVALS_PROBED]]
        else:
            planners += [neighbour_plans(goal, place, limit) for goal in goals]
    while planners:
        planner = planners.pop(0)
        if (plan := next(planner, None)) is not None:
            yield plan
            planners.append(planner)


def _shortest(
    plan: list[Move], least: int, outcome: Callable[[list[Move]], Any]
) -> tuple[list[Move], Any] | None:
    """A short start of the plan that works, and what it leads to. None shorter than `least` can."""
    if len(plan) < least:
        return None
    if (after := outcome(plan[:least])) is not None:
        return plan[:least], after
    failing, working = least, len(plan)
    if working == failing or (after := outcome(plan)) is None:
        return None
    while working - failing > 1:
        middle = (failing + working) // 2
        if (found := outcome(plan[:middle])) is None:
            failing = middle
        else:
            working, after = middle, found
    return plan[:working], after
