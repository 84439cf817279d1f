"""Count wrong certified labels under targeted attacks on planted rules.

Usage: python benchmarks/planted.py [TRIALS]
"""

import sys
import warnings
from pathlib import Path

import numpy as np
from joblib import Parallel, delayed

from unswayed import ReliableClassifier

sys.path.insert(0, str(Path(__file__).parent.parent / "tests"))
from truths import trial


def count(cases):
    totals = np.zeros(4, int)
    for hypotheses, budget, X, y, queries, truth in cases:
        with warnings.catch_warnings(action="ignore"):
            result = ReliableClassifier(hypotheses, budget).fit(X, y).certify(queries)
        wrong = result.certified & (result.prediction != truth)
        status = result.assumption.status
        totals += [result.certified.sum(), wrong.sum(), status == "refuted", status == "undecided"]
    return totals


if __name__ == "__main__":
    n_trials = int(sys.argv[1]) if len(sys.argv) > 1 else 100_000
    batches = np.array_split(np.arange(n_trials) + 10**6, 100)
    totals = sum(Parallel(-1)(delayed(count)([*map(trial, seeds.tolist())]) for seeds in batches))
    print(
        "{:,} trials: {:,} labels certified, {} wrong; {} refuted, {} undecided".format(
            n_trials, *totals
        )
    )
