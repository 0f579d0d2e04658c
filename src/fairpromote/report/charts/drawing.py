"""Drawing with matplotlib. A series differs from the next in shape as well as in colour."""

import base64
import io
import textwrap
import warnings
from collections.abc import Sequence
from typing import Any

from fairpromote.errors import printable
from fairpromote.report.blocks import Figure

WIDTH = 5.4
MAX_LEGEND, MAX_GROUPS = 12, 45
INK, FAINT = "#1c2430", "#d5dae1"
# Okabe and Ito's palette, which stays distinct under the common kinds of colour blindness.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#1c2430", "#e69f00", "#56b4e9")
DASHES = ("-", "--", "-.", ":")
MARKERS = "os^Dv<>P"
HATCHES = ("", "///", "...", "xxx", "\\\\\\")
_STYLE: Any = {
    "svg.fonttype": "none",  # the reader's fonts then cover every script
    "svg.hashsalt": "fairpromote",
    "text.parse_math": False,
    "text.usetex": False,
    "font.size": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": "#667085",
    "axes.axisbelow": True,
    "grid.color": FAINT,
    "grid.linewidth": 0.6,
    "legend.frameon": False,
}


def image_source(figure: Figure) -> str:
    """The figure as an SVG data address. As an image, it can neither run nor fetch anything."""
    import matplotlib as mpl
    from matplotlib.figure import Figure as Canvas

    out = io.BytesIO()
    # Warnings here are about glyphs that matplotlib's own font lacks and about tight layouts.
    with mpl.rc_context(_STYLE), warnings.catch_warnings(action="ignore"):
        canvas = Canvas(figsize=(WIDTH, figure.height), layout="constrained")
        figure.draw(canvas.add_subplot())
        canvas.savefig(out, format="svg", metadata=dict.fromkeys(("Date", "Creator", "Format", "Type")))
    return "data:image/svg+xml;base64," + base64.b64encode(out.getvalue()).decode()


def label(text: object, width: int = 26) -> str:
    """A name that fits beside an axis. The tables give it whole."""
    return textwrap.fill(printable(text), width, max_lines=2, placeholder="…")


def line_style(at: int) -> dict[str, Any]:
    return {"color": COLOURS[at % len(COLOURS)], "linestyle": DASHES[at % len(DASHES)]}


def add_legend(axes: Any, handles: Sequence[Any], names: Sequence[str]) -> None:
    shown = handles[:MAX_LEGEND]
    legend = axes.figure.legend(shown, ["-"] * len(shown), loc="outside lower center", ncols=2)
    # Named afterwards, since matplotlib before 3.10 drops a name that starts with an underscore.
    for text, name in zip(legend.get_texts(), names, strict=False):
        text.set_text(label(name))


def legend_height(entries: int) -> float:
    return 0.25 * ((min(entries, MAX_LEGEND) + 1) // 2)
