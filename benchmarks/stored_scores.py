"""Spread with run-off from stored scores, against one argmax over the same array."""

import sys
from pathlib import Path

import numpy as np
from measure import best_times, pixels
from sklearn.linear_model import RidgeClassifier

from unswayed import Partitioning


def main(data: Path) -> None:
    (X, y), (queries, _) = pixels(data, "train"), pixels(data, "test")
    plan = Partitioning(n_partitions=50, spread=16)
    models = [RidgeClassifier(30).fit(X[rows], y[rows]) for rows in plan.assign(X, y)]
    scores = np.stack([model.decision_function(queries) for model in models], axis=1)
    ours, argmax = best_times(
        lambda: plan.certify_scores(scores, "runoff"), lambda: scores.argmax(axis=2), rounds=5
    )
    print(
        f"{scores.shape}: unswayed {ours:.2f} s; argmax {argmax:.2f} s; {ours / argmax:.1f} times"
    )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
