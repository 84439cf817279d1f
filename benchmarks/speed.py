"""Time every feature, on made-up inputs that nothing was tuned to.

Usage: python benchmarks/speed.py [features | scale | NAME ...]
"""

import sys
import tempfile
import time
import warnings
from pathlib import Path

import numpy as np
import synthetic
from features import FEATURES, Inputs, boosted
from measure import best_times, command, watch
from sklearn.ensemble import RandomForestClassifier

import unswayed

SIZES = (2_000, 100_000)


def time_in_python(name, folder, size, which):
    """In a process of its own, for the sake of its peak memory, after a small run to load the kernels."""
    for inputs in (Inputs(Path(folder), SIZES[0]), Inputs(Path(folder), int(size))):
        with warnings.catch_warnings(action="ignore"):
            (seconds,) = best_times(FEATURES[name].calls(inputs)[int(which)], rounds=1)
    print(seconds)


def features(folder, names):
    everything = [Inputs(folder, size) for size in SIZES]
    for inputs in everything:
        inputs.write()
    print(
        "| Feature | Rows | Python | Command | Baseline | Our time over its |\n"
        + "| --- " * 6
        + "|"
    )
    for name in names:
        feature = FEATURES[name]
        for inputs in everything:

            def python(which, name=name, size=inputs.size):
                _, peak, output = watch(
                    [sys.executable, __file__, "--one", name, folder, size, which], folder
                )
                return float(output.split()[-1]), peak

            through_command = ratio = ""
            if feature.command:
                seconds, peak, _ = command(
                    feature.command.format(budget=inputs.budget), inputs.folder
                )
                through_command = f"{seconds:.1f} s, {peak:.1f} GB"
            seconds, peak = python(0)
            if feature.baseline:
                ratio = f"{seconds / python(1)[0]:.2f}"
            print(
                f"| {name} | {inputs.size:,} | {seconds:.2f} s, {peak:.1f} GB | {through_command} | "
                f"{feature.baseline or ''} | {ratio} |",
                flush=True,
            )


def scale(folder):
    print(f"--help: {min(command('--help', folder)[0] for _ in range(5)):.2f} s")
    for name, size, seed in (("small", 200_000, 3), ("large", 2_000_000, 4), ("new", 100_000, 5)):
        synthetic.mixed(size, seed).to_parquet(folder / f"{name}.parquet", row_group_size=250_000)
    sample = synthetic.mixed(50_000, 6)
    X = sample.iloc[:, :20]
    for task, target, other in (("classify", "label", "price"), ("regress", "price", "label")):
        words = f"{task} {{}}.parquet new.parquet --target {target} --ignore {other} --budget 1000"
        for name in ("small", "large"):
            seconds, peak, _ = command(
                f"{words.format(name)} --save {task} --out {task}.csv", folder
            )
            print(f"{task}, {name}: {seconds:.0f} s, {peak:.1f} GB", flush=True)
        model, usual = (
            unswayed.load(folder / task),
            boosted(task == "regress").fit(X, sample[target]),
        )
        ask, times = model.certify if task == "classify" else model.interval, []
        for row in range(200):
            one = X.iloc[[row]]
            times.append(best_times(lambda: ask(one), lambda: usual.predict(one), rounds=1))  # noqa: B023
        ours, theirs = 1000 * np.median(times, axis=0)
        print(f"  one query: {ours:.1f} ms, against {theirs:.1f} ms for boosted trees", flush=True)
        if task == "classify":
            seconds, peak, _ = command(
                f"{words.format('large')} --scheduler local --out dask.csv", folder
            )
            same = (folder / "dask.csv").read_bytes() == (folder / "classify.csv").read_bytes()
            print(
                f"  on a local cluster: {seconds:.0f} s, {peak:.1f} GB in all; identical: {same}",
                flush=True,
            )
    command(
        "classify small.parquet new.parquet --target label --ignore price --budget 3 --save few",
        folder,
    )
    for name in ("small", "large"):
        seconds, peak, _ = command(f"predict few {name}.parquet --out o.parquet", folder)
        print(f"predict, {name} as the queries: {seconds:.0f} s, {peak:.2f} GB", flush=True)


def slow_update():
    rows = synthetic.points(50_010)
    X, y = rows.iloc[:, :5], rows.label
    model = unswayed.PartitionClassifier(RandomForestClassifier(50), 1_000)
    begun = time.perf_counter()
    model.fit(X[:-10], y[:-10])
    fitted = time.perf_counter()
    model.update(X, y)
    whole, part = fitted - begun, time.perf_counter() - fitted
    print(
        f"1,000 forests: fit {whole:.0f} s, 10 more rows {part:.2f} s: {whole / part:.0f} times as fast"
    )


if __name__ == "__main__":
    if sys.argv[1:2] == ["--one"]:
        sys.exit(time_in_python(*sys.argv[2:]))
    wanted = sys.argv[1:] or ["features", "scale"]
    with tempfile.TemporaryDirectory() as scratch:
        if names := [name for name in FEATURES if name in wanted or "features" in wanted]:
            features(Path(scratch), names)
        if "scale" in wanted:
            scale(Path(scratch))
            slow_update()
