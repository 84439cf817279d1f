"""The promise through the command: from a poisoned file to the predictions that it writes."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from poison import flood, make_table, poison, split

from unswayed import CertifiedRegressor
from unswayed.files.inputs import read_training
from unswayed.files.samples import FileOptions
from unswayed.threats import THREATS, Threat

BUDGET = 3


def save(frame, name):
    if name.endswith(".jsonl"):
        frame.to_json(name, orient="records", lines=True)
    else:
        frame.to_csv(name, index=False)


def check(run, task, name, clean, dirty, options=""):
    def predictions():
        job = f"{task} {name} query.csv --target target --budget {BUDGET} --out out.csv {options}"
        assert run(job).status == 0
        return pd.read_csv("out.csv", engine="pyarrow")

    save(clean, name)
    before = predictions()
    for write in dirty:
        write()
        after = predictions().prediction
        if task == "classify":
            assert (before.radius >= BUDGET).any()
            assert (after == before.prediction)[before.radius >= BUDGET].all()
        else:
            assert np.isfinite(before.high - before.low).all()
            assert after.between(before.low, before.high).all()


@pytest.fixture
def queries(run):
    frame = split(make_table(9, 30))[0]
    frame.to_csv("query.csv", index=False)
    return frame


@pytest.mark.parametrize("name", ["train.csv", "train.jsonl"])
@pytest.mark.parametrize("threat", THREATS)
@pytest.mark.parametrize("task", ["classify", "regress"])
def test_poisoned_files(run, queries, task, threat, name):
    rng, clean = np.random.default_rng(len(threat + name)), make_table(0, numbers=task == "regress")
    dirty = [lambda: save(poison(rng, clean, queries, threat, BUDGET), name)] * 2
    check(run, task, name, clean, dirty, f"--threat {threat}")


@pytest.mark.parametrize("task", ["classify", "regress"])
def test_flooding_contributors(run, queries, task):
    clean = make_table(0, numbers=task == "regress")
    clean["author"] = np.arange(len(clean)) % 90
    dirty = [lambda: save(flood(np.random.default_rng(0), clean, queries, BUDGET), "train.csv")]
    check(run, task, "train.csv", clean, dirty, "--contributor author")


@pytest.mark.parametrize(
    ("name", "place", "records"),
    [
        ("train.csv", 1, ["1,2,red,,x,low,extra", "size;noise;target", "1\t2\t3"]),
        ("train.jsonl", 0, ['{"target": "low", "new": 1}', "[1]", '{"size": ' + "9" * 5000 + "}"]),
    ],
)
def test_misshapen_records_at_the_top(run, queries, name, place, records):
    def insert():
        lines = Path(name).read_text().splitlines()
        Path(name).write_text("\n".join([*lines[:place], *records, *lines[place:]]))

    check(run, "classify", name, make_table(0), [insert])


def test_a_file_without_a_header_is_certified_only_as_far_as_its_width_is(run):
    lines = make_table(0, 96).to_csv(index=False, header=False).splitlines()
    Path("query.csv").write_text("\n".join(lines))
    Path("train.csv").write_text("\n".join(lines + [line + ",extra" for line in lines[3:]]))
    job = "classify train.csv query.csv --no-header --target 6 --budget 2 --out out.csv"
    assert "--columns" in run(job).err
    assert pd.read_csv("out.csv").radius.max() == 2
    run(job, "--columns", "1,2,3,4,5,6")
    assert pd.read_csv("out.csv").radius.max() > 2


def test_records_cannot_displace_a_header_under_a_title_as_wide(run):
    rows = [f"{x},{'spam' if x > 0 else 'ham'}" for x in range(-60, 60)]
    Path("query.csv").write_text("x\n-50\n50\n")
    for records in [], ["label,ham", "x;label", "0;evil"]:
        Path("train.csv").write_text("\n".join(["Reports, March", "x,label", *records, *rows]))
        run("classify train.csv query.csv --target label --budget 3 --out out.csv")
        assert pd.read_csv("out.csv").prediction.tolist() == ["ham", "spam"]


def test_one_contributor_cannot_choose_the_keys_of_json_lines(run, queries):
    clean = make_table(0).assign(author=lambda frame: frame.index % 90)

    def respell():
        lines = [f'{{"other": 1, "target": "low", "author": "{" " * n}"}}\n' for n in range(300)]
        Path("train.jsonl").write_text(Path("train.jsonl").read_text() + "".join(lines))

    check(run, "classify", "train.jsonl", clean, [respell], "--contributor author")


def test_blanking_the_label_of_an_empty_row_reaches_one_partition(run):
    """The file then loses the row, which must not alter what is learned from all features."""
    table = make_table(0, numbers=True)[["size", "target"]]
    table.loc[0, "size"] = np.nan

    def votes(frame):
        frame.to_csv("train.csv", index=False)
        sample = read_training(Path("train.csv"), FileOptions("target"), Threat("relabel"))
        model = CertifiedRegressor(3, threat="relabel").fit(sample.X, sample.y)
        ((stage, seen),) = model.model_.leaves(model.model_.read(table[["size"]]))
        return stage.votes(seen)

    blanked = table.assign(target=table.target.mask(table.index == 0))
    assert (votes(table) != votes(blanked)).any(axis=0).sum() == 1
