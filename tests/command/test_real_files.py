"""Tables and images as people have them give what a clean table gives, or name the cause."""

import io
import json
from datetime import time, timedelta
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pytest
from PIL import Image, ImageDraw

from unswayed import CertifiedClassifier, CertifiedRegressor, InputError, Schema, load, save
from unswayed.errors import Note
from unswayed.files.inputs import read_training
from unswayed.files.pictures import read_pictures
from unswayed.files.samples import FileOptions
from unswayed.threats import Threat

RNG = np.random.default_rng(0)
LATE = np.arange(300) % 2 == 1
LEVEL = (np.where(LATE, 0.7, 0.3) + RNG.normal(0, 0.05, 300)).round(3)
LABEL = np.where(LATE, "late", "early")
SECONDS = (LEVEL * 86_400).astype(int).tolist()
DAYS = pd.Timestamp("1960-01-01") + pd.to_timedelta((LEVEL * 40_000).astype(int), unit="D")
JOB = "--target label --budget 3 --out out.csv"
KINDS = {
    "vector": [[v, 1 - v, 0.5] for v in LEVEL.tolist()],
    "vector with gaps": [None if n % 7 == 0 else [v, None] for n, v in enumerate(LEVEL.tolist())],
    "object": [{"box": {"level": v, "sides": [v, 2.0]}, "by": "van"} for v in LEVEL.tolist()],
    "clock": [time(s // 3600, s // 60 % 60, s % 60) for s in SECONDS],
    "duration": [timedelta(seconds=3 * s) for s in SECONDS],
    "weight": [f"{v} kg" if n % 3 else f"{1000 * v:.0f}g" for n, v in enumerate(LEVEL)],
}


def write(frame, path):
    if path.endswith(".parquet"):
        frame.to_parquet(path, index=False)
    elif path.endswith(".csv"):
        frame.to_csv(path, index=False)
    else:
        records = [json.dumps(row, default=str) for row in frame.to_dict("records")]
        Path(path).write_text(
            f"[{','.join(records)}]" if path.endswith(".json") else "\n".join(records)
        )


def table(cells, labels=LABEL):
    return pd.DataFrame({"x": cells, "label": labels})


@pytest.mark.parametrize("kind", KINDS)
def test_every_container_gives_one_answer(run, kind):
    frame = table(KINDS[kind])
    model = CertifiedClassifier(3).fit(frame[["x"]], LABEL)
    expected = model.certify(frame[["x"]])
    assert ((expected.prediction == LABEL) & (expected.radius >= 3))[frame.x.notna()].mean() > 0.98
    polars = pl.DataFrame({"x": KINDS[kind]})
    save(CertifiedClassifier(3).fit(polars, LABEL), "polars.model")
    assert (load("polars.model").certify(polars).radius == expected.radius).all()
    endings = "csv", "parquet", "jsonl", "json"
    for ending in endings:
        write(frame, f"t.{ending}")
    for train, query in zip(endings, np.roll(endings, 1), strict=True):
        assert run(f"classify t.{train} t.{query} {JOB}").status == 0
        found = pd.read_csv("out.csv")
        assert (found.radius == expected.radius).all(), (train, query)
        assert (found.prediction == expected.prediction).all()


@pytest.mark.parametrize("features", ["table", "numbers", "logs"])
def test_vectors_of_32_bits_are_the_same_numbers(run, features):
    vectors = (RNG.normal(size=(300, 9)) + 3 * LEVEL[:, None]).astype(np.float32)
    vectors[0, 0], method = -0.0, "method = 'neighbors'\nn_neighbors = 21"
    pl.DataFrame({"x": vectors, "label": LABEL}).write_parquet("t.parquet")
    Path("s.toml").write_text(f"features = '{features}'\n{method if features == 'logs' else ''}")
    run(f"classify t.parquet t.parquet {JOB} --settings s.toml --save m")
    model = CertifiedClassifier(3, settings="s.toml").fit(vectors.astype(float), LABEL)
    assert load("m").fingerprint_ == model.fingerprint_
    assert (pd.read_csv("out.csv").radius == model.certify(vectors).radius).all()


def test_no_order_of_columns_or_keys_matters(run):
    frame = table(LEVEL).assign(b=RNG.normal(size=300), A=RNG.normal(size=300), c10=1, c9=LEVEL**2)
    records = [
        dict(RNG.permutation(np.array(list(row.items()), object)))
        for row in frame.to_dict("records")
    ]
    Path("t.jsonl").write_text("\n".join(map(json.dumps, records)))
    write(frame, "t.csv"), write(frame.iloc[:, ::-1], "r.parquet")
    outputs = set()
    for train in "t.csv", "r.parquet", "t.jsonl":
        assert run(f"classify {train} t.csv {JOB}").status == 0
        outputs.add(Path("out.csv").read_text())
    assert len(outputs) == 1
    X = frame.drop(columns="label")
    model = CertifiedClassifier(3).fit(X, LABEL)
    assert list(model.feature_names_in_) == list(X)
    assert (model.certify(X.to_numpy()).radius == pd.read_csv("out.csv").radius).all()


def test_a_target_inside_an_object_is_not_a_feature(run):
    noise = RNG.normal(size=300).tolist()
    write(
        table([{"noise": v, "tag": str(y)} for v, y in zip(noise, LABEL, strict=True)])[["x"]],
        "t.jsonl",
    )
    summary = json.loads(run("classify t.jsonl t.jsonl --target x.tag --budget 3 --json").out)
    assert 0.3 < summary["accuracy"] < 0.7


@pytest.mark.parametrize(
    ("train", "query", "cause"),
    [
        (DAYS, (DAYS - pd.Timestamp("1899-12-30")).days, "have dates"),
        (LEVEL * 40_000, DAYS, "has dates"),
        (LEVEL, LABEL, "words"),
        (LABEL, LATE.astype(int), "have words"),
        (LEVEL, LEVEL * 1000, "far outside"),
        (1000 * (5 + LEVEL), 5 + LEVEL, "far outside"),
        (KINDS["weight"], LEVEL, "other units"),
        ([f"${v}" for v in LEVEL], [f"€{v}" for v in LEVEL], "other units"),
        (KINDS["vector"], [[v, v] for v in LEVEL.tolist()], "same length"),
        (KINDS["object"], LEVEL, "not objects"),
        (np.where(LATE, "M", "F"), np.where(LATE, "male", "female"), "categories"),
    ],
    ids=lambda case: case if isinstance(case, str) else "",
)
def test_queries_of_another_kind_stop_and_one_is_marked(run, train, query, cause):
    train, query = table(train), table(query)
    write(train, "t.csv"), write(query, "q.csv")
    assert run(f"classify t.csv q.csv {JOB}").refused("column 'x", cause)
    model = CertifiedClassifier(3).fit(train[["x"]], LABEL)
    with pytest.raises(InputError, match=cause):
        model.predict(query[["x"]])
    if cause != "categories":
        mixed = pd.DataFrame({"x": [*train.x[1:30], query.x[1]]}, dtype=object)
        with pytest.warns(Note, match="column 'x"):
            result = model.certify(mixed)
        assert result.abstained.tolist() == [False] * 29 + [True]
        assert result.radius[-1] == 0 < result.radius[0]


def test_an_odd_query_has_no_range_and_the_summary_says_why(run):
    with pytest.warns(Note):
        found = CertifiedRegressor(3).fit(LEVEL[:, None], LEVEL).interval([[0.3], [1e6]])
    assert np.isfinite(found.high - found.low).tolist() == [True, False]
    write(table(LEVEL), "t.csv"), write(table([*LEVEL[:-1], "high"]), "q.csv")
    summary = json.loads(run(f"classify t.csv q.csv {JOB} --json").out)
    assert summary["abstained"] == 1
    assert "column 'x' has words" in " ".join(summary["notes"])


def test_a_thousands_mark_is_not_read_two_ways(run):
    frame = table([f"{int(9000 * v):,}" for v in LEVEL])
    frame.to_csv("t.tsv", sep="\t", index=False), write(frame, "q.csv")
    assert run(f"classify t.tsv q.csv {JOB}").refused("'x'", "--decimal")
    assert run(f"classify t.tsv q.csv {JOB} --decimal .").status == 0


def test_each_file_has_its_own_encoding(run):
    frame = table(np.where(LATE, "été", "ôté"))
    frame.to_csv("t.csv", index=False, encoding="cp1252"), write(frame, "q.csv")
    assert run(f"classify t.csv q.csv {JOB} --encoding cp1252").refused("'x'", "--query-encoding")
    run(f"classify t.csv q.csv {JOB} --encoding cp1252 --query-encoding utf-8")
    assert (pd.read_csv("out.csv").prediction == LABEL).all()


@pytest.mark.parametrize("ending", ["csv", "parquet", "jsonl"])
def test_a_missing_column_names_its_remedy(run, ending):
    write(table(LEVEL).assign(weight=1), "t.csv"), write(table(LEVEL), f"q.{ending}")
    assert run(f"classify t.csv q.{ending} {JOB}").refused("--ignore weight")


@pytest.mark.parametrize("labels", [("NA", "EU"), ("1.1", "1.10"), ("01", "1")])
def test_labels_that_could_be_read_two_ways(run, labels):
    frame = table(LEVEL, np.where(LATE, *labels))
    write(frame, "t.csv")
    assert run(f"classify t.csv t.csv {JOB}").refused("--labels")
    run(f"classify t.csv t.csv {JOB} --labels {','.join(labels)}")
    assert (
        pd.read_csv("out.csv", dtype=str, keep_default_na=False).prediction == frame.label
    ).all()


@pytest.mark.parametrize("labels", [["yes", "no", "NA"], ["Y", "N", "NA"], ["0", "1", "1.0", "NA"]])
def test_labels_that_cannot(labels):
    assert len(CertifiedClassifier(3).fit(LEVEL[:, None], np.resize(labels, 300)).classes_) == 2


@pytest.mark.parametrize("ending", ["csv", "parquet", "jsonl"])
def test_lists_as_labels_and_images_as_cells_are_refused(run, ending):
    write(table(LEVEL, [[str(y), "seen"] for y in LABEL]), f"t.{ending}")
    assert run(f"classify t.{ending} t.{ending} {JOB}").refused("one label a row")
    Image.new("L", (8, 8)).save(png := io.BytesIO(), "PNG")
    cell = {"bytes": png.getvalue()} if ending == "parquet" else "data:image/png;base64,AAAA"
    write(table([cell] * 300), f"t.{ending}")
    assert run(f"classify t.{ending} t.{ending} {JOB}").refused("column 'x", "images")


def test_long_whole_numbers_stay_exact(run):
    ids = pd.array(10**18 + np.arange(300) % 60, "Int64")
    ids[::50] = pd.NA
    outputs = set()
    for ending in "csv", "parquet":
        write(table(LEVEL).assign(who=ids), f"t.{ending}")
        run(f"classify t.{ending} t.{ending} {JOB} --contributor who --save m")
        assert load("m").model_.n_units == 61
        outputs.add(Path("out.csv").read_text())
    assert len(outputs) == 1
    X = pd.DataFrame({"id": 10**18 + LATE})
    assert (
        CertifiedClassifier(3, schema=Schema(categories=("id",))).fit(X, X.id).score(X, X.id) == 1
    )
    with pytest.raises(InputError, match="Int64"):
        CertifiedClassifier(3).fit(X, LABEL, ids.astype(float))


def test_text_stays_text_in_a_workbook(run):
    labels = ["=1+1", "#REF!", "007", "a\x01_x0041_"]
    write(table(np.arange(300) % 4, np.resize(labels, 300)), "t.csv")
    assert run("classify t.csv t.csv --target label --budget 1 --out out.xlsx").status == 0
    header, *rows = openpyxl.load_workbook("out.xlsx").active.iter_rows(max_row=5)
    assert [cell.value for cell in header] == ["prediction", "radius", "abstained"]
    assert {tuple(cell.data_type for cell in row) for row in rows} == {("s", "n", "b")}
    assert (
        read_training(Path("out.xlsx"), FileOptions("prediction"), Threat()).y[:4].tolist()
        == labels
    )


def icon(ground, ink, mode="RGBA"):
    image = Image.new(mode, (32, 32), ground)
    ImageDraw.Draw(image).rectangle((4, 4, 12, 28), fill=ink)
    return image


def test_images_by_their_content(run):
    Path("p/a").mkdir(parents=True)
    grey = icon(40, 200, "L")
    for name, kind in ("0", "PNG"), ("1.txt", "TGA"), ("2.jpg", "PCX"):
        grey.save(f"p/a/{name}", kind)
    Image.fromarray(np.asarray(grey).astype(np.uint16) * 257).save("p/a/3.png")
    turned = Image.Exif()
    turned[0x0112] = 6
    grey.rotate(90).save("p/a/4.png", exif=turned)
    icon((0, 0, 0, 0), "white").save("p/a/5.png"), icon((0, 0, 0, 0), "black").save("p/a/6.png")
    Path("p/a/7.png").write_text("broken"), Path("p/a/readme.md").write_text("words")
    pixels, _, _, skipped, n_others = read_pictures(Path("p"), False, 2)
    assert (pixels[:5, ..., 0] == np.asarray(grey)).all()
    assert (pixels[5:, ..., 0] == [np.asarray(icon(a, 255 - a, "L")) for a in (0, 255)]).all()
    assert (skipped, n_others) == ([7], 1)
    assert (read_pictures(Path("p"), False, 1)[0][5] == 255).all()


def test_one_record_cannot_hide_a_nested_target_or_contributor(run):
    rows = zip(LEVEL.tolist(), LABEL.tolist(), strict=True)
    lines = [json.dumps({"x": v, "o": {"y": y, "who": n}}) for n, (v, y) in enumerate(rows)]
    Path("t.jsonl").write_text("\n".join([*lines, '{"x": 0, "o.y": "late", "o.who": 1}']))
    summary = json.loads(
        run("classify t.jsonl t.jsonl --target o.y --contributor o.who --budget 3 --json").out
    )
    assert summary["training_rows"] == 301
    assert summary["certified_accuracy"] > 0.95


def test_later_rows_are_not_unlike_earlier_ones():
    X = pd.DataFrame(
        {"x": LEVEL, "year": [2023.001, *[2023] * 299], "at": pd.Timestamp("2023-05-01")}
    )
    later = X.assign(year=2024, at=pd.Timestamp("2024-05-01"))
    assert not CertifiedClassifier(3).fit(X, LABEL).certify(later).abstained.any()


def test_an_audit_takes_vectors_and_a_class_named_na(run):
    write(table(KINDS["vector"], np.where(LATE, "NA", "EU")).assign(w=KINDS["weight"]), "t.csv")
    assert run("audit t.csv t.csv --target label --classes NA EU --out p.jsonl").status == 0
    assert list(pd.read_json("p.jsonl", lines=True)) == ["w", "x[0]", "x[1]", "x[2]", "label"]


def test_proofs_for_a_class_named_na(run):
    write(table(LEVEL, np.where(LATE, "NA", "EU")), "t.csv")
    assert run(f"prove t.csv t.csv {JOB}").refused("--labels")
    assert run(f"prove t.csv t.csv {JOB} --labels NA,EU --proofs p.json").status == 0
    assert set(pd.read_csv("out.csv", keep_default_na=False).prediction) >= {"NA", "EU"}
    assert run("verify p.json t.csv --labels NA,EU").status == 0


def test_one_contributor_with_long_labels_stops_nothing():
    X, who = np.append(LEVEL, np.zeros(400))[:, None], np.append(np.arange(300), np.full(400, -1))
    y = np.append(LATE, np.full(400, 1e30))
    assert CertifiedClassifier(3).fit(X, y, who).predict([[0.3], [0.7]]).tolist() == [0, 1]
    with pytest.raises(InputError, match="floats"):
        CertifiedClassifier(3).fit(X, y + 1e18, who)
