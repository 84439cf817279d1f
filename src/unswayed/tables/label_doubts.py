"""Targets that cannot be read one way alone. Rows within the budget never stop the job."""

import re
from collections import defaultdict
from typing import Any

import numpy as np

from unswayed.arrays import Hashes
from unswayed.errors import InputError
from unswayed.tables.cells import refuse_rounded
from unswayed.tables.choices import past_the_budget
from unswayed.tables.targets import SEVERAL, distinct_labels, one_column, tidy_key

_REMEDY = "List the labels with --labels, or labels= in Python."
_WRITTEN_LIST = re.compile(r"""\[(['"]).*\1\]""")
_ANSWERS = {"Y", "N", "YES", "NO", "T", "F", "TRUE", "FALSE", "M"}


def refuse_doubtful_labels(
    y: Any, contributors: Hashes | None, budget: int, remedy: str = _REMEDY
) -> None:
    column = one_column(y, "y")
    refuse_rounded(column, "the labels", contributors)
    spellings, spelling_of_row = distinct_labels(column, tidy=True)
    counts = np.bincount(spelling_of_row, minlength=len(spellings))

    def are_many(places: list[int]) -> bool:
        if counts[places].sum() <= budget:
            return False
        rows = np.flatnonzero(np.isin(spelling_of_row, places))
        return past_the_budget(rows, contributors, budget)

    lists = [
        place
        for place, label in enumerate(spellings)
        if isinstance(label, SEVERAL) or (isinstance(label, str) and _WRITTEN_LIST.fullmatch(label))
    ]
    if are_many(lists):
        raise InputError(
            f"the target holds lists or objects, like {str(spellings[lists[0]])[:40]}; it needs one "
            "label a row. For several, fit a model to each."
        )
    ways: dict[Any, list[int]] = defaultdict(list)
    for place, label in enumerate(spellings):
        ways[tidy_key(label)].append(place)
    missing = [place for place in ways.pop(None, []) if str(spellings[place]).strip() == "NA"]
    if are_many(missing):
        honest = [spellings[max(own, key=counts.item)] for own in ways.values() if are_many(own)]
        words = [label.strip() for label in honest if isinstance(label, str) and tidy_key(label)[0]]  # type: ignore[index]
        are_codes = all(word.isupper() for word in words) and not _ANSWERS.issuperset(words)
        if words and len(words) == len(honest) and (len(words) == 1 or are_codes):
            raise InputError(
                f"'NA' could be a label beside {words[0]!r}, or a missing one. {remedy}"
            )
    for (is_text, value), own in ways.items():
        written = [place for place in own if isinstance(spellings[place], str)]
        if not is_text and len(written) > 1:
            usual = {str(spellings[place]).strip() for place in written if are_many([place])}
            # 1 and 1.0 are one label from two programs, but 1.10 or 01 was written on purpose.
            is_whole = value == value.to_integral_value()
            if (
                len(
                    forms := {
                        re.sub(r"^\+|\.0*$" if is_whole else r"^\+", "", way) for way in usual
                    }
                )
                > 1
            ):
                first, second = sorted(forms)[:2]
                raise InputError(f"{first!r} and {second!r} could be one label or two. {remedy}")
