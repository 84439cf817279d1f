"""Files as people save them give the clean file's result, or one line that says why not."""

import gzip
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from poison import make_table

TABLE = make_table(0, 120)
CSV = TABLE.to_csv(index=False)
SEMICOLONS = TABLE.to_csv(index=False, sep=";", decimal=",")
JOB = "--target target --budget 2 --out out.csv"

TEXTS = {
    "semicolons.csv": SEMICOLONS,
    "tabs.tsv": TABLE.to_csv(index=False, sep="\t"),
    "pipes.txt": TABLE.to_csv(index=False, sep="|"),
    "windows.CSV": "\ufeff" + CSV.replace("\n", "\r\n"),
    "title.csv": 'Stock "list\n\nAs of March,,\n' + CSV,
    "sep-line.csv": "sep=;\n" + SEMICOLONS,
    "blank-lines.csv": CSV.replace("\n", "\n\n,,,,,\n  \n", 5),
    "spaces.csv": CSV.replace(",", " , "),
    "trailing-separator.csv": CSV.replace("\n", ",\n"),
    "quoted.csv": TABLE.to_csv(index=False, quoting=1),
    "index.csv": TABLE.to_csv(),
    "case.csv": TABLE.assign(kind=TABLE.kind.str.upper())
    .rename(columns=str.title)
    .to_csv(index=False),
    "dates.csv": TABLE.assign(day=pd.to_datetime(TABLE.day).dt.strftime("%d %b %Y")).to_csv(
        index=False
    ),
    "joined.csv": TABLE[:50].to_csv(index=False) + TABLE[50:].to_csv(index=False),
    "records.jsonl": TABLE.to_json(orient="records", lines=True),
}
TYPED = TABLE.assign(day=pd.to_datetime(TABLE.day))
BINARIES = {
    "packed.csv.gz": lambda path: path.write_bytes(gzip.compress(CSV.encode())),
    "typed.parquet": lambda path: TYPED.set_index(TYPED.index[::-1] ** 2).to_parquet(path),
    "book.xlsx": lambda path: TYPED.to_excel(path, index=False, startrow=2, startcol=1),
}


@pytest.fixture
def clean(run):
    Path("clean.csv").write_text(CSV)
    assert run(f"classify clean.csv clean.csv {JOB}").status == 0
    return Path("out.csv").read_text()


@pytest.mark.parametrize("name", [*TEXTS, *BINARIES])
def test_other_ways_of_saving_give_the_same_result(run, clean, name):
    if name in TEXTS:
        Path(name).write_text(TEXTS[name], newline="")
    else:
        BINARIES[name](Path(name))
    for files in f"{name} clean.csv", f"clean.csv {name}":
        assert run(f"classify {files} {JOB}").status == 0
        assert Path("out.csv").read_text() == clean


def test_no_header_with_a_junk_line_and_a_query_without_the_target(run, clean):
    features = TABLE[sorted(TABLE.columns.drop("target"), key=str.lower)]
    rows = features.assign(target=TABLE.target).to_csv(index=False, header=False)
    Path("train.data").write_text("|junk\n" + rows)
    features.to_csv("query.data", index=False, header=False)
    run("classify train.data query.data --no-header --target 6 --budget 2 --out out.csv")
    assert Path("out.csv").read_text() == clean


def test_queries_match_by_name_and_identifiers_can_be_ignored(run, clean):
    TABLE.assign(id=range(len(TABLE))).to_csv("train.csv", index=False)
    TABLE[TABLE.columns[-2::-1]].assign(other=1).to_csv("query.csv", index=False)
    run(f"classify train.csv query.csv {JOB} --ignore ID")
    assert Path("out.csv").read_text() == clean


def test_rows_without_a_target_or_of_the_wrong_length_are_skipped_and_counted(run, clean):
    Path("train.csv").write_text(CSV + "1,2,red,,words,\n1,2,red,,words,low,extra\nshort\n")
    summary = run(f"classify train.csv clean.csv {JOB} --json").json
    assert (summary["skipped_without_target"], summary["skipped_malformed"]) == (1, 2)
    assert Path("out.csv").read_text() == clean


