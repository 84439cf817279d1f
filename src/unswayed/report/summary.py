"""The facts of one run as plain data: what `--json` prints, and what the terminal shows."""

from dataclasses import asdict, replace
from decimal import ROUND_CEILING, Context
from typing import Any

import numpy as np

from unswayed.arrays import Array, Bools, Ints
from unswayed.report.tally import ClassTally, NumberTally
from unswayed.results import Certificate, Interval, Predictions
from unswayed.scores import certified_by_class, expected_classes, median_radius, share, steady
from unswayed.threats import Threat

Summary = dict[str, Any]


def budgets_to_show(budget: int | None, largest: int = 0) -> list[int]:
    """A few budgets around the one asked for or, without one, up to the largest radius."""
    if budget:
        return sorted({1, -(-budget // 4), -(-budget // 2), budget, 2 * budget})
    ladder = [step * 10**power for power in range(6) for step in (1, 2, 5)]
    rungs = [rung for rung in ladder if rung <= max(largest, 1)]
    return sorted({1, *rungs[-5:]})


def summarise_classes(tally: ClassTally, budget: int | None) -> Summary:
    known, cells, at = tally.labels.tolist(), tally.cells, 1 if budget is None else budget
    said, truth, plain, radius, n = (
        cells[c].to_numpy() for c in ("said", "truth", "plain", "radius", "n")
    )
    scored, right = truth >= 0, said == truth

    def overall(hits: Bools, among: Any = True) -> float | None:
        return float(n[hits & among].sum() / n[np.broadcast_to(among, n.shape)].sum())

    def by_class(hits: Bools, classes: Ints) -> list[float | None]:
        found, sizes = (np.bincount(classes + 1, n * own, len(known) + 1)[1:] for own in (hits, 1))
        return [float(hit / size) if size else None for hit, size in zip(found, sizes, strict=True)]

    def both(hits: Bools, name: str = "accuracy") -> Summary:
        shares = [one for one in by_class(hits, truth) if one is not None]
        return {name: overall(hits, scored), f"balanced_{name}": float(np.mean(shares))}

    summary = _common("classify", tally.example, budget, tally.n_queries, tally.n_abstained)
    summary |= {"certified_at": at, "certified": overall(radius >= at)}
    budgets = budgets_to_show(budget, int(radius.max()))
    summary["budgets"] = [{"budget": b, "certified": overall(radius >= b)} for b in budgets]
    columns: dict[str, Any] = {
        "label": known,
        "training_rows": np.pad(
            tally.training_counts, (0, len(known) - len(tally.training_counts))
        ).tolist(),
        "predicted": np.bincount(said, n, len(known)).astype(int).tolist(),
        "certified": by_class(radius >= at, said),
    }
    if scored.any():
        majority, compared = int(tally.training_counts.argmax()), (plain >= 0).any()
        summary |= {"scored_queries": int(n[scored].sum()), **both(right)}
        summary |= both(right & (radius >= at), "certified_accuracy")
        summary["median_radius"] = median_radius(radius[scored], right[scored], n[scored])
        summary["unprotected"] = both(plain == truth) if compared else None
        summary["majority"] = {"label": known[majority], **both(truth == majority)}
        for row in summary["budgets"]:
            row |= both(right & (radius >= row["budget"]), "certified_accuracy")
        columns |= {
            "queries": np.bincount(truth[scored], n[scored], len(known)).astype(int).tolist(),
            "accuracy": by_class(right, truth),
            "certified_accuracy": by_class(right & (radius >= at), truth),
            "unprotected_accuracy": by_class(plain == truth, truth)
            if compared
            else [None] * len(known),
        }
    summary |= _each_class_alike(columns, np.bincount(said, n * (radius >= at), len(known)))
    summary["classes"] = [
        dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)
    ]
    return summary


def _each_class_alike(columns: dict[str, Any], certified: Array) -> Summary:
    predicted, scored = np.array(columns["predicted"]), "queries" in columns
    due = (
        np.array(columns["queries"])
        if scored
        else expected_classes(np.array(columns["training_rows"]), predicted)
    )
    shares = certified_by_class(certified, predicted, due)
    shares = np.where(due > 0, shares, np.nan) if scored else shares
    name = "certified_accuracy" if scored else "certified"
    judged = np.array(columns[name], float) if scored else shares
    worst = int(np.nanargmin(judged))
    return {
        "balanced_certified": float(np.nanmean(shares)),
        "worst_class": {
            "label": columns["label"][worst],
            "predicted": int(predicted[worst]),
            name: float(judged[worst]),
        },
    }


def summarise_numbers(tally: NumberTally) -> Summary:
    summary = _common("regress", tally.example, tally.budget, tally.n_queries, tally.n_abstained)
    summary["tolerance"] = None if tally.tolerance is None else str(tally.tolerance)

    summary["unbounded"] = tally.counts["unbounded", tally.budget] / tally.n_queries
    summary["shortfall"] = _tolerance_shortfall(tally)

    def right(name: object) -> float | None:
        return tally.counts["right", name] / tally.n_scored if tally.tolerance else None

    def errors(name: str) -> Summary | None:
        known = tally.sample[name].dropna()
        return (
            {"accuracy": right(name), "median_error": float(known.median())} if len(known) else None
        )

    rows: list[Summary] = [
        {
            "budget": budget,
            "certified": tally.counts["steady", budget] / tally.n_queries,
            "median_width": float(np.median(tally.sample[budget])),
        }
        for budget in tally.budgets
    ]
    if own := errors("certified"):
        summary |= {"scored_queries": tally.n_scored, **own, "unprotected": errors("unprotected")}
        summary["majority"] = {"value": tally.typical, **(errors("majority") or {})}
        for row in rows:
            row["certified_accuracy"] = right(row["budget"])
    return summary | next(row for row in rows if row["budget"] == tally.budget) | {"budgets": rows}


def _tolerance_shortfall(tally: NumberTally) -> Summary | None:
    if tally.tolerance is None or 2 * tally.counts["steady", tally.budget] >= tally.n_queries:
        return None
    needed = float(np.quantile(tally.sample["needed"].to_numpy(), 0.5, method="higher"))
    words = f"At this budget, under half of the predictions stay within {tally.tolerance}. "
    enough = None
    if np.isfinite(needed):
        rounded = Context(2, ROUND_CEILING).create_decimal_from_float(needed * (1 + 1e-9))
        enough = str(replace(tally.tolerance, amount=float(rounded)))
    words += (
        f"Half would with --tolerance {enough}." if enough else "No tolerance is enough for half."
    )
    return {"explanation": words, "supported_budget": None, "supported_tolerance": enough}


def summarise_own_models(result: Certificate | Interval, budget: int | None) -> Summary:
    """For models trained elsewhere, where neither the training rows nor the truth is known."""
    counts = len(result), int(result.abstained.sum())
    if isinstance(result, Interval):
        rows = [{"budget": budget, "certified": share(steady(result, None))}]
        return _common("regress", result, budget, *counts) | {"budgets": rows}
    budgets = budgets_to_show(budget, int(result.radius.max()))
    rows = [{"budget": one, "certified": share(result.radius >= one)} for one in budgets]
    return _common("classify", result, budget, *counts) | {"budgets": rows}


def _common(
    task: str, result: Predictions, budget: int | None, queries: int, abstained: int
) -> Summary:
    threat = Threat(result.threat, result.unit == "contributors")
    if task == "classify":
        guarantee = f"A prediction with radius R stays the same with any R {threat.unit}"
    else:
        guarantee = (
            f"Each prediction stays between its low and high with any {budget} {threat.unit}"
        )
    trigger = f", together with {result.trigger}" if result.trigger else ""
    return {
        "task": task,
        "kind": result.kind,
        "threat": result.threat,
        "unit": result.unit,
        "budget": budget,
        "trigger": result.trigger and asdict(result.trigger),
        "guarantee": f"{guarantee} {threat.change}{trigger}. That does not say that it is right.",
        "queries": queries,
        "abstained": abstained,
    }
