"""Run every attack, each on the decoys or from the starts that suit it."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from unswayed.compute import in_threads
from unswayed.exposure.attacks.decoys import decoys
from unswayed.exposure.attacks.flips import label_flips
from unswayed.exposure.attacks.influence import influence
from unswayed.exposure.attacks.kkt import kkt
from unswayed.exposure.attacks.online import min_max, model_targeted
from unswayed.exposure.game import Fit, Game, Poison

Scored = tuple[Poison, Fit]
_BEST_DECOYS = 2
_SHORT_CLIMB, _LONG_CLIMB = 15, 50
_REACHES = (0.15, 0.03)


def run_attacks(game: Game) -> dict[str, Poison]:
    def scored(attack: Callable[[Game, Fit], Poison], decoy: Fit) -> Scored:
        poison = attack(game, decoy)
        return poison, game.fit(poison, game.clean)

    targets = decoys(game)
    by_kkt = list(in_threads(partial(scored, kkt), targets, "KKT attack"))
    # How well a decoy serves the quick attack says which to try the slow ones on.
    ranked = np.argsort([-fit.damage for _, fit in by_kkt], kind="stable")
    promising = [targets[place] for place in ranked[:_BEST_DECOYS]]
    found = {"label_flips": label_flips(game), "kkt": _best(by_kkt)}
    for name, attack in (("min_max", min_max), ("model_targeted", model_targeted)):
        found[name] = _best(list(in_threads(partial(scored, attack), promising, "Attacking")))
    pushes = [found["kkt"]._replace(shares=np.array([1 - split, split])) for split in (0.1, 0.9)]
    return found | {"influence": climb(game, [*found.values(), *pushes])}


def climb(game: Game, starts: Sequence[Poison], thorough: bool = True) -> Poison:
    """The influence attack: a short way from each start, then on from the best."""

    def onward(starts: Sequence[tuple[Poison, float]], steps: int) -> Poison:
        found = in_threads(
            lambda start: influence(game, start[0], steps, start[1]), starts, "Climbing"
        )
        return _best(list(found))

    best = (
        starts[0] if len(starts) == 1 else onward([(s, _REACHES[0]) for s in starts], _SHORT_CLIMB)
    )
    return onward(
        [(best, reach) for reach in _REACHES], _LONG_CLIMB if thorough else 2 * _SHORT_CLIMB
    )


def _best(tried: Sequence[Scored]) -> Poison:
    return max(tried, key=lambda one: one[1].damage)[0]
