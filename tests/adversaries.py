"""Hard cases for the Occam learner. Each returns whether one run ended with a bad hypothesis."""

import warnings
from functools import cache
from itertools import product

import numpy as np

from unswayed import Conjunctions, MaliciousOracles, OccamClassifier, Rules
from unswayed.limits.oracles import from_points

ERROR = 0.1


def fit(hypotheses, noise, oracles, rows):
    with warnings.catch_warnings(action="ignore"):
        return OccamClassifier(hypotheses, ERROR, noise).fit(*oracles.sample(rows))


@cache
def barely_bad_rules(count):
    """Points 0-99 are positive and 100 negative. Each rival drops its own tenth of the positives."""
    tables = np.tile(np.arange(103) < 100, (count, 1))
    tables[:-1, :100] = np.random.default_rng(0).random((count - 1, 100)).argsort() >= 100 * ERROR
    tables[:-1, 101] = tables[-1, 102] = True
    return Rules([lambda X, table=table: table[X[:, 0].astype(int)] * 1 for table in tables])


def crowd(seed, rows, noise, count):
    """Every malicious row is a mistake for the truth, which comes last, and for no rival."""
    oracles = MaliciousOracles(
        [[100]], np.arange(100)[:, None], noise, lambda t: [102 - t.label], seed
    )
    model = fit(barely_bad_rules(count), noise, oracles, rows)
    return model.chosen_ != count - 1 or not model.accepted_


def leader(seed, rows, noise, bits=6):
    """The truth is x0. The adversary backs whichever barely bad conjunction is ahead so far."""
    points = np.array(list(product((0, 1), repeat=bits)))
    weights = np.where(points[:, 1:], 1 - ERROR, ERROR).prod(axis=1)
    negatives, positives = (from_points(points, weights * (points[:, 0] == c)) for c in (0, 1))

    def adversary(turn):
        best = 1 + turn.X[turn.y == 1, 1:].sum(axis=0).argmax()
        return np.arange(bits) != (0 if turn.label else best)

    model = fit(
        Conjunctions(bits),
        noise,
        MaliciousOracles(negatives, positives, noise, adversary, seed),
        rows,
    )
    wrong = model.predict(points) != points[:, 0]
    errors = [weights @ (wrong & (points[:, 0] == label)) for label in (0, 1)]
    return max(errors) >= ERROR - 1e-9 or not model.accepted_
