"""What each spelling of a unit is worth, in lower case.

A general library of units will not do here: "mb" and "gb" must not be millibarns and gilberts, and
a factor that changed between its releases would change the row hash.
"""

from typing import NamedTuple

BARE, TIME = "", "days"
CURRENCIES = {"usd": "$", "eur": "€", "gbp": "£", "jpy": "¥"}


class Unit(NamedTuple):
    """An amount in the `base` unit is (amount + offset) times `size`. Times come in seconds."""

    base: str
    size: float = 1.0
    offset: float = 0.0


_SIZES: dict[str, dict[str, float]] = {
    BARE: {"k thousand": 1e3, "million": 1e6, "bn billion": 1e9},
    TIME: {
        "ns nanosecond": 1e-9, "μs us microsecond": 1e-6, "ms millisecond": 1e-3,
        "s sec second": 1, "min minute": 60, "h hr hour": 3600, "d day": 86_400,
        "wk week": 604_800, "mo month": 2_629_746, "yr year": 31_556_952,
    },
    "kg": {
        "μg mcg": 1e-9, "mg milligram": 1e-6, "g gr gram": 1e-3, "kg kilo kilogram": 1,
        "t tonne": 1e3, "oz ounce": 0.028349523125, "lb pound": 0.45359237,
    },
    "m": {
        "nm": 1e-9, "μm": 1e-6, "mm millimetre millimeter": 1e-3,
        "cm centimetre centimeter": 1e-2, "m metre meter": 1, "km kilometre kilometer": 1e3,
        "in inch inches": 0.0254, "ft foot feet": 0.3048, "yd yard": 0.9144, "mi mile": 1609.344,
    },
    "m2": {
        "cm2": 1e-4, "m2 sqm": 1, "ha hectare": 1e4, "km2 sqkm": 1e6, "ft2 sqft": 0.09290304,
        "acre": 4046.8564224,
    },
    "l": {"ml cc cm3": 1e-3, "cl": 1e-2, "dl": 0.1, "l litre liter": 1, "m3": 1e3},
    "m/s": {"m/s": 1, "km/h kmh kph": 1 / 3.6, "mph": 0.44704, "knot": 1852 / 3600},
    "bytes": {
        "byte": 1, "kb": 1e3, "mb": 1e6, "gb": 1e9, "tb": 1e12, "kib": 2**10, "mib": 2**20,
        "gib": 2**30, "tib": 2**40,
    },
    "hz": {"hz": 1, "khz": 1e3, "mhz": 1e6, "ghz": 1e9},
    "w": {"w watt": 1, "kw": 1e3},
    "wh": {"wh": 1, "kwh": 1e3},
    "pa": {"pa": 1, "hpa mbar": 1e2, "kpa": 1e3, "bar": 1e5, "psi": 6894.757293168},
    "°c": {"°c celsius": 1},
}  # fmt: skip
_UNITS = {
    spelling: Unit(base, size)
    for base, sizes in _SIZES.items()
    for spellings, size in sizes.items()
    for spelling in spellings.split()
}
_UNITS |= dict.fromkeys(("°f", "fahrenheit"), Unit("°c", 5 / 9, -32))
_UNITS |= {
    spelling + word: Unit(sign, size)
    for code, sign in CURRENCIES.items()
    for spelling in (code, sign)
    for word, size in {"": 1, "k": 1e3, "m": 1e6, "million": 1e6, "b": 1e9, "bn": 1e9}.items()
}
#: The bases that are surely units. Any other word after a number is a unit of its own.
KNOWN = frozenset(unit.base for unit in _UNITS.values())


def find_unit(spelling: str) -> Unit | None:
    word = spelling.replace(" ", "").replace(".", "")
    singular = word.removesuffix("s") if len(word) > 2 else word
    if known := _UNITS.get(word) or _UNITS.get(singular):
        return known
    # Not the end of a code, like 12b or 2nd.
    is_word = word == spelling.strip() and len(spelling) > 2 and len(word) > 1
    return Unit(singular) if is_word else None
