"""`plan`."""

import json
from dataclasses import asdict

from unswayed.cli.options import Plan
from unswayed.limits.planning import plan
from unswayed.report.terminal import say


def run(options: Plan) -> int:
    found = plan(options.error, options.confidence, options.noise, options.hypotheses)
    if options.json:
        print(json.dumps(asdict(found), indent=2))
        return 0
    say(f"{found.verdict.capitalize()}.", "bold")
    say(found.reason)
    if found.rows_per_class:
        say(f"Kearns and Li's bound asks for {found.rows_per_class:,} rows of each class.")
    elif found.verdict == "learnable":
        say(
            "Kearns and Li's bound gives no figure here; it needs noise below a quarter of the error."
        )
    if found.verdict == "learnable":
        say(
            "This assumes that the truth is one of the hypotheses, and that rows are drawn independently."
        )
    return 0
