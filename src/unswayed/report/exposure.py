"""An audit in words and tables, for the terminal and for the page."""

from unswayed.exposure.results import Audit, Feature
from unswayed.report.terminal import Grid, amount, percent, say, show_table

_MOST_PAIRS_SHOWN = 10
SCALE = (
    "Moderate means 5 points or more of added error, or 15 counting both classes alike; "
    "highly vulnerable means 15, or 25."
)
ATTACKS = {
    "label_flips": "Label flips",
    "kkt": "KKT",
    "min_max": "Min-max",
    "model_targeted": "Model-targeted",
    "influence": "Influence",
}


def setting(audit: Audit) -> str:
    first, second = audit.classes
    aim = "test" if audit.attacker_knows_test else "training"
    return (
        f"The model is {audit.model}, on {audit.features}. It tells {first!r} from {second!r}, "
        f"after learning from {audit.training_rows:,} rows. The attacks aimed at the {aim} rows."
    )


def bound(audit: Audit) -> str:
    if audit.upper_bound >= 1:
        return "The upper bound on training error is 100% here, so it rules nothing out."
    return (
        f"No attack of this size can take the error on the clean training rows above "
        f"{percent(audit.upper_bound)} (Theorem 4 of Suya et al. gives {percent(audit.theorem4_bound)})."
    )


def clipping(audit: Audit) -> str:
    if (clipped := audit.clipping) is None:
        return "Clipping every number to its usual range would shrink Size by less than a fifth."
    return (
        f"With every number clipped to its usual range, the test error is {percent(clipped.base_error)} "
        f"clean and {percent(clipped.attacked_error)} under the best attack, against "
        f"{percent(audit.base_error)} and {percent(audit.attacked_error)} now."
    )


def attack_table(audit: Audit) -> Grid:
    rows = [["None", percent(audit.base_error), percent(audit.base_train_error)]]
    for attack in audit.attacks:
        name = ATTACKS[attack.name] + " (best)" * (attack is audit.best)
        rows.append([name, percent(attack.error), percent(attack.train_error)])
    return ["Attack", "Test error", "Training error"], rows


def measure_table(audit: Audit) -> Grid:
    rows = [
        [
            " / ".join(map(str, pair.classes)),
            percent(pair.base_error),
            *(f"{size:.3g}" if size == size else "-" for size in
              (pair.sep, pair.sd, pair.size, pair.sep_sd, pair.sep_size)),
        ]
        for pair in audit.pairs[:_MOST_PAIRS_SHOWN] or [audit]
    ]  # fmt: skip
    return ["Classes", "Test error", "Sep", "SD", "Size", "Sep/SD", "Sep/Size"], rows


def ranking(audit: Audit) -> str:
    return (
        f"The {len(audit.pairs):,} pairs of classes are ranked from the most exposed, by Sep/Size. "
        "Only the first was attacked."
    )


def feature_table(audit: Audit) -> Grid:
    def row(feature: Feature) -> list[str]:
        ranges = [
            " to ".join(map(amount, ends)) if ends else "-"
            for ends in (feature.range, feature.clip)
        ]
        return [feature.name, percent(feature.share), *ranges, percent(round(feature.saved, 9))]

    heads = ["Feature", "Share of Size", "Range", "Clip to", "Size saved"]
    return heads, list(map(row, audit.top_features))


def show_audit(audit: Audit) -> None:
    say(f"Verdict: {audit.verdict}.", "bold")
    say(f"Observed: {audit.reason} A stronger attack may exist.")
    say(SCALE)
    say(setting(audit))
    show_table(*attack_table(audit))
    say()
    say(bound(audit))
    show_table(*measure_table(audit))
    if audit.pairs:
        say(f"{ranking(audit)} Choose another with --classes A B.")
    show_table(*feature_table(audit))
    say()
    say(clipping(audit))
