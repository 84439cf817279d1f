"""Why a budget is out of reach, in words."""

from unswayed.recipes.shortfall import Shortfall
from unswayed.report.summary import Summary
from unswayed.report.terminal import percent


def explain_shortfall(shortfall: Shortfall, summary: Summary) -> Summary:
    budget, unit = summary["budget"], summary["unit"]
    words = (
        f"A budget of {budget:,} is more than this table supports: the attacker would hold "
        f"{budget / shortfall.units:.1%} as many {unit} as its {shortfall.units:,}"
    )
    classes = [row for row in summary.get("classes", []) if row["training_rows"]]
    if len(classes) == 1:
        words += ", and every row has the same label"
    elif classes:
        rarest = min(classes, key=lambda row: row["training_rows"])
        words += f", and the rarest class, {str(rarest['label'])[:40]!r}, "
        words += f"has {rarest['training_rows']:,} rows"
    if shortfall.supported is None:
        words += ". No smaller budget that was tried certified half of the queries either."
    else:
        words += f". It could support --budget {shortfall.supported}, "
        words += f"which certifies {percent(shortfall.share)}"
        words += " of the queries, averaged over the classes." if classes else " of the queries."
    return {
        "explanation": words,
        "supported_budget": shortfall.supported,
        "supported_tolerance": None,
    }
