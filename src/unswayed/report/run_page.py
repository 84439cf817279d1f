"""The report of `classify` and `regress`."""

from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.ticker import MaxNLocator

from unswayed.arrays import Array
from unswayed.report.page import Page, Section, key_for, new_chart
from unswayed.report.run import class_tables, headline, number_tables
from unswayed.report.summary import Summary
from unswayed.report.tally import ClassTally, NumberTally
from unswayed.report.terminal import Grid, amount, percent

_MOST_CURVES, _STEPS = 10, 400
_GOOD, _FAIR = 0.8, 0.5
NOT_GUARANTEED = [
    "That a certified prediction is right: it can be stably wrong.",
    "Anything against more changes than stated, or against changes to the queries or the settings.",
]


def write_run_report(path: Path, summary: Summary, tally: ClassTally | NumberTally) -> None:
    lines = [f"Learned from {summary['training_rows']:,} rows: {summary['method']}."]
    right = summary.get("certified_accuracy")
    if summary["shortfall"]:
        lines.append(summary["shortfall"]["explanation"])
    if isinstance(tally, ClassTally):
        curves = by_class(tally, summary["certified_at"])
        curves.tables = class_tables(summary)
        sections = [curves, weakest(tally)]
        score = summary["balanced_certified" if right is None else "balanced_certified_accuracy"]
        if "majority" in summary:
            majority = percent(summary["majority"]["accuracy"])
            lines.insert(0, f"Always giving the commonest label is right {majority} of the time.")
    else:
        sections = [_by_budget(summary), _widest(tally)]
        # Without a tolerance, nothing says whether a range is narrow enough.
        score = (
            min(summary["certified"], 1 if summary["tolerance"] else _FAIR)
            if right is None
            else right
        )
    Page(
        "Certified predictions",
        headline(summary),
        "good" if score >= _GOOD else "fair" if score >= _FAIR else "bad",
        lines,
        sections,
        [f"Stable ({summary['threat']}): {summary['guarantee']}"],
        [*NOT_GUARANTEED, "Shares are measured on these queries, and may differ on others."],
        summary["notes"],
    ).write(path)


def by_class(tally: ClassTally, budget: int) -> Section:
    cells, unit = tally.cells, tally.example.unit
    scored = bool((cells.truth >= 0).any())
    classes, n = (cells.truth if scored else cells.said).to_numpy(), cells.n.to_numpy()
    radius = np.where(cells.said == classes, cells.radius, -1)
    what = "Right and certified" if scored else "Certified"
    chart = new_chart(f"Poisoned {unit}", what)
    most = np.quantile(cells.radius.to_numpy(), 0.95, weights=n, method="inverted_cdf")
    top = max(1.3 * budget, min(most, 20 * budget) + 1, 2)
    budgets = np.unique(np.append(np.linspace(0, top, _STEPS).astype(int), budget))
    sizes = np.bincount(classes + 1, n)[1:]
    for code in np.sort(
        np.argsort(-sizes, kind="stable")[: min(_MOST_CURVES, np.count_nonzero(sizes))]
    ):
        shares = (radius[classes == code] >= budgets[:, None]) @ n[classes == code] / sizes[code]
        chart.step(budgets, shares, where="pre", label=key_for(tally.labels[code]))
    chart.axvline(budget, color="grey", linestyle=":", label=f"budget {budget:,}")
    chart.set(xlim=(0, top), ylim=(0, 1.02))
    chart.xaxis.set_major_locator(MaxNLocator(integer=True))
    whose = "rows that are predicted right and" if scored else "predictions that"
    about = f"Each line is the share of one class's {whose} cannot be changed by that much poison."
    if np.count_nonzero(sizes) > _MOST_CURVES:
        about += f" Only the {_MOST_CURVES} commonest classes are drawn."
    return Section(f"{what}, for each class", [about], chart)


def weakest(tally: ClassTally) -> Section:
    rows, labels = tally.weakest, [*tally.labels.tolist(), "-"]
    columns = {"Prediction": [labels[code] for code in rows.said], "Radius": rows.radius.tolist()}
    if (tally.cells.truth >= 0).any():
        columns["True label"] = [labels[code] for code in rows.truth]
    about = f"A radius is the number of poisoned {tally.example.unit} that cannot change the prediction."
    return Section(
        "The weakest predictions", [about], tables=[_by_row(rows["name"].to_numpy(), columns)]
    )


def _by_budget(summary: Summary) -> Section:
    chart, rows = new_chart(f"Poisoned {summary['unit']}", "Share of queries"), summary["budgets"]
    for key, name in (("certified", "certified"), ("certified_accuracy", "right and certified")):
        if rows[0].get(key) is not None:
            chart.plot(
                [row["budget"] for row in rows], [row[key] for row in rows], "o-", label=name
            )
    chart.axvline(
        summary["budget"], color="grey", linestyle=":", label=f"budget {summary['budget']:,}"
    )
    chart.set(xlim=(0, None), ylim=(0, 1.02))
    chart.xaxis.set_major_locator(MaxNLocator(integer=True))
    about = "Each prediction has a range that poison cannot push it out of. More poison widens it."
    return Section(
        "Certified, against the amount of poison", [about], chart, number_tables(summary)
    )


def _widest(tally: NumberTally) -> Section:
    rows, heads = tally.weakest, {"Prediction": "prediction", "Low": "low", "High": "high"}
    heads |= {"True value": "truth"} if tally.n_scored else {}
    columns = {head: list(map(amount, rows[key])) for head, key in heads.items()}
    about = "These have the widest ranges. A range is no confidence interval for the true value."
    return Section(
        "The weakest predictions", [about], tables=[_by_row(rows["name"].to_numpy(), columns)]
    )


def _by_row(names: Array, columns: dict[str, list[Any]]) -> Grid:
    head = "Query (from 0)" if names.dtype.kind == "i" else "File"
    return [head, *columns], list(zip(names.tolist(), *columns.values(), strict=True))
