"""Files that a library would read wrongly without a word, or that one row could spoil."""

import tracemalloc
import zipfile
from datetime import date, datetime
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from PIL import Image

from unswayed.files.inputs import read_training
from unswayed.files.pictures import read_pictures
from unswayed.files.samples import FileOptions
from unswayed.threats import Threat

JOB = "--target label --budget 2 --out out.csv"
FRAME = pd.DataFrame({"x": np.linspace(-1, 1, 200).round(3), "label": ["no"] * 100 + ["yes"] * 100})


def read(name, threat="add_remove"):
    return read_training(Path(name), FileOptions("label"), Threat(threat))


@pytest.fixture
def clean(run):
    FRAME.to_csv("clean.csv", index=False)
    run(f"classify clean.csv clean.csv {JOB}")
    return Path("out.csv").read_text()


@pytest.mark.parametrize("separator", [",", "\t", ";"])
@pytest.mark.parametrize("between", [1, 2, 50])
@pytest.mark.parametrize(
    ("opens", "closes"),
    [
        ('nut,0,ham,"nice', 'pipe 12",0,ham,ok'),
        ('"nut,0,ham,ok', 'nut,0,ham,12"'),
        ('nut,0,odd,"nice', 'nut,0,odder,12"'),
        ('nut,"0,ham,ok', 'nut,0",ham,ok'),
    ],
)
def test_stray_quotes_that_swallow_rows_are_refused(run, separator, between, opens, closes):
    lines = [
        "item,x,label,remark",
        *["nut,1,ham,ok"] * 9,
        opens,
        *["bolt,2.5,spam,fine"] * between,
        closes,
    ]
    Path("t.csv").write_text("\n".join(lines).replace(",", separator))
    assert run("classify t.csv t.csv --target label").refused(
        "line 11", f"line {12 + between}", "--no-quotes"
    )
    assert (
        run("classify t.csv t.csv --target label --no-quotes --json").json["training_rows"]
        == len(lines) - 1
    )


@pytest.mark.parametrize("labels", [["ham", "spam"], [0, 1], [1.5, 250]])
@pytest.mark.parametrize("order", [["text", "label"], ["label", "text"]])
def test_prose_of_many_lines_is_one_cell(run, labels, order):
    letters = [
        "Dear Ann,\nthanks, again\nBest, Bo",
        "To: a, b\n" + "Smith, John\n" * 9 + "bye, now",
    ]
    letters += [
        "Orders, as agreed\n7, 800 to Oslo\nand that, I think, is all",
        "On May 1, 2000\nMay 2, 2000\nthe end",
    ]
    pd.DataFrame({"text": letters + letters[:2] * 16, "label": labels * 18})[order].to_csv(
        "t.csv", index=False
    )
    assert len(read("t.csv").X) == 36


def test_a_petition_and_a_chain_of_replies_are_prose(run):
    names = "".join(f"{n}. name, town {n % 25}\nsigned\n" for n in range(100))
    replies = "Dear all,\nplease\nyes, do\nthanks\nno, wait\n" * 30
    pd.DataFrame({"label": ["ham", "spam"], "text": [names, replies]}).to_csv("t.csv", index=False)
    assert len(read("t.csv").X) == 2


def test_a_cell_that_holds_records_is_read_once_that_is_declared(run):
    pd.DataFrame({"text": ["a,ham\nb,ham\nc", "d"], "label": "ham"}).to_csv("t.csv", index=False)
    assert run("classify t.csv t.csv --target label").refused("--quotes")
    assert run("classify t.csv t.csv --target label --quotes --json").json["training_rows"] == 2


def test_under_relabel_a_repeated_header_is_one_whatever_its_label(run):
    for label in "label", "yes", "":
        Path("t.csv").write_text(FRAME.to_csv(index=False) + f"x,{label}\n")
        assert len(read("t.csv", "relabel").X) == 200


def test_an_unquoted_label_cannot_pass_for_missing_features(run):
    Path("t.csv").write_text("label,a,b\nyes,1,2\nno,3\n")
    assert run("classify t.csv t.csv --target label --no-quotes --threat relabel").refused(
        "too few cells"
    )


def test_labels_of_another_type_keep_a_column_of_their_own(run):
    labels = [0] * 80 + [1] * 80 + ["other"] * 40
    FRAME.assign(label=labels).to_json("t.jsonl", orient="records", lines=True)
    run("classify t.jsonl t.jsonl --target label --out out.parquet")
    out = pq.read_table("out.parquet").to_pydict()
    assert (out["prediction"][::199], out["prediction_text"][::199]) == ([0, None], ["0", "other"])


