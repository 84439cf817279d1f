"""The commands and their options. Nothing heavy is imported here.

Each command is a dataclass, whose docstring is its help and whose `runs` names its function.
"""

import codecs
from collections.abc import Callable
from contextlib import suppress
from dataclasses import KW_ONLY, dataclass, field
from decimal import Decimal
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal

from cyclopts import Parameter


def _about(
    text: str, metavar: str | None = None, read: Callable[[str], Any] | None = None, **more: Any
) -> Parameter:
    reading: dict[str, Any] = (
        {
            "converter": lambda _, tokens: read(tokens[-1].value),
            "n_tokens": 1,
            "accepts_keys": False,
        }
        if read
        else {}
    )
    return Parameter(help=text, metavar=metavar, **reading, **more)


def _count(text: str) -> int:
    if not (text.isascii() and text.isdigit()):
        raise ValueError(f"It must be a count like 50, not {text!r}")
    return int(text)


def _share(text: str) -> float:
    with suppress(ArithmeticError):
        if (
            0
            <= (
                share := float(Decimal(text.removesuffix("%")) / (100 if text.endswith("%") else 1))
            )
            <= 1
        ):
            return share
    raise ValueError(f"It must be a share like 0.9 or 90%, not {text!r}")


def _names(text: str) -> tuple[str, ...]:
    return tuple(name.strip() for name in text.split(","))


def _separator(text: str) -> str:
    if len(separator := "\t" if text in ("tab", "\\t") else text) != 1 or separator in '"\r\n':
        raise ValueError(f"It must be one character or 'tab', not {text!r}")
    return separator


def _encoding(text: str) -> str:
    try:
        "".encode(text)
    except LookupError:
        raise ValueError(f"{text!r} is not a text encoding") from None
    return "utf-8-sig" if codecs.lookup(text).name == "utf-8" else text


_READING, _GATES = (
    {"group": "Reading files"},
    {"group": "Gates, which exit 1 if a share is smaller"},
)
Train = Annotated[Path, _about("CSV, TSV, Parquet, JSON, xlsx, npz or a folder of images")]
Query = Annotated[Path, _about("rows to predict; scored if they have the target")]
_BUDGET = _about("the number of changes to withstand", "N", _count)
Threat = Annotated[
    Literal["add_remove", "rewrite", "relabel", "remove"], _about("what one change is")
]
Contributor = Annotated[
    str | None, _about("count contributors, named in this column, not rows", "COL")
]
SettingsFile = Annotated[Path | None, _about("a TOML file with a method or a schema", "FILE")]
Labels = Annotated[Any, _about("for classes: every label, as it is written", "A,B,...", _names)]
Tolerance = Annotated[
    str | None, _about("for numbers: how close counts as the same, or right", "15%|3")
]
_OUT = _about(
    "write the result: .csv, .tsv, .parquet, .jsonl, .xlsx, or - for standard output",
    "FILE",
    allow_leading_hyphen=True,
)
Out = Annotated[Path | None, _OUT]
Poison = Annotated[Path | None, _about("keep the attack's rows: .parquet, .jsonl or .npz", "FILE")]
Report = Annotated[Path | None, _about("write a report that needs no other file", "FILE.html")]
Json = Annotated[bool, _about("print the summary as JSON")]
Partitions = Annotated[int, _about("the number of partitions", "K", _count)]
Spread = Annotated[int, _about("each row goes to D of K times D models", "D", _count)]


class Command:
    runs: ClassVar[str]


@dataclass(kw_only=True)
class Reading(Command):
    target: Annotated[str | None, _about("the column to predict, or to score against", "COL")] = (
        None
    )
    ignore: Annotated[
        list[str] | None,
        _about("leave these columns out", "COL...", consume_multiple=True, **_READING),
    ] = None
    no_header: Annotated[
        bool, _about("no header line: the columns are 1, 2, 3, ...", **_READING)
    ] = False
    columns: Annotated[
        Any, _about("names for --no-header, or keys for JSON Lines", "A,B,...", _names, **_READING)
    ] = None
    separator: Annotated[
        str | None, _about("or 'tab', if not the header's", "CHAR", _separator, **_READING)
    ] = None
    quotes: Annotated[
        bool | None, _about("whether quote marks enclose cells", negative="--no-quotes", **_READING)
    ] = None
    encoding: Annotated[
        str,
        _about(
            "of the text files, if not UTF-8", "NAME", _encoding, show_default=False, **_READING
        ),
    ] = "utf-8-sig"
    query_encoding: Annotated[
        str | None, _about("of the queries, if it is another", "NAME", _encoding, **_READING)
    ] = None
    decimal: Annotated[
        Literal[".", ","] | None, _about("the decimal mark, for 1.234 and 1,234", **_READING)
    ] = None
    date_order: Annotated[
        Literal["dmy", "mdy"] | None, _about("for dates like 01/02/2024", **_READING)
    ] = None


