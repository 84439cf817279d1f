"""The text of an option to its value."""

import argparse
import codecs
from decimal import Decimal


def count(text: str) -> int:
    if not (text.isascii() and text.isdigit()):
        raise argparse.ArgumentTypeError(f"must be a count like 50, not {text!r}")
    return int(text)


def share(text: str) -> float:
    try:
        share = float(Decimal(text.removesuffix("%")) / (100 if text.endswith("%") else 1))
    except ArithmeticError:
        share = -1
    if not 0 <= share <= 1:
        raise argparse.ArgumentTypeError(f"must be a share like 0.9 or 90%, not {text!r}")
    return share


def names(text: str) -> tuple[str, ...]:
    return tuple(name.strip() for name in text.split(","))


def separator(text: str) -> str:
    separator = "\t" if text in ("tab", "\\t") else text
    if len(separator) != 1 or separator in '"\r\n':
        raise argparse.ArgumentTypeError(f"must be one character or 'tab', not {text!r}")
    return separator


def encoding(text: str) -> str:
    try:
        "".encode(text)
    except LookupError:
        raise argparse.ArgumentTypeError(f"{text!r} is not a text encoding") from None
    return "utf-8-sig" if codecs.lookup(text).name == "utf-8" else text
