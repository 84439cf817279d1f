"""Regenerate the table of certified accuracy, and the figure: python results.py DATA [CIFAR].

Every figure comes from the command, run once on the full test split.
"""

import json
import math
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from baselines import best_plain_accuracy
from datasets import TASKS, read

HERE = Path(__file__).parent
FIGURE = HERE.parent / "docs" / "curves.svg"
# Published results of partition methods, as (budget, certified accuracy).
PUBLISHED = {"mnist": [(480, 0.65)], "cifar10": [(50, 0.16), (50, 0.19)]}
IMAGE_RUNS = [
    ("mnist", "default", ["--budget", "480"]),
    ("mnist", "mnist.toml", ["--budget", "480", "--settings", HERE / "settings/mnist.toml"]),
    ("mnist", "relabel", ["--budget", "2000", "--threat", "relabel"]),
    ("cifar10", "cifar10.toml", ["--budget", "50", "--settings", HERE / "settings/cifar10.toml"]),
]


def run(
    task: str, folder: Path, name: str, *options: Any
) -> tuple[dict[str, Any], pd.DataFrame, float]:
    files = [next(folder.glob(f"{name}.{split}.*")) for split in ("train", "test")]
    with tempfile.TemporaryDirectory() as scratch:
        out, begun = Path(scratch) / "out.csv", time.perf_counter()
        command = [sys.executable, "-m", "unswayed", task, *files, *options, "--json", "--out", out]
        printed = subprocess.run(list(map(str, command)), check=True, capture_output=True).stdout
        return json.loads(printed), pd.read_csv(out), time.perf_counter() - begun


def images(folders: dict[str, Path]) -> None:
    print(
        "| Data | Model | Budget | Right | Certified | Median radius | Seconds |\n"
        + "| --- " * 7
        + "|"
    )
    figure, axes = plt.subplots(1, len(folders), figsize=(4.5 * len(folders), 3.2), squeeze=False)
    plots = dict(zip(folders, axes[0], strict=True))
    for name, label, options in IMAGE_RUNS:
        if name in folders:
            summary, out, seconds = run("classify", folders[name], name, *options)
            shares = f"{summary['accuracy']:.2%} | {summary['certified_accuracy']:.2%}"
            rest = f"{summary['median_radius']:,.0f} | {seconds:.0f}"
            print(f"| {name} | {label} | {options[1]} | {shares} | {rest} |", flush=True)
            truth = np.load(folders[name] / f"{name}.test.npz")["y"]
            radii = np.where(out.prediction == truth, out.radius, -1)
            budgets = np.linspace(0, np.quantile(radii, 0.97) * 1.1, 150)
            plots[name].plot(budgets, 100 * (radii >= budgets[:, None]).mean(axis=1), label=label)
    for name, plot in plots.items():
        budgets, shares = np.array(PUBLISHED[name]).T
        plot.plot(budgets, 100 * shares, "kx", label="published")
        plot.set(
            title=name.upper(),
            xlabel="poisoned rows",
            ylabel="certified accuracy, %",
            ylim=(0, 100),
        )
        plot.legend(frameon=False, fontsize=8)
    figure.tight_layout()
    with plt.rc_context({"svg.hashsalt": "0", "svg.fonttype": "none"}):
        figure.savefig(FIGURE, metadata={"Date": None, "Creator": None})


def tables(data: Path) -> None:
    print(
        "\n| Data | Certified at 1% | At 4% | Right, small or no budget | scikit-learn |\n"
        + "| --- " * 5
        + "|"
    )
    for name, task in TASKS.items():
        X, y = read(data, name, "train")
        command = "regress" if task.tolerance else "classify"
        options = ["--target", task.target, *(["--ignore", *task.ignore] if task.ignore else [])]
        options += ["--tolerance", task.tolerance] if task.tolerance else []
        key = "certified_accuracy" if task.tolerance else "balanced_certified_accuracy"
        shares = [
            run(command, data, name, *options, "--budget", math.ceil(share * len(X)))[0][key]
            for share in (0.01, 0.04)
        ]
        shares.append(
            run(command, data, name, *options, *["--budget", 5] * bool(task.tolerance))[0][
                "accuracy"
            ]
        )
        shares.append(best_plain_accuracy(task, X, y, *read(data, name, "test")))
        print(f"| {name} |", " | ".join(f"{share:.1%}" for share in shares), "|", flush=True)


if __name__ == "__main__":
    tables(Path(sys.argv[1]))
    print()
    images(dict(zip(("mnist", "cifar10"), map(Path, sys.argv[1:]), strict=False)))
