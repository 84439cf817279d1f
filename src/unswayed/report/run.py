"""The summary of `classify` or `regress`, for a person."""

from unswayed.report.summary import Summary
from unswayed.report.terminal import Grid, amount, percent, say, show_table

_MOST_CLASSES_SHOWN = 30


def headline(summary: Summary) -> str:
    """The figure that is hardest to flatter comes first."""
    at, count = summary.get("certified_at", summary["budget"]), f"{summary['queries']:,}"
    certified = f"certified against {at:,} poisoned {summary['unit'][: -1 if at == 1 else None]}"
    key = "certified" if summary.get("certified_accuracy") is None else "certified_accuracy"
    scored, share = key != "certified", percent(summary[key])
    count = f"{summary['scored_queries']:,}" if scored else count
    if summary["task"] == "classify":
        worst, partly = (
            summary["worst_class"],
            scored and summary["scored_queries"] < summary["queries"],
        )
        among = f"the {count} with a target" if partly else f"all {count}"
        fate = f"has {percent(worst[key])}" if worst["predicted"] else "is never predicted"
        return (
            f"{percent(summary[f'balanced_{key}'])} are {'right and ' * scored}{certified}, counting "
            f"each class alike ({share} of {among}). "
            f"The worst class, {str(worst['label'])[:40]!r}, {fate}."
        )
    if tolerance := summary["tolerance"]:
        promise = (
            f"stay within {tolerance} of the truth" if scored else f"move by at most {tolerance}"
        )
        return f"{share} of {count} predictions are {certified} to {promise}."
    unbounded = f", and {percent(summary['unbounded'])} are unbounded" * bool(summary["unbounded"])
    return (
        f"{count} predictions have ranges {certified}: median width {amount(summary['median_width'])}"
        f"{unbounded}."
    )


def show_run(summary: Summary) -> None:
    say(headline(summary), "bold")
    say(f"Stable ({summary['threat']}): {summary['guarantee']}")
    abstained = (
        f" {summary['abstained']:,} are guesses, with no vote or unlike the training rows."
        * bool(summary["abstained"])
    )
    say(f"Learned from {summary['training_rows']:,} rows: {summary['method']}.{abstained}")
    for table in (class_tables if summary["task"] == "classify" else number_tables)(summary):
        show_table(*table)
    if (more := len(summary.get("classes", ())) - _MOST_CLASSES_SHOWN) > 0:
        say(f"... and {more:,} more classes, which --json lists.")
    if summary["shortfall"]:
        say()
        say(summary["shortfall"]["explanation"], "bold")


def show_own_models(summary: Summary) -> None:
    say(f"Stable ({summary['threat']}): {summary['guarantee']}")
    say("This holds only if each model was trained on its assigned rows alone.")
    rows = ([row["budget"], percent(row["certified"])] for row in summary["budgets"])
    show_table(["Budget", f"Certified, of {summary['queries']:,}"], rows)


def class_tables(summary: Summary) -> list[Grid]:
    scored, at = "accuracy" in summary, summary["certified_at"]
    keys = ["certified", *["certified_accuracy", "balanced_certified_accuracy"] * scored]
    by_budget = (
        ["Budget", "Certified", *["Right and certified", "Balanced"] * scored],
        [[row["budget"], *(percent(row[k]) for k in keys)] for row in summary["budgets"]],
    )
    ranked = sorted(summary["classes"], key=lambda row: -row["predicted"] - row.get("queries", 0))
    classes = ranked[:_MOST_CLASSES_SHOWN]
    if scored:
        return [by_budget, _accuracy_table(summary, classes, at)]
    rows = [
        [
            row["label"],
            f"{row['training_rows']:,}",
            f"{row['predicted']:,}",
            percent(row["certified"]),
        ]
        for row in classes
    ]
    return [by_budget, (["Class", "Training rows", "Predicted", f"Certified at {at}"], rows)]


def _accuracy_table(summary: Summary, classes: list[Summary], at: int) -> Grid:
    majority, unprotected = summary["majority"], summary["unprotected"] or {}
    rows = []
    for row in classes:
        guess = float(repr(row["label"]) == repr(majority["label"])) if row["queries"] else None
        shares = [row["accuracy"], row["certified_accuracy"], row["unprotected_accuracy"], guess]
        rows.append([row["label"], f"{row['queries']:,}", *map(percent, shares)])
    for name, count, prefix in (
        ("(all)", f"{summary['scored_queries']:,}", ""),
        ("(balanced)", "", "balanced_"),
    ):
        key = f"{prefix}accuracy"
        shares = [
            summary[key],
            summary[f"{prefix}certified_accuracy"],
            unprotected.get(key),
            majority[key],
        ]
        rows.append([name, count, *map(percent, shares)])
    heads = ["Right", f"Right and certified at {at}", "Unprotected model", "Majority baseline"]
    return ["True class", "Queries", *heads], rows


def number_tables(summary: Summary) -> list[Grid]:
    judged = summary.get("accuracy") is not None
    by_budget = (
        [
            "Budget",
            f"Moves at most {summary['tolerance']}" if summary["tolerance"] else "Bounded",
            "Median range",
            *["Right and certified"] * judged,
        ],
        [
            [row["budget"], percent(row["certified"]), amount(row["median_width"])]
            + [percent(row.get("certified_accuracy"))] * judged
            for row in summary["budgets"]
        ],
    )
    if "median_error" not in summary:
        return [by_budget]
    models = {
        "Certified": summary,
        "Unprotected": summary["unprotected"],
        "Always the median": summary["majority"],
    }
    rows = [
        [name, amount(scores["median_error"]), *[percent(scores["accuracy"])] * judged]
        for name, scores in models.items()
        if scores
    ]
    heads = ["Model", "Median error", *[f"Right (within {summary['tolerance']})"] * judged]
    return [by_budget, (heads, rows)]
