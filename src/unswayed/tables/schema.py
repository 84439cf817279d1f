"""What the user declares about their cells. It is trusted, since no row can change it."""

from dataclasses import dataclass, replace

from unswayed.errors import InputError, require_choice


@dataclass(frozen=True)
class Schema:
    """How to read the cells that could be read two ways.

    Attributes:
        decimal: Which mark is the decimal one in `1.234` and `1,234`: ".", "," or "either".
        date_order: "dmy" or "mdy", for dates like 01/02/2024. Unset, only their year is read.
        categories: Columns whose numbers are names, such as postcodes.
    """

    decimal: str = "."
    date_order: str | None = None
    categories: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        require_choice("the decimal mark", self.decimal, (".", ",", "either"))
        if isinstance(self.categories, str):
            raise InputError("categories must be a list of column names, not one string.")
        if self.date_order is not None:
            require_choice("the date order", self.date_order, ("dmy", "mdy"))


@dataclass(frozen=True)
class Doubt:
    """Cells that could have been read another way, and the field of `Schema` that settles it."""

    what: str
    field: str
    values: tuple[str, ...]

    def in_column(self, name: str) -> "Doubt":
        return replace(self, what=f"In column {name!r}, {self.what}")

    def in_python(self) -> str:
        choices = " or ".join(f"Schema({self.field}={value!r})" for value in self.values)
        return f"{self.what}; settle it with {choices}."

    def on_the_command_line(self) -> str:
        option = self.field.replace("_", "-")
        choices = " or ".join(f"--{option} {value!r}" for value in self.values)
        return f"{self.what}; settle it with {choices}."


@dataclass(frozen=True)
class Part:
    """A column, or the value under some keys in it, that is not read as one plain cell a row.

    Attributes:
        path: The column's name, and then the keys.
        length: That of its vectors, if it holds any.
        units: The base units of its amounts, if it holds any.
    """

    path: tuple[str, ...]
    length: int = 0
    units: tuple[str, ...] = ()


@dataclass(frozen=True)
class Layout:
    """What queries must have in common with the training file.

    Attributes:
        names: Its header, and `features` the columns that were learned from; both empty for arrays.
        numbered: It had no header, and its columns go by their numbers.
        quotes, decimal_given: What the user declared about it.
        keyed: Its columns were the keys of records, which have no order.
        edition: Of the rules for reading. In the first, columns keep their order and have no parts,
            a nested JSON value is text, and every image lies on white.
    """

    row_shape: tuple[int, ...]
    features: tuple[str, ...] = ()
    names: tuple[str, ...] = ()
    separator: str | None = None
    target: str | None = None
    numbered: bool = False
    quotes: bool | None = None
    decimal_given: bool = False

    parts: tuple[Part, ...] = ()
    keyed: bool = False
    edition: int = 2
