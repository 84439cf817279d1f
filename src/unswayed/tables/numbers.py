"""Cells of text to numbers, as people write them. Each cell is read by itself."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from unswayed.arrays import Bools, Floats

_PLAIN = r"^-?((\d+\.?\d*|\.\d+)(e[-+]?\d+)?|inf|infinity)$"
_MAYBE_NUMBER = r"^[-+−($€£¥ ]*([\d.,][-+e\d.,' ]*|inf|infinity)[)$€£¥% ]*$"
TWO_WAYS = r"^-?[1-9]\d{{0,2}}[{mark}]\d{{3}}$"
MONEY = "[$€£¥]|usd|eur|gbp|jpy"
#: A cheap first test for a number with a unit, a time of day or a duration.
MAYBE_AMOUNT = (
    rf"(?i)^[\s\pZ]*(?:[-+−(]*(?:{MONEY})\W*\d|pt?\d|"
    r"[-+−(]?[\d.,'\pZ]*\d[\s\pZ]*(?::\d\d|[^\d\s\pZ.,'/:e%)-]|e[a-z])).{0,50}\s*$"
)
_DECORATIONS = (
    (r" ?[$€£¥] ?|^\+", ""),
    ("^−", "-"),
    (r"^\((.*)\)$|^(.*\d)-$", r"-\1\2"),
)


def matches(strings: pa.Array, pattern: str) -> Bools:
    """Which strings match an RE2 pattern."""
    return np.asarray(pc.match_substring_regex(strings, pattern).fill_null(False))


def read_plain_numbers(strings: pa.Array, decimal: str) -> Floats:
    """The cells that are numbers as a program writes them; NaN for all others."""
    plain = matches(strings, _PLAIN)
    if decimal == ",":
        plain = plain & ~matches(strings, TWO_WAYS.format(mark="."))
    numbers = np.full(len(strings), np.nan)
    numbers[plain] = pc.cast(strings.filter(plain), pa.float64())
    return numbers


def read_numbers(strings: pa.Array, decimal: str) -> Floats:
    """Numbers in tidied text, with thousands marks, currency or per cent signs; else NaN."""
    maybe = matches(strings, _MAYBE_NUMBER)
    numbers = np.full(len(strings), np.nan)
    if not maybe.any():
        return numbers
    bare = _undecorated(strings.filter(maybe))
    percent = pc.ends_with(bare, "%")
    bare = pc.utf8_rtrim(bare, "% ")
    for group, point in (" '", ".,"), (",", "."), (".", ","):
        grouped = matches(bare, rf"^-?[1-9]\d{{0,2}}([{group}]\d{{3}})+([{point}]\d*)?$")
        if decimal in (group, "either") and len(group) == 1:
            grouped = grouped & ~matches(bare, TWO_WAYS.format(mark=group))
        bare = pc.if_else(grouped, pc.replace_substring_regex(bare, f"[{group}]", ""), bare)
    bare = pc.replace_substring(bare, ",", ".")
    # An exponent gives the same float as the decimal would; dividing by 100 may not.
    bare = pc.if_else(percent, pc.replace_substring_regex(bare, r"(\d)$", r"\1e-2"), bare)
    numbers[maybe] = read_plain_numbers(bare, ".")
    return numbers


def doubtful_number(strings: pa.Array, decimal: str) -> str | None:
    """A cell like `1,234` whose column does not bear out the reading that it gets, if any."""
    if decimal == "," or (decimal == "." and not matches(strings, ",").any()):
        return None
    bare = _undecorated(strings.filter(matches(strings, _MAYBE_NUMBER)))
    two_ways = {mark: matches(bare, TWO_WAYS.format(mark=mark)) for mark in ".,"}
    shown = {
        mark: (matches(bare, rf"^-?[^{mark}]*[{mark}]\d+$") & ~two_ways[mark]).any()
        for mark in ".,"
    }
    for mark in ".,":
        doubtful = shown[","] if decimal == "." else not shown[mark]
        if doubtful and two_ways[mark].any():
            return str(bare[int(two_ways[mark].argmax())])
    return None


def _undecorated(strings: pa.Array) -> pa.Array:
    for pattern, replacement in _DECORATIONS:
        strings = pc.replace_substring_regex(strings, pattern, replacement)
    return strings
