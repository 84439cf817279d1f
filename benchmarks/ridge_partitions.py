"""1,200 ridge partitions on MNIST pixels against the plain scikit-learn loop."""

import sys
from pathlib import Path

import numpy as np
from measure import best_times, peak_gigabytes, pixels
from sklearn.linear_model import RidgeClassifier

from unswayed import PartitionClassifier

N_PARTITIONS = 1200


def main(data: Path) -> None:
    (X, y), (queries, _) = pixels(data, "train"), pixels(data, "test")
    model = PartitionClassifier(RidgeClassifier(), n_partitions=N_PARTITIONS)
    model.fit(X, y).certify(queries)
    memory, partitions = peak_gigabytes(), model.partitions_
    votes = np.empty((len(queries), N_PARTITIONS), dtype=np.int64)

    def loop() -> None:
        for partition in range(N_PARTITIONS):
            rows = np.flatnonzero(partitions == partition)
            votes[:, partition] = RidgeClassifier().fit(X[rows], y[rows]).predict(queries)

    ours, plain = best_times(lambda: model.fit(X, y).certify(queries), loop)
    print(f"unswayed {ours:.2f} s in {memory:.2f} GB; scikit-learn loop {plain:.2f} s")
    print(f"{plain / ours:.1f} times as fast; {(model.votes(queries) != votes).sum()} votes differ")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