def test_the_type_of_the_labels_caps_the_radius_where_it_is_close(run):
    FRAME.assign(label=[0] * 102 + ["one"] * 98).to_json("t.jsonl", orient="records", lines=True)
    assert (
        "type of the labels"
        in run("classify t.jsonl t.jsonl --target label --budget 2 --out o.parquet").err
    )
    assert pd.read_parquet("o.parquet").radius.max() == 3


def test_one_contributor_with_100_000_labels_stops_nothing(run):
    flood = pd.DataFrame({"x": 0, "label": np.arange(100_001), "who": -1})
    pd.concat([FRAME.assign(who=range(200)), flood]).to_csv("t.csv", index=False)
    FRAME[::199].to_csv("q.csv", index=False)
    assert run(f"classify t.csv q.csv {JOB} --contributor who").status == 0
    assert pd.read_csv("out.csv").prediction.tolist() == ["no", "yes"]


@pytest.mark.parametrize("options", ["", "--contributor who"])
def test_an_identifier_as_the_target_is_refused(run, options):
    pd.DataFrame({"x": 1, "label": range(1_200), "who": np.arange(1_200) % 50}).to_csv(
        "t.csv", index=False
    )
    assert run(f"classify t.csv t.csv {JOB} {options}").refused("1,200 labels", "identifier")


def test_a_hidden_sheet_is_not_the_table(run, clean):
    with pd.ExcelWriter("t.xlsx") as book:
        FRAME.assign(x=-FRAME.x).to_excel(book, sheet_name="old", index=False)
        FRAME.to_excel(book, sheet_name="new", index=False)
        book.book["old"].sheet_state, book.book.active = "hidden", 1
    run(f"classify t.xlsx clean.csv {JOB}")
    assert Path("out.csv").read_text() == clean
    assert run("classify t.xlsx clean.csv --target other").refused("Hidden sheets")


@pytest.mark.parametrize("stored", [b"<v />", b"<v>0</v>", b""])
def test_formulas_with_no_value_are_refused_unless_few_or_unused(run, clean, stored):
    def save(count):
        FRAME.assign(y=["=1+1"] * count + [1] * (200 - count)).to_excel(
            "raw.xlsx", index=False, startrow=2, startcol=1
        )
        with zipfile.ZipFile("raw.xlsx") as raw, zipfile.ZipFile("t.xlsx", "w") as book:
            for name in raw.namelist():
                book.writestr(
                    name, raw.read(name).replace(b"<v />", stored).replace(b"<v></v>", stored)
                )

    FRAME.assign(y=1).to_csv("q.csv", index=False)
    save(3)
    assert run(f"classify t.xlsx q.csv {JOB}").refused("3 row(s)", "formula", "'y'")
    assert run(f"classify t.xlsx q.csv {JOB} --ignore y").status == 0
    save(2)
    assert "count as missing" in run(f"classify t.xlsx q.csv {JOB}").err
    assert run(f"classify q.csv t.xlsx {JOB}").refused("formula")


def test_a_far_cell_is_refused_before_the_sheet_is_loaded(run):
    FRAME.to_excel("t.xlsx", index=False)
    book = openpyxl.load_workbook("t.xlsx")
    book.active["XFD1048576"].number_format = "0.0"
    book.save("styled.xlsx")
    book.active["CV1000000"] = 1
    book.save("t.xlsx")
    assert len(read("styled.xlsx").X) == 200
    assert run(f"classify t.xlsx t.xlsx {JOB}").refused("row 1,000,000 and column 100")


def test_so_is_one_in_an_open_document(run):
    rest = '<table-row t:number-rows-repeated="999999"/><table-row>'
    rest += (
        '<table-cell t:number-columns-repeated="99"/><table-cell t:value-type="float"/></table-row>'
    )
    with zipfile.ZipFile("t.ods", "w") as book:
        book.writestr(
            "content.xml", f'<d xmlns="t" xmlns:t="t"><table t:name="s">{rest}</table></d>'
        )
    assert run(f"classify t.ods t.ods {JOB}").refused("row 1,000,000 and column 100")


def test_old_timestamps_do_not_wrap_around(run):
    days = pa.array([datetime(2300, 1, 1), datetime(9999, 12, 31)])
    pq.write_table(
        pa.table({"d": days, "label": [0, 1]}), "t.parquet", use_deprecated_int96_timestamps=True
    )
    expected = [(day - date(1970, 1, 1)).days for day in (date(2300, 1, 1), date(9999, 12, 31))]
    assert read("t.parquet").X.numbers[:, 0].tolist() == expected


