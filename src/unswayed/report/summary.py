"""The facts of one run as plain data: what `--json` prints, and what the terminal shows."""

from dataclasses import asdict
from typing import Any

import numpy as np

from unswayed.arrays import Array, Bools, Floats, Ints
from unswayed.results import Certificate, Interval, Predictions
from unswayed.scores import Tolerance, balanced_share, median_radius, share, steady
from unswayed.tables.targets import exact_key, match_labels
from unswayed.threats import Threat

Summary = dict[str, Any]


def budgets_to_show(budget: int | None, largest: int = 0) -> list[int]:
    """A few budgets around the one asked for or, without one, up to the largest radius."""
    if budget:
        return sorted({1, -(-budget // 4), -(-budget // 2), budget, 2 * budget})
    ladder = [step * 10**power for power in range(6) for step in (1, 2, 5)]
    rungs = [rung for rung in ladder if rung <= max(largest, 1)]
    return sorted({1, *rungs[-5:]})


def summarise_classes(
    result: Certificate,
    budget: int | None,
    labels: Array,
    training_counts: Ints,
    truth: Ints | None,
    unprotected: Array | None,
) -> Summary:
    """`truth` holds places in `labels`, or -1 where a query has none."""
    known = labels.tolist()
    predicted = match_labels(result.prediction.tolist(), known, exact_key)
    at = 1 if budget is None else budget
    summary = _common("classify", result, budget)
    summary |= {"certified_at": at, "certified": share(result.radius >= at)}
    budgets = budgets_to_show(budget, int(result.radius.max()))
    summary["budgets"] = [{"budget": b, "certified": share(result.radius >= b)} for b in budgets]
    summary["classes"] = [
        {
            "label": label,
            "training_rows": int(training_counts[code]),
            "predicted": len(radii := result.radius[predicted == code]),
            "certified": share(radii >= at),
        }
        for code, label in enumerate(known)
    ]
    if truth is None or unprotected is None:
        return summary

    scored = truth >= 0
    truth, radius = truth[scored], result.radius[scored]
    right = predicted[scored] == truth
    plain_right = match_labels(unprotected.tolist(), known, exact_key)[scored] == truth
    majority = int(training_counts.argmax())

    def both(hits: Bools, name: str = "accuracy") -> Summary:
        return {name: share(hits), f"balanced_{name}": balanced_share(hits, truth)}

    summary |= {"scored_queries": len(truth), **both(right)}
    summary |= both(right & (radius >= at), "certified_accuracy")
    summary["median_radius"] = median_radius(radius, right)
    summary["unprotected"] = both(plain_right)
    summary["majority"] = {"label": known[majority], **both(truth == majority)}
    for row in summary["budgets"]:
        row |= both(right & (radius >= row["budget"]), "certified_accuracy")
    for code, row in enumerate(summary["classes"]):
        own = truth == code
        row |= {
            "queries": int(own.sum()),
            "accuracy": share(right[own]),
            "certified_accuracy": share((right & (radius >= at))[own]),
            "unprotected_accuracy": share(plain_right[own]),
        }
    return summary


def summarise_numbers(
    results: list[Interval],
    budget: int,
    tolerance: Tolerance | None,
    typical: float,
    truth: Floats | None,
    unprotected: Floats | None,
) -> Summary:
    """`results` are at several budgets, `budget` among them; `typical` is the training median."""
    result = next(one for one in results if one.budget == budget)
    summary = _common("regress", result, budget)
    summary["tolerance"] = None if tolerance is None else str(tolerance)
    rows = [
        {
            "budget": one.budget,
            "certified": share(steady(one, tolerance)),
            "median_width": float(np.median(one.high - one.low)),
        }
        for one in results
    ]
    if truth is not None and unprotected is not None:
        scored = ~np.isnan(truth)
        actual = truth[scored]

        def within(low: Floats, high: Floats) -> float | None:
            if tolerance is None:
                return None
            return share(tolerance.holds(low[scored], high[scored], actual))

        def errors(values: Floats) -> Summary:
            error = float(np.median(np.abs(values[scored] - actual)))
            return {"accuracy": within(values, values), "median_error": error}

        summary |= {"scored_queries": len(actual), **errors(result.prediction)}
        summary["unprotected"] = errors(unprotected)
        summary["majority"] = {"value": typical, **errors(np.full(len(truth), typical))}
        for row, one in zip(rows, results, strict=True):
            row["certified_accuracy"] = within(one.low, one.high)
    return summary | next(row for row in rows if row["budget"] == budget) | {"budgets": rows}


def summarise_outside(result: Certificate | Interval, budget: int | None) -> Summary:
    """For models trained elsewhere, where neither the training rows nor the truth is known."""
    if isinstance(result, Interval):
        rows = [{"budget": budget, "certified": share(steady(result, None))}]
        return _common("regress", result, budget) | {"budgets": rows}
    budgets = budgets_to_show(budget, int(result.radius.max()))
    rows = [{"budget": one, "certified": share(result.radius >= one)} for one in budgets]
    return _common("classify", result, budget) | {"budgets": rows}


def _common(task: str, result: Predictions, budget: int | None) -> Summary:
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
        "queries": len(result),
        "abstained": int(result.abstained.sum()),
    }
