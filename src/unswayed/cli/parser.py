"""The commands and their options. Nothing heavy is imported here."""

import argparse
from importlib.metadata import version
from pathlib import Path
from typing import Any, NamedTuple, NoReturn

from unswayed.cli import values
from unswayed.errors import InputError
from unswayed.threats import THREATS


def _option(
    about: str, metavar: str | None = None, kind: Any = None, **more: Any
) -> dict[str, Any]:
    if "default" in more:
        about += " (default: %(default)s)"
    return {"help": about, **more} | ({"metavar": metavar, "type": kind} if metavar else {})


def _flag(about: str) -> dict[str, Any]:
    return {"help": about, "action": "store_true"}


# fmt: off
_READING = {
    "--ignore": _option("leave these columns out", "COL", action="extend", nargs="+"),
    "--no-header": _flag("no header line: the columns are 1, 2, 3, ..."),
    "--columns": _option("names for --no-header, or keys for JSON Lines", "A,B,...", values.names),
    "--separator": _option("or 'tab' (default: the header's)", "CHAR", values.separator),
    "--quotes": _option("whether quote marks enclose cells", action=argparse.BooleanOptionalAction),
    "--encoding": _option("of the text files", "NAME", values.encoding, default="utf-8"),
    "--decimal": _option("the decimal mark, for 1.234 and 1,234", ".|,", choices=(".", ",")),
    "--date-order": _option("for dates like 01/02/2024", choices=("dmy", "mdy")),
}
_OPTIONS = {
    "train": _option("CSV, TSV, Parquet, JSON Lines, xlsx, npz or a folder of images", "TRAIN", Path),
    "query": _option("rows to predict; scored if they have the target", "QUERY", Path),
    "votes": _option(".npy or .npz: queries by models, or by models by classes", "VOTES", Path),
    "--target": _option("the column to predict", "COL"),
    "--budget": _option("the number of changes to withstand", "N", values.count),
    "--threat": _option("what one change is", choices=THREATS, default=THREATS[0]),
    "--contributor": _option("count contributors, named in this column, not rows", "COL"),
    "--settings": _option("a TOML file that chooses the method", "FILE", Path),
    "--tolerance": _option("for numbers: how close counts as the same, or right", "15%|3"),
    "--out": _option("write the result: .csv, .tsv, .parquet or .jsonl", "FILE", Path),
    "--json": _flag("print the summary as JSON"),
    "--require": _option("exit 1 if a smaller share is certified at N", "SHARE", values.share),
    "--require-accuracy": _option("or is right and certified", "SHARE", values.share),
    "--require-class": _option("or is so in the worst class", "SHARE", values.share),
    "--out:toml": _option("the settings file to write", "FILE.toml", Path),
    "--settings:schema": _option("a settings file whose [schema] to keep", "FILE", Path),
    "--validation": _option("trusted rows to score on, in place of held-out ones", "FILE", Path),
    "--min-accuracy": _option("choose only among methods this accurate", "SHARE", values.share),
    "--row": _option("the query to attack, counting from 0", "I", values.count, default=0),
    "--max-changes": _option("give up beyond this many", "N", values.count),
    "--partitions": _option("the number of partitions", "K", values.count),
    "--spread": _option("each row goes to D of K times D models", "D", values.count, default=1),
    "--seed": _option("picks the hash", "S", values.count, default=0),
    "--by-contributor": _flag("the rows were assigned with --contributor"),
    "--aggregation": _option("for scores", choices=("plurality", "runoff"), default="plurality"),
    "--labels": _option("the closed set of labels, in the scores' order", "A,B,...", values.names),
    "--low": _option("with --regress: certify staying at or above this", "X", float),
    "--high": _option("with --regress: certify staying at or below this", "X", float),
    "--budget:bad": _option("the most training rows that may be bad", "N", values.count),
    "--hypotheses": _option("what the true rule is assumed to be one of",
                            choices=("halfspaces", "stumps", "intervals"), default="halfspaces"),
    "--tolerance:agnostic": _option("the share of good rows that the rule may get wrong too",
                                    "SHARE", values.share, default=0.0),
    "--proofs": _option("write a proof of each certified row, as JSON", "FILE", Path),
    "--plot": _option("for two features, draw what is certified: .png, .svg or .pdf", "FILE", Path),
    "proofs": _option("the file that prove --proofs wrote", "PROOFS", Path),
    "--target:proved": _option("the label column, if the proofs do not name it", "COL"),
    "test": _option("labelled rows to measure the error on", "TEST", Path),
    "--report": _option("write a report that needs no other file", "FILE.html", Path),
    "--fraction": _option("rows that the attacker adds, as a share", "SHARE", values.share, default=0.03),
    "--loss": _option("of the linear model", choices=("hinge", "logistic"), default="hinge"),
    "--strength": _option("of its L2 penalty", "LAMBDA", float, default=0.09),
    "--classes": _option("audit this pair (default: the most exposed)", nargs=2) | {"metavar": ("A", "B")},
    "--box": _option("the attacker's range for every number (default: the training rows')",
                     nargs=2, type=float) | {"metavar": ("LOW", "HIGH")},
    "--range": _option("the same for one column", nargs=3, action="append")
               | {"metavar": ("COL", "LOW", "HIGH")},
    "--scale": _option("of a table's numbers", choices=("balanced", "standard", "range", "none"),
                       default="balanced"),
    "--attacker-knows-test": _flag("aim the attacks at the test rows, as the papers do"),
    "--out:poison": _option("save the best attack's rows: .parquet, .jsonl or .npz", "FILE", Path),
    "--error": _option("the most error to allow on each class", "SHARE", values.share),
    "--confidence": _option("the chance that learning must succeed", "SHARE", values.share, default=0.95),
    "--noise": _option("the share of rows that an adversary writes", "SHARE", values.share),
    "--hypotheses:count": _option("their number, or conjunctions:BITS, disjunctions:BITS, parities:BITS, "
                                  "stumps:BITS or intervals:VALUES", "H"),
    "--radius": _option("how far each row may be moved; pixels run from 0 to 1", "R", float),
    "--norm": _option("how a move is measured", choices=("l2", "linf", "hamming"), default="l2"),
    "--accuracy": _option("the robust accuracy that you need", "SHARE", values.share, default=0.9),
    "--out:pairs": _option("write the conflicting pairs: .csv, .tsv, .parquet or .jsonl", "FILE", Path),
    "model": _option("a file that --save wrote", "MODEL", Path),
    "--save": _option("keep the model, for predict", "MODEL", Path),
    "--update": _option("reuse this saved model's unchanged partitions", "MODEL", Path),
    "--scheduler": _option("fit Parquet files on Dask: its address, or 'local'", "ADDRESS"),
    "--target:scored": _option("the column to score against, if not the model's own", "COL"),
    "--budget:saved": _option("to report on (default: the model's)", "N", values.count),
    "--regress": _flag("the votes are numbers: take their median"),
}
_JOB = "train query --target --threat --contributor --settings --out --json"
_SERVING = "--report --save --update --scheduler --require --require-accuracy --require-class"


