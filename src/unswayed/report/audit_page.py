"""The report of an audit."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.ticker import PercentFormatter

from unswayed.arrays import Ints
from unswayed.errors import InputError
from unswayed.exposure.results import Audit
from unswayed.report import exposure
from unswayed.report.page import Page, Section, key_for, new_chart
from unswayed.report.run_page import NOT_GUARANTEED, by_class, weakest
from unswayed.report.summary import summarise_classes
from unswayed.report.tally import ClassTally
from unswayed.report.terminal import percent
from unswayed.results import Certificate
from unswayed.threats import Threat

_TONES = {"robust": "good", "moderate": "fair", "highly vulnerable": "bad", "inconclusive": "fair"}
_VERDICTS = {
    "robust": "Robust to the attacks that were run",
    "moderate": "Moderately vulnerable to poisoning",
    "inconclusive": "Inconclusive: the clean model has learned next to nothing",
    "highly vulnerable": "Highly vulnerable to poisoning",
}


def write_report(
    path: str | PathLike[str],
    audit: Audit,
    certificate: Certificate | None = None,
    y_test: Any = None,
    *,
    row_numbers: Ints | None = None,
    notes: Sequence[str] = (),
) -> None:
    """Write an audit as one HTML file, with a certified model's test results if they are given."""
    if not isinstance(audit, Audit):
        raise InputError(
            f"write_report takes what audit() returns, not a {type(audit).__name__}; a certificate can "
            "follow it. For a page on predictions alone, run classify or regress with --report."
        )
    room = "These features give an attacker most room: their weight times their range is largest."
    page = Page(
        "Poisoning audit",
        _VERDICTS[audit.verdict],
        _TONES[audit.verdict],
        [audit.reason, exposure.SCALE, exposure.setting(audit)],
        [
            _damage(audit),
            _projection(audit),
            Section(
                "What would help",
                [room, exposure.clipping(audit)],
                tables=[exposure.feature_table(audit)],
            ),
        ],
        [
            f"{exposure.bound(audit)} This is for the stated model, solved exactly, and rows in the "
            "stated ranges.",
            "Each attack's errors come from refitting scikit-learn's own model with its rows.",
        ],
        [
            "The verdict is an observation. A stronger attack may exist.",
            "The bound is on training error, not on the error on new rows.",
            "A low overall error does not stop an attacker who aims at a single prediction.",
            "Any scaling and vocabulary stay as the clean rows made them. Refitting those on poisoned "
            "rows gives an attacker more to work with.",
        ],
        notes,
    )
    if certificate is not None:
        _add_defence(page, audit, certificate, y_test, row_numbers)
    page.write(Path(path))


def _damage(audit: Audit) -> Section:
    chart = new_chart("Rows added by the attacker", "Error")
    fractions, errors, train_errors, bounds = zip(
        *(vars(p).values() for p in audit.curve), strict=True
    )
    chart.fill_between(fractions, train_errors, bounds, color="#eee", label="not ruled out")
    chart.plot(fractions, bounds, "o--", color="#555", label="upper bound, training rows")
    chart.plot(fractions, train_errors, "o-", color="#d08a00", label="best attack, training rows")
    chart.plot(fractions, errors, "o-", color="#c0392b", label="best attack, test rows")
    chart.set(xticks=fractions, ylim=(0, None))
    chart.xaxis.set_major_formatter(PercentFormatter(1, 1))
    chart.yaxis.set_major_formatter(PercentFormatter(1))
    about = (
        "The worst that any attacker can do to the training error lies in the grey band: above what "
        "our attacks achieved, and below a proven bound."
    )
    return Section(
        "Error against the amount of poison", [about], chart, [exposure.attack_table(audit)]
    )


def _projection(audit: Audit) -> Section:
    chart = new_chart("Distance from the model's boundary", "Test rows", shares=False)
    chart.axvspan(*audit.feasible, color="#eee", label="attacker's range")
    edges = np.histogram_bin_edges(np.concatenate(audit.projected), 60).tolist()
    for label, scores in zip(audit.classes, audit.projected, strict=True):
        chart.hist(scores, edges, alpha=0.7, histtype="stepfilled", label=key_for(label))
    chart.axvline(0, color="#555", linewidth=0.8, label="boundary")
    about = [
        "The model scores each row along one direction. Sep is the gap between the classes there, SD "
        "their spread, and Size the range that an attacker's rows can reach. Narrow, distant classes "
        "(high Sep/SD) that fill much of that range (high Sep/Size) are hard to poison.",
        *[exposure.ranking(audit)] * bool(audit.pairs),
    ]
    return Section("Where the classes lie", about, chart, [exposure.measure_table(audit)])


def _add_defence(
    page: Page, audit: Audit, result: Certificate, y_test: Any, numbers: Ints | None
) -> None:
    if not isinstance(result, Certificate):
        raise InputError(f"certificate must be a classifier's, not a {type(result).__name__}.")
    if y_test is None or len(y_test) != len(result):
        raise InputError("y_test must have one label for each of the certificate's predictions.")
    tally = ClassTally(np.fromiter(audit.classes, object), np.zeros(2, int))
    tally.add(result, y_test, None, np.arange(len(result)) if numbers is None else numbers)
    budget, threat = audit.best.n_rows, Threat(result.threat, result.unit == "contributors")
    summary, curves, weak = (
        summarise_classes(tally, budget),
        by_class(tally, budget),
        weakest(tally),
    )
    curves.title = "What a certified model would give"
    curves.paragraphs = [
        f"A certified model errs on {percent(1 - summary['accuracy'])} of the test rows. "
        "It is right, and proven "
        f"to stay right against {budget:,} {threat.unit} {threat.change}, on "
        f"{percent(summary['certified_accuracy'])}, even if all aim at one of them.",
        *curves.paragraphs,
    ]
    weak.title = "The certified model's weakest predictions"
    page.sections += [curves, weak]
    page.guaranteed.append(f"Stable ({result.threat}): {summary['guarantee']}")
    page.not_guaranteed.append(NOT_GUARANTEED[0])
