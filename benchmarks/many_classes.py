"""The default model beside its partitions alone: python many_classes.py FILE...

Each file is a CSV of numbers with no header and the label last. A fifth of its rows is held out.
"""

import math
import sys
from pathlib import Path

import pandas as pd
from sklearn.model_selection import train_test_split

from unswayed import CertifiedClassifier

SHARES = (0.001, 0.01)

if __name__ == "__main__":
    budgets = " | ".join(f"{share:.1%} | Partitions alone" for share in SHARES)
    print(f"| Data | Classes | {budgets} |\n" + "| --- " * 6 + "|")
    for path in map(Path, sys.argv[1:]):
        table = pd.read_csv(path, header=None, skipinitialspace=True)
        X, new, y, truth = train_test_split(
            table.iloc[:, :-1], table.iloc[:, -1], test_size=0.2, random_state=1
        )
        cells = []
        for budget in (math.ceil(share * len(X)) for share in SHARES):
            for settings in (None, {"features": "table"}):
                result = CertifiedClassifier(budget, settings=settings).fit(X, y).certify(new)
                right = result.prediction == truth
                cells.append(
                    f"{right.mean():.0%} / {(right & (result.radius >= budget)).mean():.0%}"
                )
        print(f"| {path.stem} | {y.nunique()} |", " | ".join(cells), "|", flush=True)
