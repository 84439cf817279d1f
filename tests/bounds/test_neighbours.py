from itertools import product

import numpy as np
import pytest
from exhaustive import line_moves, plurality_winner, true_radius

from unswayed.bounds.neighbours import Rule, ball_radii, line_radii
from unswayed.threats import THREATS, Threat

UNSEEN = -5


def first_to(size, line):
    reached = (label for place, label in enumerate(line) if line[: place + 1].count(label) == size)
    return next((label for label in reached if label is not None), None)


@pytest.mark.parametrize("by_class", [False, True])
@pytest.mark.parametrize("threat", THREATS)
def test_radius_on_a_line_equals_exhaustive_search(threat, by_class):
    rng = np.random.default_rng([len(threat), by_class])
    seen = set()
    for _ in range(700):
        n_labels, size = rng.integers(2, 5), int(rng.integers(1, 4 if by_class else 7))
        open_labels = bool(threat != "remove" and rng.random() < 0.5)
        choices = [*range(n_labels), *[None] * (threat == "relabel")]
        shares = rng.dirichlet(np.full(len(choices), 0.5))
        line = tuple(choices[c] for c in rng.choice(len(choices), rng.integers(1, 9), p=shares))

        def predict(rows, size=size):
            return first_to(size, rows) if by_class else plurality_winner(rows[:size])

        rule = Rule.under(Threat(threat), size, by_class, int(n_labels), open_labels)
        coded = np.array([[-1 if label is None else label for label in line]], np.int32)
        (winner,), (radius,) = line_radii(coded, True, rule)
        assert winner == (-1 if predict(line) is None else predict(line))
        if winner >= 0:
            moves = line_moves(threat, [*range(n_labels), *[UNSEEN] * open_labels])
            truth = true_radius(line, moves, lambda rows, w=winner: predict(rows) == w, radius + 1)
            assert radius == truth, (line, rule)
        for length in range(1 if by_class else size, len(line)):
            assert line_radii(coded[:, :length].copy(), False, rule)[1][0] <= radius
        seen.add(radius)
    assert seen >= {0, 1, 2}


@pytest.mark.parametrize("open_labels", [False, True])
@pytest.mark.parametrize("replaces", [False, True])
@pytest.mark.parametrize("n_labels", [1, 2, 3])
def test_radius_in_a_ball_equals_exhaustive_search(n_labels, replaces, open_labels):
    moves = line_moves(
        "rewrite" if replaces else "add_remove", [*range(n_labels), *[UNSEEN] * open_labels]
    )
    for counts in product(range(5), repeat=n_labels):
        if any(counts):
            ball = tuple(np.repeat(range(n_labels), counts).tolist())
            (winner,), (radius,) = ball_radii(np.array([counts]), open_labels, replaces)
            assert winner == plurality_winner(ball)

            def changes(rows):
                return {tuple(sorted(after)) for after in moves(rows)}

            assert radius == true_radius(
                ball, changes, lambda b, w=winner: plurality_winner(b) == w, 9
            )
