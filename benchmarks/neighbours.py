"""5,000 certified neighbours on MNIST pixels against scikit-learn's uncertified ones."""

import sys
from pathlib import Path

from measure import best_times, peak_gigabytes, pixels
from sklearn.neighbors import KNeighborsClassifier

from unswayed import NeighborsClassifier

N_NEIGHBORS = 5000


def main(data: Path) -> None:
    (X, y), (queries, _) = pixels(data, "train"), pixels(data, "test")
    NeighborsClassifier(N_NEIGHBORS).fit(X, y).certify(queries)
    memory = peak_gigabytes()
    ours, peer = best_times(
        lambda: NeighborsClassifier(N_NEIGHBORS).fit(X, y).certify(queries),
        lambda: KNeighborsClassifier(N_NEIGHBORS).fit(X, y).predict_proba(queries),
        rounds=1,
    )
    print(f"unswayed {ours:.1f} s in {memory:.2f} GB; scikit-learn {peer:.1f} s")
    print(f"{peer / ours:.1f} times as fast")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