def test_an_unreadable_query_keeps_its_line(run, clean):
    lines = CSV.splitlines()
    Path("query.csv").write_text("\n".join([*lines[:3], lines[3] + ",extra", *lines[4:]]))
    run(f"classify clean.csv query.csv {JOB}")
    expected = clean.splitlines()
    assert Path("out.csv").read_text().splitlines() == [*expected[:3], ",,", *expected[4:]]


def test_stray_quotes_are_refused_until_declared(run):
    Path("a.tsv").write_text('label\ttext\nham\t"hello there\nspam\twin "big" now\n')
    assert run("classify a.tsv a.tsv --target label").refused("line 2", "--no-quotes")
    assert run("classify a.tsv a.tsv --target label --no-quotes --json").json["training_rows"] == 2


def test_another_encoding_is_refused_until_declared(run, clean):
    Path("wide.csv").write_text(CSV, encoding="utf-16")
    assert run(f"classify wide.csv wide.csv {JOB}").refused("--encoding")
    run(f"classify wide.csv wide.csv {JOB} --encoding utf-16")
    assert Path("out.csv").read_text() == clean


def test_an_ambiguous_date_names_its_option(run, clean):
    dates = pd.to_datetime(TABLE.day).dt.strftime("%d/%m/%Y")
    TABLE.assign(day=dates).to_csv("dates.csv", index=False)
    assert "--date-order" in run(f"classify dates.csv dates.csv {JOB}").err
    assert "date" not in run(f"classify dates.csv dates.csv {JOB} --date-order dmy").err
    assert Path("out.csv").read_text() == clean


def test_arrays_need_no_target(run):
    x = np.random.default_rng(0).normal(size=(200, 3))
    np.savez("train.npz", x=x, y=x[:, 0] > 0)
    np.savez("query.npz", x=x[:7])
    assert run("classify train.npz train.npz --json").json["accuracy"] > 0.9
    assert run("classify train.npz query.npz --json").json["queries"] == 7


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        ("empty.csv", b"", "is empty"),
        ("header.csv", b"size,target\n", "has no rows"),
        ("typo.csv", b"size,Targit\n1,a\n", "Did you mean 'Targit'?"),
        ("values.csv", b"size,age,kind\n1,4,other\n2,3,target\n", "no column 'target'"),
        ("twice.csv", b"size,size,target\n1,2,a\n", "2 columns named 'size'"),
        ("lonely.csv", b"target\na\n", "no column besides"),
        ("unlabelled.csv", b"size,target\n1,\n", "no training row has a usable target"),
        ("cut.csv.gz", gzip.compress(CSV.encode())[:200], "cannot read"),
        ("junk.parquet", b"junk", "not readable Parquet"),
        ("junk.xlsx", b"junk", "not a readable workbook"),
        ("nested.json", TABLE.to_json().encode(), "one record on each line"),
        ("swallow.tsv", b'text\ttarget\n"hi\ta\nx\tb\ny\tb\nbye"\ta\n', "--no-quotes"),
        ("junk.npz", b"junk", "not a NumPy file"),
        ("junk.jsonl", b'{"target": 1}\n{oops\n', "line 2"),
    ],
)
def test_bad_files_get_one_line(run, name, content, words):
    Path(name).write_bytes(content)
    assert run(f"classify {name} {name} {JOB}").refused(words)
    assert not Path("out.csv").exists()


def test_missing_files_and_columns_suggest_the_nearest_name(run, clean):
    assert run(f"classify claen.csv clean.csv {JOB}").refused("Did you mean 'clean.csv'?")
    assert run(f"classify clean.csv clean.csv {JOB} --ignore remak").refused("'remark'?")
    TABLE.rename(columns={"size": "sizes"}).to_csv("query.csv", index=False)
    assert run(f"classify clean.csv query.csv {JOB}").refused("no column 'size'", "'sizes'?")
