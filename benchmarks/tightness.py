"""How often a real attack needs exactly one change more than the radius, on MNIST pixels."""

import sys
from pathlib import Path

import numpy as np
from measure import pixels
from sklearn.linear_model import RidgeClassifier

from unswayed import NeighborsClassifier, PartitionClassifier, attack

N_QUERIES = 200
MODELS = {
    "500 neighbours": NeighborsClassifier(500),
    "1,200 ridge partitions": PartitionClassifier(RidgeClassifier(), 1200),
}


def main(data: Path) -> None:
    (X, y), (queries, _) = pixels(data, "train"), pixels(data, "test")
    for name, model in MODELS.items():
        attacks = (attack(model, X, y, query[None]) for query in queries[:N_QUERIES])
        radii, changes = np.array([(one.radius, one.changes or np.inf) for one in attacks]).T
        excess = changes - radii
        print(
            f"{name}: broken at R + 1 for {np.mean(excess == 1):.1%}, within R for "
            f"{np.mean(excess < 1):.1%}; median radius {np.median(radii):g}",
            flush=True,
        )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