class _Command(NamedTuple):
    """`options` names keys of `_OPTIONS`; a "!" after one makes it required.

    What follows a colon only tells apart options of one name.
    """

    function: str
    about: str
    options: str = ""


_COMMANDS = {
    "demo": _Command("demo:run", "poison a plain model and a certified one, side by side"),
    "classify": _Command("train:classify", "predict classes, each with a certified radius",
                         f"{_JOB} --budget {_SERVING}"),
    "regress": _Command("train:regress", "predict numbers, each with a certified range",
                        f"{_JOB} --budget! --tolerance {_SERVING}"),
    "predict": _Command("predict:run", "answer queries with a saved model",
                        "model query --target:scored --budget:saved --tolerance --out --report --json "
                        "--require --require-accuracy --require-class"),
    "tune": _Command("tune:run", "choose a method and its size on held-out rows",
                     "train --target --budget! --out:toml! --tolerance --threat --contributor "
                     "--validation --min-accuracy --settings:schema --json"),
    "attack": _Command("attack:run", "find changes that really break one prediction",
                       f"{_JOB} --budget --tolerance --row --max-changes"),
    "prove": _Command("prove:run", "predict labels that are correct under a named assumption",
                      "train query --target --budget:bad! --hypotheses --tolerance:agnostic --out "
                      "--proofs --plot --json"),
    "verify": _Command("verify:run", "check proofs against the training file, exactly",
                       "proofs train --target:proved"),
    "audit": _Command("audit:run", "measure what poison can do to an ordinary linear model",
                      "train test --target --fraction --loss --strength --classes --box --range "
                      "--scale --attacker-knows-test --out:poison --report --json"),
    "plan": _Command("plan:run", "say whether a rate of malicious rows can be survived, and how",
                     "--error! --confidence --noise! --hypotheses:count! --json"),
    "diagnose": _Command("diagnose:run", "say whether any model can be robust to moved queries",
                         "train --target --radius! --norm --accuracy --out:pairs --json"),
    "assign": _Command("outside:assign", "deal rows to models that you train yourself",
                       "train --target --partitions! --spread --threat --contributor --seed --out!"),
    "radii": _Command("outside:radii", "certify those models' votes or scores",
                      "votes --partitions! --spread --threat --by-contributor --aggregation "
                      "--labels --regress --low --high --budget --out --json"),
}
# fmt: on


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message} (see {self.prog} --help).")


def build_parser() -> argparse.ArgumentParser:
    parser = _Parser(
        prog="unswayed",
        description="Predictions, with a proof of how many poisoned rows cannot change them.",
    )
    parser.add_argument("--version", action="version", version=f"unswayed {version('unswayed')}")
    # For commands that read files but lack these options.
    parser.set_defaults(threat=THREATS[0], contributor=None, settings=None, tolerance=None)
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name, (function, about, options) in _COMMANDS.items():
        command = commands.add_parser(name, help=about, description=about, allow_abbrev=False)
        command.set_defaults(command=function)
        for option in options.split():
            key = option.removesuffix("!")
            required: dict[str, Any] = {"required": True} if option != key else {}
            command.add_argument(key.partition(":")[0], **_OPTIONS[key] | required)
        if {"train", "query"} & set(options.split()):
            reading = command.add_argument_group("reading files")
            for option, details in _READING.items():
                reading.add_argument(option, **details)
    return parser