@dataclass(kw_only=True)
class Threatened(Reading):
    threat: Threat = "add_remove"
    contributor: Contributor = None


@dataclass(kw_only=True)
class Answers(Reading):
    budget: Annotated[int | None, _BUDGET] = None
    out: Out = None
    report: Report = None
    json: Json = False
    require: Annotated[
        float | None, _about("certified, each class alike", "SHARE", _share, **_GATES)
    ] = None
    require_accuracy: Annotated[
        float | None, _about("right and certified", "SHARE", _share, **_GATES)
    ] = None
    require_class: Annotated[
        float | None, _about("in the worst class", "SHARE", _share, **_GATES)
    ] = None


@dataclass
class Demo(Command):
    """Poison a plain model and a certified one, side by side.

    Example: unswayed demo
    """

    runs = "demo:run"


@dataclass
class Classify(Answers, Threatened):
    """Predict classes, each with a certified radius.

    Example: unswayed classify train.csv new.csv --target label --budget 45 --out predictions.csv
    """

    runs = "train:run"
    train: Train
    query: Query
    _: KW_ONLY
    settings: SettingsFile = None
    labels: Labels = None
    save: Annotated[Path | None, _about("keep the model, for predict", "MODEL")] = None
    update: Annotated[
        Path | None, _about("reuse this saved model's unchanged partitions", "MODEL")
    ] = None
    scheduler: Annotated[
        str | None, _about("fit Parquet files on Dask: its address, or 'local'", "ADDRESS")
    ] = None


@dataclass(kw_only=True)
class Regress(Classify):
    """Predict numbers, each with a certified range.

    Example: unswayed regress train.csv new.csv --target price --budget 27 --tolerance 15%
    """

    budget: Annotated[int, _BUDGET] = field()
    tolerance: Tolerance = None


@dataclass
class Predict(Answers):
    """Answer queries with a saved model.

    Example: unswayed predict spam.unswayed newer.csv --out predictions.csv
    """

    runs = "predict:run"
    model: Annotated[Path, _about("a file that --save wrote")]
    query: Query
    _: KW_ONLY
    tolerance: Tolerance = None


@dataclass
class Tune(Threatened):
    """Choose a method and its size on held-out rows.

    Example: unswayed tune train.csv --target label --budget 45 --out best.toml
    """

    runs = "tune:run"
    train: Train
    _: KW_ONLY
    budget: Annotated[int, _BUDGET]
    out: Annotated[Path, _about("the settings file to write", "FILE.toml")]
    tolerance: Tolerance = None
    validation: Annotated[
        Path | None, _about("trusted rows to score on, in place of held-out ones", "FILE")
    ] = None
    min_accuracy: Annotated[
        float, _about("choose only among methods this accurate", "SHARE", _share)
    ] = 0.0
    labels: Labels = None
    settings: Annotated[Path | None, _about("a settings file whose schema to keep", "FILE")] = None
    json: Json = False


@dataclass
class Attack(Threatened):
    """Find changes that really break one prediction.

    Example: unswayed attack train.csv new.csv --target label --budget 5 --row 3 --out poison.jsonl
    """

    runs = "attack:run"
    train: Train
    query: Query
    _: KW_ONLY
    budget: Annotated[int | None, _BUDGET] = None
    settings: SettingsFile = None
    labels: Labels = None
    tolerance: Tolerance = None
    row: Annotated[int, _about("the query to attack, counting from 0", "I", _count)] = 0
    max_changes: Annotated[int | None, _about("give up beyond this many", "N", _count)] = None
    out: Poison = None
    json: Json = False


@dataclass
class Prove(Reading):
    """Predict labels that are correct under a named assumption.

    Example: unswayed prove train.csv new.csv --target label --budget 20 --proofs proofs.json
    """

    runs = "prove:run"
    train: Train
    query: Query
    _: KW_ONLY
    budget: Annotated[int, _about("the most training rows that may be bad", "N", _count)]
    hypotheses: Annotated[
        Literal["halfspaces", "stumps", "intervals"], _about("what the true rule is one of")
    ] = "halfspaces"
    tolerance: Annotated[
        float, _about("the share of good rows that it may get wrong too", "SHARE", _share)
    ] = 0.0
    out: Out = None
    proofs: Annotated[
        Path | None, _about("write a proof of each certified row, as JSON", "FILE")
    ] = None
    plot: Annotated[
        Path | None, _about("for two features, draw what is certified: .png, .svg or .pdf", "FILE")
    ] = None
    json: Json = False
    labels: Labels = None


