"""One self-contained HTML page. Everything put into it is escaped, and charts are inert images."""

import base64
import io
import warnings
from collections.abc import Sequence
from dataclasses import dataclass, field
from importlib.metadata import version
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from unswayed.files.destinations import replacing
from unswayed.report.terminal import Grid, plain

_LONGEST_LABEL = 30


@dataclass
class Section:
    title: str
    paragraphs: Sequence[str] = ()
    chart: Axes | None = None
    tables: Sequence[Grid] = ()


@dataclass
class Page:
    """`tone` is "good", "fair" or "bad"."""

    title: str
    verdict: str
    tone: str
    summary: Sequence[str]
    sections: list[Section]
    guaranteed: list[str]
    not_guaranteed: list[str]
    notes: Sequence[str] = field(default_factory=list)

    def write(self, path: Path) -> None:
        pages = Environment(
            loader=PackageLoader("unswayed.report", ""), autoescape=True, undefined=StrictUndefined
        )
        pages.filters |= {"image": _image, "plain": plain}
        text = pages.get_template("page.html").render(page=self, version=version("unswayed"))
        with replacing(path) as scratch:
            scratch.write_text(text, encoding="utf-8", errors="replace")


def new_chart(across: str, up: str, shares: bool = True) -> Axes:
    chart = Figure(figsize=(7.6, 3.3), layout="constrained").subplots()
    chart.set(xlabel=across, ylabel=up)
    chart.spines[["top", "right"]].set_visible(False)
    if shares:
        chart.yaxis.set_major_formatter(PercentFormatter(1, 0))
        chart.grid(axis="y", color="#e5e5e5")
    return chart


def key_for(label: object) -> str:
    """A label for a legend, which would skip one that began with an underscore."""
    return f"“{plain(label)[:_LONGEST_LABEL]}”"


def _image(chart: Axes) -> str:
    figure, svg = chart.get_figure(root=True), io.BytesIO()
    assert figure is not None
    settings = {"svg.fonttype": "none", "svg.hashsalt": "", "text.parse_math": False}
    # The browser draws the text, so glyphs that Matplotlib's font lacks do not matter.
    with rc_context(settings), warnings.catch_warnings(action="ignore"):  # type: ignore[arg-type]
        figure.legend(loc="outside right upper", frameon=False)
        figure.savefig(svg, format="svg", metadata={"Date": None, "Creator": None})
    return "data:image/svg+xml;base64," + base64.b64encode(svg.getvalue()).decode()
