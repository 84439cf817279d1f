"""`diagnose`."""

from unswayed.cli.inputs import file_options
from unswayed.cli.options import Diagnose
from unswayed.files.destinations import TABLE_FORMATS, check_outputs
from unswayed.files.inputs import read_training
from unswayed.files.writing import to_json, write_table
from unswayed.limits.diagnosis import HARDNESS, diagnose
from unswayed.report.terminal import amount, noting, percent, say, say_where, show_notes, show_table
from unswayed.threats import Threat

_PAIRS_SHOWN, _PAIRS_IN_JSON = 5, 100


def run(options: Diagnose) -> int:
    check_outputs([options.train], (options.out, TABLE_FORMATS))
    table = read_training(options.train, file_options(options), Threat())
    with noting(table.notes):
        found = diagnose(table.X, table.y, options.radius, options.norm, options.accuracy)
    numbers, pairs = table.record_numbers(), found.pairs
    pairs = pairs.assign(row=numbers[pairs.row], other_row=numbers[pairs.other_row])
    if table.files:
        pairs["file"], pairs["other_file"] = (
            [table.files[row] for row in rows] for rows in (pairs.row, pairs.other_row)
        )
    if options.out:
        write_table(options.out, pairs.to_dict("list"))
    notes = show_notes(table.notes)
    if options.json:
        summary = vars(found) | {
            "curve": [point._asdict() for point in found.curve],
            "n_pairs": len(pairs),
            "pairs": pairs[:_PAIRS_IN_JSON].to_dict("records"),
        }
        print(to_json(summary | {"caveat": HARDNESS, "notes": notes}, indent=2))
        return 0
    say(f"At {found.norm} radius {found.radius:g}: {found.verdict}.", "bold")
    say(found.reason)
    say(
        f"{'' if found.all_pairs else 'Over '}{len(pairs):,} pair(s) of rows with different labels are too "
        f"close for both to be robustly right. That forces {'' if found.exact else 'at least '}"
        f"{found.forced_errors:,} error(s) in {found.rows:,} rows. "
        f"One constant label is robustly right on {percent(found.majority)}."
    )
    if len(pairs):
        closest = pairs[:_PAIRS_SHOWN].itertuples()
        show_table(
            ["Row", "Label", "Other row", "Its label", "Distance"],
            ([p.row, p.label, p.other_row, p.other_label, amount(p.distance)] for p in closest),
        )
    if found.curve:
        show_table(
            ["Best model", "Training rows", "Proven robustly right", "Balanced"],
            (
                [p.model, f"{p.rows:,}", percent(p.certified), percent(p.balanced)]
                for p in found.curve
            ),
        )
    say()
    say(f"The ceiling is proven for these rows; the curve is observed on held-out ones. {HARDNESS}")
    if len(pairs):
        say_where("The pairs", options.out, "--out")
    return 0
