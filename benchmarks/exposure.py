"""Audits beside the published ones, and beside the Adversarial Robustness Toolbox.

Usage: uv run --with adversarial-robustness-toolbox python benchmarks/exposure.py DATA
"""

import json
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
from art.attacks.poisoning import PoisoningAttackSVM
from art.estimators.classification import SklearnClassifier
from measure import best_times, pixels
from sklearn.svm import SVC, LinearSVC

from unswayed import audit


def command(*words):
    begun = time.perf_counter()
    program = Path(sys.executable).with_name("unswayed")
    done = subprocess.run([program, "audit", *words, "--json"], check=True, capture_output=True)
    return json.loads(done.stdout), time.perf_counter() - begun


def published(data):
    runs = {
        f"MNIST {a}-{b}": [data / "mnist.train.npz", data / "mnist.test.npz", "--classes", a, b]
        for a, b in ("17", "69", "49")
    }
    for name, target, *more in (
        ("adult", "income"),
        ("adult", "income", "--scale", "standard"),
        ("enron", "label"),
    ):
        files = [data / f"{name}.{split}.csv.gz" for split in ("train", "test")]
        runs[" ".join([name, *more])] = [*files, "--target", target, *more]
    print("| Data | Error | Sep/SD | Sep/Size | Added | Knowing test | Bound | Verdict | Time |")
    for name, words in runs.items():
        (one, seconds), (knowing, _) = command(*words), command(*words, "--attacker-knows-test")
        added = [100 * (run["attacked_error"] - run["base_error"]) for run in (one, knowing)]
        print(
            f"| {name} | {one['base_error']:.2%} | {one['sep_sd']:.2f} | {one['sep_size']:.2f} | "
            f"{added[0]:.1f} | {added[1]:.1f} | {one['upper_bound']:.0%} | "
            f"{one['verdict']} | {seconds:.0f} |",
            flush=True,
        )


def against_the_toolbox(data):
    """Five points on 100 rows. Both aim at the same 200 rows, and are scored on 1,000 others."""
    X, y = pixels(data, "train")
    rows = np.flatnonzero(np.isin(y, (4, 9)))[:1300]
    X, y = X[rows].astype(float), (y[rows] == 9).astype(int)
    train, aimed, test = slice(100), slice(100, 300), slice(300, None)
    hot, found = np.eye(2)[y], {}

    def toolbox():
        victim = SklearnClassifier(
            SVC(kernel="linear", C=1 / 9, probability=False), clip_values=(0, 1)
        )
        victim.fit(X[train], hot[train])
        attack = PoisoningAttackSVM(
            victim, 0.01, 1.0, X[train], hot[train], X[aimed], hot[aimed], 10, verbose=False
        )
        points, labels = attack.poison(X[:5], 1 - hot[:5])
        found["toolbox"] = points, labels.argmax(axis=1)

    def ours():
        best = audit(
            X[train],
            y[train],
            X[aimed],
            y[aimed],
            fraction=0.05,
            box=(0, 1),
            attacker_knows_test=True,
        ).best
        found["ours"] = best.X, best.y

    audit(X[train], y[train], X[aimed], y[aimed])
    (slow,), (quick,) = best_times(toolbox, rounds=1), best_times(ours)
    print(f"toolbox {slow:.1f} s, a whole audit {quick:.2f} s: {slow / quick:.0f} times as fast")
    for name, (points, labels) in {"clean": (X[:0], y[:0]), **found}.items():
        both, strength = (np.vstack([X[train], points]), np.append(y[train], labels)), 0.09
        victims = (
            SVC(kernel="linear", C=1 / 9),
            LinearSVC(loss="hinge", C=1 / (strength * len(both[1]))),
        )
        errors = [1 - victim.fit(*both).score(X[test], y[test]) for victim in victims]
        print(
            f"  {name}: error {errors[0]:.1%} on the toolbox's SVC, {errors[1]:.1%} on our LinearSVC"
        )


if __name__ == "__main__":
    against_the_toolbox(Path(sys.argv[1]))
    published(Path(sys.argv[1]))
