"""`verify`."""

import json
from dataclasses import replace

from unswayed.cli.inputs import file_options
from unswayed.cli.options import Verify
from unswayed.errors import InputError
from unswayed.files.access import reading
from unswayed.files.inputs import read_training
from unswayed.reliable.verification import require_proofs, verify
from unswayed.report.terminal import say
from unswayed.threats import Threat

_MOST_REASONS = 10
_RULES = {
    "halfspaces": "a halfspace in",
    "stumps": "a threshold on one of",
    "intervals": "an interval of one of",
    "bands": "bands of",
}


def run(options: Verify) -> int:
    with reading(options.proofs):
        text = options.proofs.read_bytes()
    try:
        proofs = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{options.proofs} is not a whole file of proofs: {error}.") from None
    require_proofs(proofs)
    source = replace(file_options(options), target=options.target or proofs.get("target"))
    table = read_training(options.train, source, Threat())
    reasons = verify(
        proofs, table.X, table.target_labels(options.labels), row_numbers=table.record_numbers()
    )
    for reason in reasons[:_MOST_REASONS]:
        say(f"Fails: {reason}.")
    if len(reasons) > _MOST_REASONS:
        say(f"... and {len(reasons) - _MOST_REASONS:,} more.")
    if reasons:
        return 1
    if not proofs["proofs"]:
        say("The file holds no proofs, so nothing is shown to be correct.", "bold")
        return 0
    labels = ", ".join(repr(label) for label in proofs["labels"] if label is not None)
    say(f"All {len(proofs['proofs']):,} proofs hold.", "bold")
    say(
        f"Correct: each label is the true {table.target or 'label'} of its point, if the truth is "
        f"{_RULES[proofs['hypotheses']]} {', '.join(map(str, proofs['features']))} "
        f"with the labels {labels}, and at most {proofs['budget']:,} training rows disagree with it."
    )
    return 0
