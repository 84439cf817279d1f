"""The summary of `prove`."""

from unswayed.arrays import Array, Ints
from unswayed.reliable.results import Correct
from unswayed.report.summary import Summary
from unswayed.report.terminal import percent, say, show_table
from unswayed.scores import balanced_share, share
from unswayed.tables.targets import exact_key, match_truth

_MOST_CLASSES_SHOWN = 30


def summarise_correct(result: Correct, labels: Array, counts: Ints, truth: Ints | None) -> Summary:
    """`truth` holds places in `labels`, and `counts` each label's training rows."""
    said, assumption = match_truth(result.prediction, labels, exact_key)[0], result.assumption
    classes = [
        {
            "label": label,
            "training_rows": int(counts[code]),
            "predicted": int((said == code).sum()),
            "certified": share(result.certified[said == code]),
        }
        for code, label in enumerate(labels.tolist())
    ]
    summary: Summary = {
        "kind": result.kind,
        "threat": result.threat,
        "unit": result.unit,
        "assumption": str(assumption),
        "status": assumption.status,
        "verdict": assumption.verdict(),
        "budget": assumption.budget,
        "least_budget": assumption.least_budget,
        "fewest_mistakes": assumption.fewest_mistakes,
        "queries": len(result),
        "certified": share(result.certified),
        "classes": classes,
    }
    if truth is None or not (known := truth >= 0).any():
        return summary
    right = result.certified & (said == truth)
    for code, row in enumerate(classes):
        row["queries"] = int((truth == code).sum())
        row["certified_accuracy"] = share(right[truth == code])
    return summary | {
        "accuracy": share((said == truth)[known]),
        "certified_accuracy": share(right[known]),
        "balanced_certified_accuracy": balanced_share(right[known], truth[known]),
        "certified_but_different": int((result.certified & known & ~right).sum()),
        "majority_accuracy": share(truth[known] == counts.argmax()),
    }


def show_correct(summary: Summary) -> None:
    say(
        f"{percent(summary['certified'])} of {summary['queries']:,} predictions are certified correct.",
        "bold",
    )
    say(f"Correct, if {summary['assumption']}.")
    say(summary["verdict"], "" if summary["status"] == "consistent" else "bold")
    scored = "accuracy" in summary
    classes = sorted(summary["classes"], key=lambda row: -row["training_rows"])
    show_table(
        ["Class", "Training rows", "Predicted", "Certified", *["Right and certified"] * scored],
        (
            [row["label"], f"{row['training_rows']:,}", f"{row['predicted']:,}"]
            + [percent(row[key]) for key in ["certified", *["certified_accuracy"] * scored]]
            for row in classes[:_MOST_CLASSES_SHOWN]
        ),
    )
    if not scored:
        return
    say()
    say(
        f"Right and certified: {percent(summary['certified_accuracy'])}, or "
        f"{percent(summary['balanced_certified_accuracy'])} balanced. "
        f"Always the commonest label: {percent(summary['majority_accuracy'])}."
    )
    if different := summary["certified_but_different"]:
        say(
            f"{different:,} certified label(s) differ from the query file's. Either those labels "
            "are wrong, or the assumption is.",
            "bold",
        )
