"""The summary of `classify` or `regress`, for a person."""

from unswayed.report.summary import Summary
from unswayed.report.terminal import amount, percent, say, show_table

_MOST_CLASSES_SHOWN = 30


def show_run(summary: Summary) -> None:
    at: int = summary["certified_at" if summary["task"] == "classify" else "budget"]
    unit = summary["unit"] if at != 1 else summary["unit"][:-1]
    say(
        f"{percent(summary['certified'])} of {summary['queries']:,} predictions are certified "
        f"against {at:,} poisoned {unit}{_meaning(summary)}.",
        "bold",
    )
    if (right := summary.get("certified_accuracy")) is not None:
        say(f"{percent(right)} are right, and certified to stay right.", "bold")
    say(f"Stable ({summary['threat']}): {summary['guarantee']}")
    abstained = f" {summary['abstained']:,} got no vote and are guesses." * bool(
        summary["abstained"]
    )
    say(f"Learned from {summary['training_rows']:,} rows: {summary['method']}.{abstained}")
    if summary["task"] == "classify":
        _show_classes(summary, at)
    else:
        _show_numbers(summary)
    if summary["shortfall"]:
        say()
        say(summary["shortfall"]["explanation"], "bold")


def show_outside(summary: Summary) -> None:
    say(f"Stable ({summary['threat']}): {summary['guarantee']}")
    say("This holds only if each model was trained on its assigned rows alone.")
    rows = ([row["budget"], percent(row["certified"])] for row in summary["budgets"])
    show_table(["Budget", f"Certified, of {summary['queries']:,}"], rows)


def _meaning(summary: Summary) -> str:
    if summary["task"] == "classify":
        return ""
    tolerance = summary["tolerance"]
    return f": they move by at most {tolerance}" if tolerance else ": their range is bounded"


def _show_classes(summary: Summary, at: int) -> None:
    scored = "accuracy" in summary
    keys = ["certified", *["certified_accuracy", "balanced_certified_accuracy"] * scored]
    heads = ["Budget", "Certified", *["Right and certified", "Balanced"] * scored]
    show_table(
        heads, ([row["budget"], *(percent(row[k]) for k in keys)] for row in summary["budgets"])
    )

    ranked = sorted(summary["classes"], key=lambda row: -row["predicted"] - row.get("queries", 0))
    classes = ranked[:_MOST_CLASSES_SHOWN]
    if scored:
        _show_accuracy(summary, classes, at)
    else:
        show_table(
            ["Class", "Training rows", "Predicted", f"Certified at {at}"],
            (
                [
                    row["label"],
                    f"{row['training_rows']:,}",
                    f"{row['predicted']:,}",
                    percent(row["certified"]),
                ]
                for row in classes
            ),
        )
    if len(ranked) > len(classes):
        say(f"... and {len(ranked) - len(classes):,} more classes, which --json lists.")


def _show_accuracy(summary: Summary, classes: list[Summary], at: int) -> None:
    majority, unprotected = summary["majority"], summary["unprotected"]
    rows = []
    for row in classes:
        guess = float(row["label"] == majority["label"]) if row["queries"] else None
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
            unprotected[key],
            majority[key],
        ]
        rows.append([name, count, *map(percent, shares)])
    heads = ["Right", f"Right and\ncertified at {at}", "Unprotected\nmodel", "Majority\nbaseline"]
    show_table(["True class", "Queries", *heads], rows)


def _show_numbers(summary: Summary) -> None:
    judged = summary.get("accuracy") is not None
    show_table(
        ["Budget", "Certified", "Median range", *["Right and certified"] * judged],
        (
            [row["budget"], percent(row["certified"]), amount(row["median_width"])]
            + [percent(row.get("certified_accuracy"))] * judged
            for row in summary["budgets"]
        ),
    )
    if "median_error" not in summary:
        return
    models = {
        "Certified": summary,
        "Unprotected": summary["unprotected"],
        "Always the median": summary["majority"],
    }
    show_table(
        ["Model", "Median error", *[f"Right (within {summary['tolerance']})"] * judged],
        (
            [name, amount(scores["median_error"]), *[percent(scores["accuracy"])] * judged]
            for name, scores in models.items()
        ),
    )
