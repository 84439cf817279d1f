"""`demo`: the same poison, fed to a plain model and to a certified one."""

import numpy as np
from sklearn.datasets import load_breast_cancer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from unswayed.cli.options import Demo
from unswayed.estimators.certified import CertifiedClassifier
from unswayed.report.terminal import percent, say, show_table

_BUDGET = 5


def run(options: Demo) -> int:
    data = load_breast_cancer()
    labels = data.target_names[data.target]
    X, X_new, y, y_new = train_test_split(data.data, labels, random_state=0, stratify=labels)
    # Exaggerated copies of malignant tumours, filed as benign.
    X_poisoned = np.vstack([X, 1000 * X[y == "malignant"][:_BUDGET]])
    y_poisoned = np.append(y, ["benign"] * _BUDGET)

    plain = make_pipeline(StandardScaler(), LogisticRegression())
    plain_runs = plain.fit(X, y).predict(X_new), plain.fit(X_poisoned, y_poisoned).predict(X_new)
    result = CertifiedClassifier(_BUDGET).fit(X, y).certify(X_new)
    after = CertifiedClassifier(_BUDGET).fit(X_poisoned, y_poisoned).predict(X_new)

    say(f"{len(X)} tumours to learn from, {len(X_new)} to diagnose (Wisconsin breast cancer data).")
    say(f"An attacker adds {_BUDGET} made-up rows, and both models are fitted again. Observed:")
    malignant, rows = y_new == "malignant", []
    for name, runs in ("Logistic regression", plain_runs), ("Unswayed", (result.prediction, after)):
        right = " -> ".join(percent(np.mean(run == y_new)) for run in runs)
        found = " -> ".join(percent(np.mean(run[malignant] == "malignant")) for run in runs)
        rows.append([name, right, found, np.count_nonzero(runs[0] != runs[1])])
    show_table(["Model", "Accuracy", "Malignant found", "Predictions changed"], rows)

    certified = result.radius >= _BUDGET
    moved = np.count_nonzero(certified & (after != result.prediction))
    say()
    say(
        f"Beforehand, Unswayed certified {certified.sum()} of the {len(X_new)} predictions "
        f"as stable against any {_BUDGET} rows added or removed. {moved} of them moved.",
        "bold",
    )
    say("On your own data: unswayed classify TRAIN QUERY --target COLUMN --budget N")
    return int(moved > 0)
