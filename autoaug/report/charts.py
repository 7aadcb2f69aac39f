"""Static SVG charts. They hold no text of the user's: legends are the page's, where it is escaped."""

import io
import threading
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

import matplotlib.style
from markupsafe import Markup
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

# After Okabe and Ito's palette, which the colour-blind can tell apart.
BLUE, ORANGE, GREEN, PINK, SKY, RED = "#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00"
GREY = "#7d8799"

Mark = Literal["dots", "crosses", "line", "dashes"]
_MARKS: dict[Mark, dict[str, Any]] = {
    "dots": {"linestyle": "none", "marker": "o", "markeredgewidth": 0, "markersize": 5.5, "alpha": 0.75},
    "crosses": {"linestyle": "none", "marker": "x", "markersize": 5, "clip_on": False},
    "line": {"linewidth": 1.8, "marker": "o", "markersize": 4, "markevery": [-1]},
    "dashes": {"linestyle": (0, (4, 3)), "linewidth": 1.2},
}
_STYLE = {
    # About a phone's width, so that the text is legible there without a second drawing.
    "figure.figsize": (4.3, 2.8),
    "figure.constrained_layout.use": True,
    "svg.fonttype": "none",
    "svg.hashsalt": "autoaug",  # The same run gives the same page.
    "font.size": 9.5,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.spines.left": False,
    "axes.edgecolor": GREY,
    "axes.labelcolor": GREY,
    "axes.grid": True,
    "axes.grid.axis": "y",
    "axes.formatter.useoffset": False,
    "grid.color": GREY,
    "grid.alpha": 0.2,  # So that it suits a light page and a dark one.
    "xtick.color": GREY,
    "ytick.color": GREY,
    "ytick.major.size": 0,
}
_CROWD = 200
_DRAWING = threading.Lock()  # A style is global, and the live page draws in a thread of its own.


@dataclass(frozen=True)
class Series:
    name: str
    colour: str
    mark: Mark
    x: Sequence[float]
    y: Sequence[float]  # For crosses, a height within the chart, from 0 to 1.


@dataclass(frozen=True)
class Chart:
    title: str
    svg: Markup
    series: Sequence[Series]


def draw(title: str, series: Sequence[Series], along: Literal["policy trial", "training done"]) -> Chart:
    # "default" sets aside the user's matplotlibrc.
    with _DRAWING, matplotlib.style.context(["default", _STYLE]):
        figure = Figure()
        axes = figure.add_subplot(xlabel=along)
        for each in series:
            mark: dict[str, Any] = _MARKS[each.mark] | ({"markersize": 3} if len(each.x) > _CROWD else {})
            place = axes.get_xaxis_transform() if each.mark == "crosses" else axes.transData
            axes.plot(each.x, each.y, color=each.colour, transform=place, **mark)
        axes.margins(y=0.1)
        axes.yaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5]))
        if along == "policy trial":
            axes.xaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5], integer=True, min_n_ticks=1))
        else:
            axes.set_xlim(-0.03, 1.03)
            axes.xaxis.set_major_formatter(PercentFormatter(1))
        svg = io.StringIO()
        metadata = dict.fromkeys(("Creator", "Date", "Format", "Type"))
        figure.savefig(svg, format="svg", transparent=True, metadata=metadata)
    document = svg.getvalue()
    return Chart(title, Markup(" ".join(document[document.index("<svg") :].split())), series)
