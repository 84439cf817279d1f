"""The commands and their options. Nothing heavy is imported here."""

import argparse
import codecs
from importlib.metadata import version
from pathlib import Path
from typing import Any, NoReturn

from unswayed.errors import InputError
from unswayed.threats import THREATS


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message} (see {self.prog} --help).")


def build_parser() -> argparse.ArgumentParser:
    parser = _Parser(
        prog="unswayed",
        description="Predictions, with a proof of how many poisoned rows cannot change them.",
    )
    parser.add_argument("--version", action="version", version=f"unswayed {version('unswayed')}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)

    def command(name: str, function: str, summary: str) -> argparse.ArgumentParser:
        sub = commands.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        sub.set_defaults(command=function)
        return sub

    command("demo", "demo:run", "poison a plain model and a certified one, side by side")
    classify = command(
        "classify", "predict:classify", "predict classes, each with a certified radius"
    )
    _add_job(classify, budget_required=False)
    regress = command("regress", "predict:regress", "predict numbers, each with a certified range")
    _add_job(regress, budget_required=True)
    regress.add_argument(
        "--tolerance", metavar="15%|3", help="how close counts as the same or right"
    )
    return parser


def _add_job(parser: argparse.ArgumentParser, budget_required: bool) -> None:
    add = parser.add_argument
    add("train", type=Path, metavar="TRAIN", help="CSV, TSV, Parquet, JSON Lines, xlsx or npz")
    add("query", type=Path, metavar="QUERY", help="rows to predict; scored if they have the target")
    add("--target", metavar="COL", help="the column to predict")
    add("--budget", type=_count, required=budget_required, metavar="N", help="changes to withstand")
    add(
        "--threat",
        choices=THREATS,
        default=THREATS[0],
        help="what one change is (default: %(default)s)",
    )
    add("--contributor", metavar="COL", help="count contributors, named in this column, not rows")
    add(
        "--out",
        type=Path,
        metavar="FILE",
        help="write the predictions: .csv, .tsv, .parquet or .jsonl",
    )
    add("--json", action="store_true", help="print the summary as JSON")
    add(
        "--require",
        type=_share,
        metavar="SHARE",
        help="exit 1 if a smaller share is certified at N",
    )
    _add_reading(parser.add_argument_group("reading files"))


def _add_reading(group: Any) -> None:
    add = group.add_argument
    add(
        "--ignore",
        action="extend",
        nargs="+",
        default=[],
        metavar="COL",
        help="leave these columns out",
    )
    add("--no-header", action="store_true", help="no header line: the columns are 1, 2, 3, ...")
    add(
        "--columns",
        type=_names,
        metavar="A,B,...",
        help="names for --no-header, or keys for JSON Lines",
    )
    add("--separator", type=_separator, metavar="CHAR", help="or 'tab' (default: the header's)")
    add("--quotes", action=argparse.BooleanOptionalAction, help="whether quote marks enclose cells")
    add("--encoding", type=_encoding, default="utf-8", metavar="NAME", help="default: %(default)s")
    add(
        "--decimal", choices=(".", ","), metavar=".|,", help="the decimal mark, for 1.234 and 1,234"
    )
    add("--date-order", choices=("dmy", "mdy"), help="for dates like 01/02/2024")


def _count(text: str) -> int:
    if not (text.isascii() and text.isdigit()):
        raise argparse.ArgumentTypeError(f"must be a count like 50, not {text!r}")
    return int(text)


def _share(text: str) -> float:
    try:
        share = float(text.removesuffix("%")) / (100 if text.endswith("%") else 1)
    except ValueError:
        share = -1
    if not 0 <= share <= 1:
        raise argparse.ArgumentTypeError(f"must be a share like 0.9 or 90%, not {text!r}")
    return share


def _names(text: str) -> tuple[str, ...]:
    return tuple(name.strip() for name in text.split(","))


def _separator(text: str) -> str:
    separator = "\t" if text in ("tab", "\\t") else text
    if len(separator) != 1 or separator in '"\r\n':
        raise argparse.ArgumentTypeError(f"must be one character or 'tab', not {text!r}")
    return separator


def _encoding(text: str) -> str:
    try:
        "".encode(text)
    except LookupError:
        raise argparse.ArgumentTypeError(f"{text!r} is not a text encoding") from None
    return "utf-8-sig" if codecs.lookup(text).name == "utf-8" else text
