"""The options for reading files, as the reader takes them."""

from argparse import Namespace
from collections.abc import Mapping
from typing import Any

from unswayed.files.samples import Source
from unswayed.files.sheet import Dialect
from unswayed.tables.schema import Schema


def source_of(options: Namespace, from_settings: Mapping[str, Any] | None = None) -> Source:
    dialect = Dialect(
        not options.no_header,
        options.separator,
        options.quotes,
        options.encoding,
        options.columns,
    )
    given = {name: value for name in ("decimal", "date_order") if (value := getattr(options, name))}
    declared = {**(from_settings or {}), **given}
    schema = Schema(**declared)
    return Source(
        options.target,
        options.contributor,
        tuple(options.ignore or ()),
        dialect,
        schema,
        "decimal" in declared,
        getattr(options, "budget", None) or 0,
    )
