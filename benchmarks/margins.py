"""The local and global margins on MNIST.

Usage: python benchmarks/margins.py DATA
"""

import sys
import time
from pathlib import Path

import numpy as np
from measure import pixels

from unswayed import GlobalMarginClassifier, LocalMarginClassifier, ShapeFeatures

if __name__ == "__main__":
    (X, y), (queries, truth) = (pixels(Path(sys.argv[1]), split) for split in ("train", "test"))
    shapes = [ShapeFeatures().transform(rows.reshape(-1, 28, 28)) for rows in (X, queries)]
    print("| Margin | Features | Budget | Answers | Right, of those | 1/c_low | 1/c_high | Time |")
    for estimator, name, (rows, asked), budget in (
        (LocalMarginClassifier, "pixels", (X, queries), 10),
        (LocalMarginClassifier, "shapes", shapes, 10),
        (LocalMarginClassifier, "shapes", shapes, 100),
        (GlobalMarginClassifier, "shapes", shapes, 10),
        (GlobalMarginClassifier, "shapes", shapes, 100),
    ):
        begun = time.perf_counter()
        result = estimator(budget).fit(rows, y).certify(asked)
        seconds, answered = time.perf_counter() - begun, ~result.abstained
        low, high = (np.median(1 / c[answered]) for c in (result.c_low, result.c_high))
        print(
            f"| {estimator.__name__.removesuffix('MarginClassifier')} | {name} | {budget} | "
            f"{answered.mean():.1%} | {(result.prediction == truth)[answered].mean():.2%} | "
            f"{low:.3g} | {high:.3g} | {seconds:.0f} s |",
            flush=True,
        )
