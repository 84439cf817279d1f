"""The benchmark tables: their targets, what counts as right, and how to read them."""

from pathlib import Path
from typing import NamedTuple

import pandas as pd

from unswayed.scores import Tolerance


class Task(NamedTuple):
    target: str
    tolerance: str | None = None
    ignore: tuple[str, ...] = ()

    @property
    def within(self) -> Tolerance:
        """Labels 0 and 1, regressed as numbers, are right on their own side of a half."""
        return Tolerance.parse(self.tolerance or "0.4999")


TASKS = {
    "ames": Task("SalePrice", "15%"),
    "austin": Task("latestPrice", "15%"),
    "diamonds": Task("price", "15%"),
    "life": Task("Life expectancy", "3"),
    "spambase": Task("spam"),
    "adult": Task("income"),
    "sms": Task("label"),
    "enron": Task("label"),
    "youtube": Task("spam", ignore=("author",)),
}


def read(data: Path, name: str, split: str) -> tuple[pd.DataFrame, pd.Series]:
    frame = pd.read_csv(data / f"{name}.{split}.csv.gz").drop(columns=list(TASKS[name].ignore))
    return frame, frame.pop(TASKS[name].target)
