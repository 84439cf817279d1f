"""One cell of text to a date, counted in days since 1970."""

import re
from datetime import UTC, datetime, timedelta
from typing import NamedTuple, TypeVar

from unswayed.arrays import Array

Amount = TypeVar("Amount", float, Array)

#: A cheap first test for whole columns: short text with three parts, the last a number.
MAYBE_DATE = r"^\w{1,9}[-/. ]+\w{1,9}[-/., ]+\d{1,4}([t, ].{0,30})?$"

_PARTS = re.compile(
    r"(\w+?)(?:st|nd|rd|th)??[-/. ]+(\w+?)(?:st|nd|rd|th)??[-/., ]+(\d+)"
    r"(?:(?:t|,? )(\d\d?)(:\d\d\S*?) ?(am|pm|utc)?)?",
    re.ASCII,
)
_MONTH_NAMES = (
    *("january", "february", "march", "april", "may", "june", "july"),
    *("august", "september", "october", "november", "december"),
)
_MONTHS = {name[:cut]: n for n, name in enumerate(_MONTH_NAMES, 1) for cut in (3, 4, None)}
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_FIRST_TWO_DIGIT_YEAR = 1969  # as in POSIX strptime


class Date(NamedTuple):
    days: float
    ambiguous: bool = False


def days_since_1970(moment: datetime) -> float:
    """A time with no zone counts as UTC."""
    return days_in(moment.replace(tzinfo=moment.tzinfo or UTC) - _EPOCH)


def days_in(span: timedelta) -> float:
    return days_of(float(span.days * 86_400 + span.seconds), float(span.microseconds))


def days_of(seconds: Amount, microseconds: Amount) -> Amount:
    """The one formula for all times, so that a column's type changes no bit of its cells."""
    return (seconds + microseconds / 10**6) / 86_400


def read_date(text: str, order: str | None) -> Date | None:
    """The date in lower-case text, if it is one.

    Where day and month could be swapped and `order` is unset, only the year is certain, and the
    date is taken as the middle of that year.
    """
    parts = _PARTS.fullmatch(text)
    if parts is None:
        return None
    first, second, third, hour, rest_of_time, suffix = parts.groups()
    if len(first) == 4 and first.isdigit():
        year, readings = first, [(second, third)]
    elif len(third) in (2, 4):
        year, readings = third, [(second, first), (first, second)]
    else:
        return None
    full_year = int(year)
    if len(year) == 2:
        full_year = _FIRST_TWO_DIGIT_YEAR + (full_year - _FIRST_TWO_DIGIT_YEAR) % 100
    clock = ""
    if hour is not None:
        hours = int(hour) % 12 + 12 * (suffix == "pm") if suffix in ("am", "pm") else int(hour)
        clock = f"T{hours:02}{rest_of_time.upper()}"
    found = [
        days for reading in readings if (days := _days(full_year, *reading, clock)) is not None
    ]
    if not found:
        return None
    if found[0] != found[-1] and order is None:
        return Date(days_since_1970(datetime(full_year, 7, 1)), ambiguous=True)
    return Date(found[0] if order == "dmy" else found[-1])


def _days(year: int, month: str, day: str, clock: str) -> float | None:
    try:
        iso = f"{year:04}-{_MONTHS.get(month) or int(month):02}-{int(day):02}{clock}"
        return days_since_1970(datetime.fromisoformat(iso))
    except ValueError:
        return None
