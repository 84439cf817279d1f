"""Timing and data loading that the benchmarks share."""

import resource
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import psutil


def best_times(*contenders: Callable[[], Any], rounds: int = 3) -> list[float]:
    """Each contender's least time. They take turns, so that a noisy spell hits them all."""
    times = np.empty((rounds, len(contenders)))
    for turn in range(rounds):
        for place, contender in enumerate(contenders):
            begun = time.perf_counter()
            contender()
            times[turn, place] = time.perf_counter() - begun
    return times.min(axis=0).tolist()


def peak_gigabytes() -> float:
    """The most memory that this process has held so far."""
    unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e9


def pixels(data: Path, split: str) -> tuple[np.ndarray, np.ndarray]:
    """MNIST as rows of float32 in [0, 1], and its labels."""
    with np.load(data / f"mnist.{split}.npz") as arrays:
        return arrays["x"].reshape(-1, 784).astype(np.float32) / 255, arrays["y"]


def watch(words: list[Any], folder: Path) -> tuple[float, float, str]:
    """Run a program: its seconds, the peak gigabytes of it and its children together, and its output."""
    begun, peak = time.perf_counter(), 0
    with tempfile.TemporaryFile("w+") as output:
        process = psutil.Popen(list(map(str, words)), cwd=folder, stdout=output, stderr=output)
        while process.poll() is None:
            with suppress(psutil.Error):
                family = [process, *process.children(recursive=True)]
                peak = max(peak, sum(member.memory_info().rss for member in family))
            with suppress(psutil.TimeoutExpired):
                process.wait(0.02 + (time.perf_counter() - begun) / 200)
        seconds = time.perf_counter() - begun
        output.seek(0)
        if process.returncode:
            raise RuntimeError(f"{words} failed: {output.read()}")
        return seconds, peak / 1e9, output.read()


def command(words: str, folder: Path) -> tuple[float, float, str]:
    return watch([Path(sys.executable).with_name("unswayed"), *words.split()], folder)
