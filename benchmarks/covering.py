"""OCR and W-OCR on 1,000 diamonds against one HiGHS call for each query."""

import sys
import time
from pathlib import Path

import numpy as np
from datasets import read

from unswayed import CertifiedRegressor
from unswayed.bounds.covering import solve
from unswayed.bounds.ensemble import takeover
from unswayed.models.base import Question

N_QUERIES = 1000
LAYOUT = {"method": "partitions", "n_partitions": 25, "spread": 3}
INNER = {"learner": "neighbors", "n_neighbors": 15, "features": "logs"}


def main(data: Path) -> None:
    (X, y), (queries, truth) = read(data, "diamonds", "train"), read(data, "diamonds", "test")
    queries, high = queries[:N_QUERIES], 1.15 * truth.to_numpy()[:N_QUERIES]
    for name, max_cost in ("OCR", 1), ("W-OCR", 2):
        model = CertifiedRegressor(settings=LAYOUT | INNER | {"max_cost": max_cost}).fit(X, y)
        ((stage, seen),) = model.model_.leaves(model.model_.read(queries))
        ballots, ensemble = stage._ballots(seen, stage.votes(seen), Question()), stage.ensemble
        low = np.full(N_QUERIES, -np.inf)
        ensemble.radius_within(ballots, low, high)
        begun = time.perf_counter()
        radii = ensemble.radius_within(ballots, low, high)
        ours, begun = time.perf_counter() - begun, time.perf_counter()

        asked, solved = np.flatnonzero(radii >= 0), []
        for query in asked:
            inside = ballots.highs[query] <= high[query]
            gains, need = takeover((~inside[:, 0]).astype(int), 0)
            costs = np.maximum(inside.sum(axis=1), 1)
            solved.append(solve(gains, costs, ensemble.offsets, need, costs.sum()) - 1)
        plain = time.perf_counter() - begun
        below = np.count_nonzero(radii[asked] < solved)
        print(
            f"{name}: {ours:.2f} s; HiGHS {plain:.1f} s; {plain / ours:.0f} times; {below} radii lower"
        )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
