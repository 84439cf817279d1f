"""A cascade: the first stage whose own radius reaches its threshold answers, or else the last."""

import numpy as np

from unswayed.arrays import Ints


def cascade(winners: Ints, radii: Ints, thresholds: Ints) -> tuple[Ints, Ints, Ints]:
    """From stages by queries: each query's winner, its radius, and the stage that answers.

    To change the answer, some stage must answer otherwise while all before it are silent. That
    costs at least the most that any one of those conditions costs, and the attacker picks the
    cheapest stage. For a stage with radius r and threshold t:

    - Silencing it takes r - t + 1 changes, and making it speak t - r. Both need its radius to move
      by at most one with each change, so only such stages may have a threshold.
    - If it now backs the answer, making it say otherwise takes r + t + 1. Every table within r of
      this one gives the answer, and every table within t of that one does not, so the two are
      more than r + t apart. That needs every change to be reversible, which removal is not.

    The last stage has no threshold, which is t = 0, and needs only to be sound.
    """
    thresholds = np.append(thresholds, 0)[:, None]
    queries = np.arange(winners.shape[1])
    answering = (radii >= thresholds).argmax(axis=0)
    answer = winners[answering, queries]
    to_turn = np.where(winners == answer, radii + thresholds + 1, np.maximum(thresholds - radii, 0))
    to_silence = np.maximum.accumulate(np.maximum(radii - thresholds + 1, 0), axis=0)
    to_turn[1:] = np.maximum(to_turn[1:], to_silence[:-1])
    return answer, np.where(answer < 0, 0, to_turn.min(axis=0) - 1), answering
