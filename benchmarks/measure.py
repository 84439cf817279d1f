"""Timing and data loading that the benchmarks share."""

import resource
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np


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
