"""The six certified regressors: certified accuracy at budgets of 0, 1% and 4% of the rows.

Each cell's size is the best of a small grid on 300 held-out training rows.
At most 1,000 test rows are scored.
"""

import math
import sys
import warnings
from pathlib import Path
from typing import Any

import numpy as np
from datasets import TASKS, read

from unswayed import CertifiedRegressor, NeighborsRegressor
from unswayed.features.vectors import TableVectors

NAMES = ("ames", "austin", "diamonds", "life", "spambase")
SHARES = (0, 0.01, 0.04)
METHODS = ("kNN-CR", "rNN-CR", "PCR", "OCR", "W-PCR", "W-OCR")
HELD_OUT, MOST_QUERIES = 300, 1000
NEAR = {"features": "logs", "metric": "manhattan"}


def grid(method: str, budget: int, X: Any, y: Any) -> list[dict[str, Any]]:
    counts = [factor * budget | 1 for factor in (5, 12)] if budget else [5]
    if method == "kNN-CR":
        return [{"method": "neighbors", "n_neighbors": count} | NEAR for count in counts]
    if method == "rNN-CR":
        vectors = TableVectors("logs")(X)
        near = NeighborsRegressor(metric="manhattan").fit(vectors, y)
        lines = np.array([near.model_.model.nearest(vectors[[row]])[1] for row in range(40)])
        radii = [np.median(lines[:, min(count + 9, len(X) - 1)]) for count in counts]
        return [{"method": "neighbors", "radius": float(radius)} | NEAR for radius in radii]
    layout = {"method": "partitions", "spread": 2 if "OCR" in method else 1}
    if not method.startswith("W-"):
        return [layout | {"n_partitions": count} for count in counts]
    options = []
    for count in counts:
        inner = int(np.clip(count // 41, 3, 127)) | 1
        costs = {
            "max_cost": inner // 2 + 1,
            "covering": inner == 3,
            "n_partitions": count // inner | 1,
        }
        options.append(layout | costs | {"learner": "neighbors", "n_neighbors": inner} | NEAR)
    return options


def certified_accuracy(name: str, settings: dict[str, Any], share: float, *split: Any) -> float:
    X, y, queries, truth = split
    model = CertifiedRegressor(settings=settings).fit(X, y)
    radius = model.certify(queries, *TASKS[name].within.around(truth.to_numpy())).radius
    return float(np.mean(radius >= math.ceil(share * len(X))))


def main(data: Path, *names: str) -> None:
    warnings.simplefilter("ignore")
    print("| Data |", " | ".join(METHODS), "|\n" + "| --- " * (len(METHODS) + 1) + "|")
    for name in names or NAMES:
        X, y = read(data, name, "train")
        test = [part[:MOST_QUERIES] for part in read(data, name, "test")]
        held = HELD_OUT
        tuning = X[held:], y[held:], X[:held], y[:held]
        cells = []
        for method in METHODS:
            figures = []
            for share in SHARES:
                options = grid(method, math.ceil(share * len(X)), X, y)
                best = max(options, key=lambda one: certified_accuracy(name, one, share, *tuning))
                figures.append(f"{100 * certified_accuracy(name, best, share, X, y, *test):.0f}")
            cells.append(" / ".join(figures))
        print(f"| {name} |", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]), *sys.argv[2:])