@pytest.mark.parametrize("by", [["label"], ["side", "label"]])
def test_folders_named_for_values_are_columns(run, by):
    frame = FRAME.assign(side=np.where(FRAME.x > 0.5, "a/b c", None))[["x", "side", "label"]]
    frame.to_csv("t.csv", index=False)
    frame.to_parquet("rows", partition_cols=by)
    run(f"classify t.csv t.csv {JOB}")
    expected = Path("out.csv").read_text()
    assert run(f"classify rows t.csv {JOB}").status == 0
    assert Path("out.csv").read_text() == expected
    assert run("classify t.csv rows --target label --json").json["accuracy"] > 0.9


def test_files_with_their_own_categories_are_joined(run):
    Path("rows").mkdir()
    for part in range(2):
        names = pd.Categorical([f"{part}k{row}" for row in range(100)])
        FRAME[part::2].assign(kind=names).to_parquet(f"rows/{part}.parquet", index=False)
    assert len(read("rows").X.texts) == 200


@pytest.mark.parametrize("mode", ["RGB", "RGBA", "P", "I;16"])
def test_a_large_image_is_never_copied_whole(run, mode):
    Path("p/a").mkdir(parents=True)
    ramp = Image.linear_gradient("L").resize((3_000, 4_000))
    ramp.convert(mode).save("p/a/0.png", compress_level=1)
    tracemalloc.start()
    pixels = read_pictures(Path("p"), False, 2)[0]
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 12 * 3_000 * 4_000
    assert np.abs(pixels[0, :, :, 0] - np.asarray(ramp.resize((32, 32)), float)).max() <= 3


def test_poison_for_typed_dates_is_typed_dates(run):
    days = pd.to_datetime(1.6e18 + FRAME.x * 1e16).astype("M8[ns]")
    FRAME.assign(x=days).to_parquet("t.parquet")
    run("audit t.parquet t.parquet --target label --out p.parquet")
    slack = pd.Timedelta(1, "ms")
    assert pd.read_parquet("p.parquet").x.between(days.min() - slack, days.max() + slack).all()


@pytest.mark.parametrize("opens", ['nut,0,ham,"nice', 'nut,0,"short'])
@pytest.mark.parametrize(
    "between", [["nut,2,ham,ok"] * 3, [f"bolt,{n},spam,fine" for n in range(30)]]
)
def test_padding_does_not_hide_swallowed_rows(run, opens, between):
    lines = [
        "item,x,label,remark",
        *["nut,1,ham,ok"] * 9,
        opens,
        *between,
        *["a,b,c,d,e"] * 99,
        'nut,0,ham,12"',
    ]
    Path("t.csv").write_text("\n".join(lines))
    assert run("classify t.csv t.csv --target label").refused("broken quoting")


@pytest.mark.parametrize("separator", [",", "\t"])
@pytest.mark.parametrize(
    "cell", ["Sir,\nI ordered on March 3, 2020\nin vain", "Hi,\nit was $1,200\nthanks", "a\n\tb\nc"]
)
def test_one_cell_of_prose_among_short_ones_is_read(run, separator, cell):
    pd.DataFrame({"text": [cell, "x", "y", "z"], "label": [0, 1] * 2}).to_csv(
        "t.csv", index=False, sep=separator
    )
    assert len(read("t.csv").X) == 4


def test_every_part_of_a_folder_is_read_and_kept(run):
    for name in (
        "a.parquet",
        "2024/a.parquet",
        "b.parquet/part-0.parquet",
        "c.parquet.gzip",
        "_temporary/0.pq",
    ):
        Path("rows", name).parent.mkdir(exist_ok=True)
        FRAME.to_parquet(Path("rows", name))
    assert len(read("rows").X) == 800
    assert run("classify rows rows --target label --out rows/2024/a.parquet").refused("overwritten")


def test_odd_cells_in_a_workbook_stop_nothing_and_rows_of_formulas_count(run):
    FRAME.to_excel("t.xlsx", index=False)
    book = openpyxl.load_workbook("t.xlsx")
    sheet = book.active
    sheet["A2"], sheet["A3"], sheet["A4"] = 'see r="ZZ99999" here', 1e12, -1e20
    sheet["A3"].number_format, sheet["A4"].number_format = "[h]:mm:ss", "yyyy-mm-dd"
    book.save("t.xlsx")
    assert read("t.xlsx").X.numbers[1:3, 0].tolist() == [1e12, -1e20]
    for _ in range(3):
        sheet.append(["=A5", "=B5"])
    book.save("t.xlsx")
    assert run(f"classify t.xlsx t.xlsx {JOB}").refused("3 row(s)")