@dataclass
class Verify(Reading):
    """Check proofs against the training file, exactly.

    Example: unswayed verify proofs.json train.csv
    """

    runs = "verify:run"
    proofs: Annotated[Path, _about("the file that prove --proofs wrote")]
    train: Train
    _: KW_ONLY
    labels: Labels = None


@dataclass
class Audit(Reading):
    """Measure what poison can do to an ordinary linear model.

    Example: unswayed audit train.csv test.csv --target label --fraction 3% --report audit.html
    """

    runs = "audit:run"
    train: Train
    test: Annotated[Path, _about("labelled rows to measure the error on")]
    _: KW_ONLY
    fraction: Annotated[
        float, _about("rows that the attacker adds, as a share", "SHARE", _share)
    ] = 0.03
    loss: Annotated[Literal["hinge", "logistic"], _about("of the linear model")] = "hinge"
    strength: Annotated[float, _about("of its L2 penalty", "LAMBDA")] = 0.09
    classes: Annotated[
        tuple[str, str] | None, _about("audit this pair, not the most exposed", "A B")
    ] = None
    box: Annotated[
        tuple[float, float] | None, _about("the attacker's range for every number", "LOW HIGH")
    ] = None
    range: Annotated[
        list[tuple[str, float, float]] | None, _about("the same for one column", "COL LOW HIGH")
    ] = None
    scale: Annotated[
        Literal["balanced", "standard", "range", "none"], _about("of a table's numbers")
    ] = "balanced"
    attacker_knows_test: Annotated[
        bool, _about("aim the attacks at the test rows, as the papers do")
    ] = False
    out: Poison = None
    report: Report = None
    json: Json = False


@dataclass(kw_only=True)
class Plan(Command):
    """Say whether a rate of malicious rows can be survived, and how.

    Example: unswayed plan --error 0.1 --noise 0.04 --hypotheses 1000
    """

    runs = "plan:run"
    error: Annotated[float, _about("the most error to allow on each class", "SHARE", _share)]
    noise: Annotated[float, _about("the share of rows that an adversary writes", "SHARE", _share)]
    hypotheses: Annotated[
        str,
        _about(
            "a count; conjunctions, disjunctions, parities or stumps:BITS; or intervals:VALUES",
            "H",
        ),
    ]
    confidence: Annotated[
        float, _about("the chance that learning must succeed", "SHARE", _share)
    ] = 0.95
    json: Json = False


@dataclass
class Diagnose(Reading):
    """Say whether any model can be robust to moved queries.

    Example: unswayed diagnose train.csv --target label --radius 0.5
    """

    runs = "diagnose:run"
    train: Train
    _: KW_ONLY
    radius: Annotated[float, _about("how far each row may be moved; pixels run from 0 to 1", "R")]
    norm: Annotated[Literal["l2", "linf", "hamming"], _about("how a move is measured")] = "l2"
    accuracy: Annotated[float, _about("the robust accuracy that you need", "SHARE", _share)] = 0.9
    out: Out = None
    json: Json = False


@dataclass
class Assign(Threatened):
    """Deal rows to models that you train yourself.

    Example: unswayed assign train.npz --partitions 15 --out rows.csv
    """

    runs = "own_models:assign"
    train: Train
    _: KW_ONLY
    partitions: Partitions
    out: Annotated[Path, _OUT]
    spread: Spread = 1
    seed: Annotated[int, _about("picks the hash", "S", _count)] = 0


@dataclass
class Radii(Command):
    """Certify those models' votes or scores.

    Example: unswayed radii scores.npy --partitions 15 --out radii.csv
    """

    runs = "own_models:radii"
    votes: Annotated[Path, _about(".npy or .npz: queries by models, or by models by classes")]
    _: KW_ONLY
    partitions: Partitions
    spread: Spread = 1
    threat: Threat = "add_remove"
    by_contributor: Annotated[bool, _about("the rows were assigned with --contributor")] = False
    aggregation: Annotated[Literal["plurality", "runoff"], _about("for scores")] = "plurality"
    labels: Annotated[
        Any,
        _about(
            "the closed set of labels, in the scores' order",
            "A,B,...",
            _names,
            allow_leading_hyphen=True,
        ),
    ] = None
    regress: Annotated[bool, _about("the votes are numbers: take their median")] = False
    low: Annotated[
        float | None, _about("with --regress: certify staying at or above this", "X")
    ] = None
    high: Annotated[
        float | None, _about("with --regress: certify staying at or below this", "X")
    ] = None
    budget: Annotated[int | None, _BUDGET] = None
    out: Out = None
    json: Json = False


COMMANDS = (
    Demo,
    Classify,
    Regress,
    Predict,
    Tune,
    Attack,
    Prove,
    Verify,
    Audit,
    Plan,
    Diagnose,
    Assign,
    Radii,
)
