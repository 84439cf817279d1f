"""A picture of what is certified, for two features."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from unswayed.arrays import Rows
from unswayed.errors import InputError
from unswayed.reliable.classifier import ReliableClassifier, require_reliable
from unswayed.reliable.numeric import Points
from unswayed.report.terminal import plain
from unswayed.tables.targets import exact_key, match_truth

_PIXELS, _MOST_DOTS, _MOST_LABELS = 320, 3_000, 10


def plot_region(model: ReliableClassifier, X: Rows, y: Any, ax: Axes | None = None) -> Figure:
    """Shade where each label is certified, under the rows X with their labels y."""
    require_reliable(model)
    read = Points(X)
    if read.width != 2:
        raise InputError(f"a plot needs two features, not {read.width}.")
    points = read.training[read.complete]
    # Poison far outside must not shrink the picture to a dot.
    low, high = np.quantile(points, [0.005, 0.995], axis=0)
    margin = np.where(high > low, (high - low) / 8, 1.0)
    across, up = np.linspace(low - margin, high + margin, _PIXELS).T
    grid = np.stack(np.meshgrid(across, up), axis=-1).reshape(-1, 2)
    result = model.certify(pd.DataFrame(grid, columns=read.names) if read.names else grid)
    codes, labels = match_truth(y, model.classes_, exact_key)
    said, labels = match_truth(result.prediction, labels, exact_key)
    palette = colormaps["tab10"](np.arange(len(labels)) % _MOST_LABELS)
    shading = palette[said] * [1, 1, 1, 0.3]
    shading[result.abstained] = 1

    ax = ax or Figure(figsize=(6.4, 5.2), layout="constrained").subplots()
    extent = (across[0], across[-1], up[0], up[-1])
    ax.imshow(shading.reshape(_PIXELS, _PIXELS, 4), origin="lower", extent=extent, aspect="auto")
    codes = codes[read.complete]
    dots = np.flatnonzero(codes >= 0)[:: len(points) // _MOST_DOTS + 1]
    ax.scatter(points[dots, 0], points[dots, 1], s=7, c=palette[codes[dots]], linewidths=0)
    ax.set(xlim=extent[:2], ylim=extent[2:])
    names = read.names or ("feature 0", "feature 1")
    ax.set_xlabel(plain(names[0]), parse_math=False)
    ax.set_ylabel(plain(names[1]), parse_math=False)
    title = f"Correct if {result.assumption}"
    if result.assumption.status != "consistent":
        title = f"Nothing is certified: the assumption is {result.assumption.status}"
    ax.set_title(plain(title), fontsize="medium", wrap=True, parse_math=False)
    keys = [
        Patch(color=colour, alpha=0.5, label=f"certified {plain(label)[:30]}")
        for colour, label in zip(palette[:_MOST_LABELS], labels, strict=False)
    ]
    legend = ax.legend(handles=[*keys, Patch(fc="white", ec="grey", label="abstains")])
    for text in legend.get_texts():
        text.set_parse_math(False)
    figure = ax.get_figure(root=True)
    assert figure is not None
    return figure
