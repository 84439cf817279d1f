"""A cascade of real neighbour rules on one line of rows, against every attack."""

import numpy as np
import pytest
from exhaustive import line_moves, true_radius

from unswayed.bounds.cascade import cascade
from unswayed.bounds.neighbours import Rule, line_radii
from unswayed.threats import Threat


@pytest.mark.parametrize("threat", ["add_remove", "rewrite", "relabel"])
def test_radius_is_never_above_exhaustive_search(threat):
    rng, tight, largest = np.random.default_rng(len(threat)), [], 0
    for _ in range(400):
        kinds = [
            (int(rng.integers(1, 5 if c else 8)), c) for c in rng.random(rng.integers(2, 4)) < 0.4
        ]
        rules = [Rule.under(Threat(threat), size, bool(c), 2, False) for size, c in kinds]
        thresholds = rng.integers(1, 3, len(rules) - 1)

        def ask(line, rules=rules, thresholds=thresholds):
            coded = np.array([[-1 if label is None else label for label in line]], np.int32)
            stages = np.array([line_radii(coded, True, rule) for rule in rules])
            return [found[0] for found in cascade(stages[:, 0], stages[:, 1], thresholds)]

        line = tuple((rng.random(rng.integers(3, 9)) < rng.choice([0.1, 0.9])).astype(int).tolist())
        winner, radius, _ = ask(line)
        moves = line_moves(threat, [0, 1])
        truth = true_radius(
            line, moves, lambda rows, w=winner, ask=ask: ask(rows)[0] == w, radius + 1
        )
        assert radius <= truth, (line, rules, thresholds)
        tight.append(radius == truth)
        largest = max(largest, radius)
    assert np.mean(tight) > 0.5
    assert largest >= 2


def test_an_accurate_stage_that_disagrees_costs_the_threshold():
    winners, radii = np.array([[0, 0, 0], [1, 0, 1]]), np.array([[10, 10, 2], [0, 99, 5]])
    assert np.array(cascade(winners, radii, np.array([3]))).tolist() == [
        [0, 0, 1],
        [7, 13, 0],
        [0, 0, 1],
    ]
