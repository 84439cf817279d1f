"""`attack`: changes to the training file that really break one prediction."""

import warnings
from pathlib import Path
from typing import Any

import numpy as np

from unswayed.attacks.goal import Victim
from unswayed.attacks.moves import Dataset
from unswayed.attacks.result import Attack
from unswayed.attacks.targeted import attack_victim
from unswayed.cli.inputs import read_both, settings_of
from unswayed.cli.options import Attack as Options
from unswayed.errors import InputError
from unswayed.files.destinations import EXACT_FORMATS, check_outputs
from unswayed.files.samples import Sample
from unswayed.files.writing import to_json, write_arrays, write_table
from unswayed.recipes.job import Job
from unswayed.report.terminal import say, show_notes
from unswayed.scores import Tolerance
from unswayed.tables.cells import as_objects
from unswayed.tables.rows import take_rows


def run(options: Options) -> int:
    settings = settings_of(options)
    training, queries = read_both(
        options, options.train, options.query, settings.schema.for_cells()
    )
    formats = EXACT_FORMATS if training.sheet else [".npz"]
    check_outputs([options.train, options.query], (options.out, formats))
    if settings.trigger is not None:
        raise InputError("attack changes training rows only; remove [trigger] from the settings.")
    if options.row not in queries.record_numbers():
        raise InputError(f"{options.query} has no readable row {options.row}; rows count from 0.")
    place = np.flatnonzero(queries.record_numbers() == options.row)
    query, numbers = take_rows(queries.X, place), options.tolerance is not None
    groups = None if training.groups is None else as_objects(training.groups)
    y = as_objects(training.target_values() if numbers else training.y)
    data = Dataset(training.as_written(), y, groups)
    job = Job(not numbers, settings, options.threat, options.budget, schema=training.schema)
    with warnings.catch_warnings(
        action="ignore"
    ):  # Doubts about cells are among the notes already.
        model = job.fit(*data, caps=training.caps)
        if model.looks_like_amounts():
            raise InputError("the target looks like amounts; to attack regress, give --tolerance.")
        limits = (
            Tolerance.parse(options.tolerance).around(model.predict(query))
            if options.tolerance
            else ()
        )
        low, high = [float(limit[0]) for limit in limits] or (None, None)
        victim = Victim(job, model, data, query, take_rows(queries.as_written(), place))
        found = attack_victim(victim, low, high, options.max_changes)
    notes = show_notes(training.notes)
    if found.found and options.out is not None:
        _save(found, options.out, training, options.contributor)
    counts = {
        "added": 0 if found.added is None else len(found.added.y),
        "removed": len(found.removed),
        "relabelled": len(found.relabelled),
    }
    if options.json:
        names = "kind threat unit prediction radius found changes tried poisoned_prediction"
        facts = {name: getattr(found, name) for name in names.split()}
        print(to_json(facts | counts | {"low": low, "high": high, "notes": notes}, indent=2))
        return 0
    say(str(found), "bold")
    if found.found:
        done = ", ".join(f"{count:,} {what}" for what, count in counts.items() if count)
        where = f"They are in {options.out}." if options.out else "Use --out FILE to keep them."
        say(f"Rows: {done}; checked by refitting. {where}")
    return 0


def _save(found: Attack, path: Path, training: Sample, contributor: str | None) -> None:
    numbers, added = training.record_numbers(), found.added
    removed, relabelled = numbers[found.removed], numbers[list(found.relabelled)]
    new_targets = list(found.relabelled.values())
    if training.sheet is None:
        arrays = {"removed": removed, "relabelled": relabelled, "new_y": new_targets}
        if added is not None:
            arrays |= {"x": added.X, "y": added.y.tolist()}
            arrays |= {contributor: np.asarray(added.groups).tolist()} if contributor else {}
        write_arrays(path, arrays)
        return
    records: list[dict[str, Any]] = [{"_change": "remove", "_row": int(row)} for row in removed]
    target = str(training.target)
    for row, label in zip(relabelled.tolist(), new_targets, strict=True):
        records.append({"_change": "relabel", "_row": row, target: label})
    if added is not None:
        rows = added.X.assign(
            **{target: added.y}, **({contributor: added.groups} if contributor else {})
        )
        records += [{"_change": "add", "_row": None, **row} for row in rows.to_dict("records")]
    names = dict.fromkeys(name for record in records for name in record)
    write_table(
        path, {name: [record.get(name) for record in records] for name in names}, private=True
    )
