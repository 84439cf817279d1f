"""`tune`: choose settings on held-out rows."""

from typing import Any

from unswayed.cli.inputs import file_options, settings_of, threat_of
from unswayed.cli.options import Tune
from unswayed.errors import InputError
from unswayed.files.destinations import check_outputs, replacing
from unswayed.files.inputs import read_queries, read_training
from unswayed.files.samples import Sample
from unswayed.files.writing import to_json
from unswayed.recipes.tuning import Trial, Tuning, tune
from unswayed.report.terminal import percent, say, show_notes, show_table


def run(options: Tune) -> int:
    check_outputs([options.train, options.settings], (options.out, [".toml"]))
    given = settings_of(options)
    if given.listed_stages() or given.chosen_features() or given.trigger:
        raise InputError(
            f"tune chooses the method itself; {options.settings} may hold only [schema]."
        )
    source = file_options(options, given.schema.for_cells())
    training = read_training(options.train, source, threat_of(options))
    held = read_queries(options.validation, source, training.layout) if options.validation else None
    if held and held.y is None:
        raise InputError(f"{options.validation} has no target to score against.")

    def target(sample: Sample) -> Any:
        return sample.y if options.tolerance is None else sample.target_values()

    spelling = {
        name: value for name in ("decimal", "date_order") if (value := getattr(options, name))
    }
    tuning = tune(
        training.X,
        target(training),
        options.budget,
        tolerance=options.tolerance,
        threat=options.threat,
        groups=training.groups,
        validation=(held.X, target(held)) if held else None,
        min_accuracy=options.min_accuracy,
        schema=given.schema.given() | spelling,
    )
    with replacing(options.out) as scratch:
        scratch.write_text(tuning.to_toml(), encoding="utf-8")
    show_notes(training.notes)
    if options.json:
        trials = [trial._asdict() for trial in tuning.trials]
        facts = {"kind": tuning.kind, "held_out": tuning.n_held_out, "best": tuning.best._asdict()}
        print(to_json(facts | {"trials": trials}, indent=2))
    else:
        _show(tuning, balanced=options.tolerance is None)
        say(
            f"Wrote {options.out}; use it with --settings {options.out} --budget {options.budget}.",
            "bold",
        )
    return 0


def _show(tuning: Tuning, balanced: bool) -> None:
    def mark(trial: Trial) -> str:
        better = (
            other.accuracy >= trial.accuracy
            for other in tuning.trials[: tuning.trials.index(trial)]
        )
        return "chosen" if trial is tuning.best else "" if any(better) else "trade-off"

    say(
        f"Observed on {tuning.n_held_out:,} held-out rows{', averaged over the classes' * balanced}:"
    )
    show_table(
        ["Method", "Right", f"Right and\ncertified at {tuning.budget}", "Median\nradius", ""],
        (
            [
                _name(t.settings),
                percent(t.accuracy),
                percent(t.certified_accuracy),
                f"{t.median_radius:.0f}",
                mark(t),
            ]
            for t in tuning.trials
        ),
    )
    say()


def _name(settings: dict[str, Any]) -> str:
    if "stages" in settings:
        return ", then ".join(map(_name, settings["stages"]))
    words = {
        "n_partitions": "{:,} partitions",
        "spread": "spread {}",
        "aggregation": "run-off",
        "n_neighbors": "{:,} nearest",
        "n_per_class": "{:,} nearest a class",
        "features": "on {}",
    }
    return (
        " ".join(form.format(settings[key]) for key, form in words.items() if key in settings)
        or "default"
    )
