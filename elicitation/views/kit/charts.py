"""What all charts share. The colours are Okabe and Ito's, and hold on light and on dark."""

import html
from collections.abc import Sequence
from typing import Any

import numpy as np
import plotly.graph_objects as go

from elicitation.views.kit.markup import sentence_case

BLUE, ORANGE, GREEN, PINK, YELLOW = "#2b8cce", "#e06a10", "#009e73", "#cc79a7", "#d9a400"
GREY = "#8a8f98"
DASHES = ("solid", "dash", "dot", "dashdot")
SYMBOLS = ("circle", "diamond", "square", "triangle-up", "x")

_FONT = {"size": 14}

Trace = dict[str, Any]


def literal(text: str, longest: int = 70) -> str:
    """Text that Plotly shows as it was typed. It would read tags, templates and TeX otherwise.

    >>> literal("<b>%{x} $5$"), literal("Radiology, nights", 10)
    ('&lt;b&gt;&#37;{x} &#36;5&#36;', 'Radiology…')
    """
    shown = html.escape(text if len(text) <= longest else f"{text[: longest - 1]}…", quote=False)
    return shown.replace("%{", "&#37;{").replace("$", "&#36;")


def faint(colour: str, alpha: float = 0.14) -> str:
    red, green, blue = bytes.fromhex(colour[1:])
    return f"rgba({red},{green},{blue},{alpha})"


def _scatter(x: Any, y: Any, name: str, **style: Any) -> Trace:
    x, y = (np.atleast_1d(values).tolist() for values in (x, y))
    legend = {"name": literal(name), "showlegend": bool(name)}
    return {"type": "scatter", "x": x, "y": y, "hoverinfo": "skip"} | legend | style


def line(
    x: Any, y: Any, name: str = "", colour: str = BLUE, dash: str = "solid", width: float = 2.5
) -> Trace:
    return _scatter(x, y, name, mode="lines", line={"color": colour, "dash": dash, "width": width})


def area(x: Any, y: Any, name: str = "", colour: str = BLUE, alpha: float = 0.14) -> Trace:
    fill = {"fill": "toself", "fillcolor": faint(colour, alpha)}
    return _scatter(x, y, name, mode="lines", line={"width": 0}, **fill)


def dots(
    x: Any,
    y: Any,
    name: str = "",
    colour: str = BLUE,
    symbol: str = "circle",
    size: float = 13,
    hover: Sequence[str] = (),
) -> Trace:
    marker = {"color": colour, "symbol": symbol, "size": size}
    told = {"hoverinfo": "text", "hovertext": [literal(text, 300) for text in hover]}
    return _scatter(x, y, name, mode="markers", marker=marker, cliponaxis=False, **told)


def bars(
    x: Any, y: Any, name: str, colour: str, labels: Sequence[str] = (), pattern: str = ""
) -> Trace:
    stripes = {"shape": pattern, "fillmode": "overlay", "fgcolor": colour, "solidity": 0.15}
    marker = {"color": faint(colour, 0.6), "pattern": stripes}
    return _scatter(
        x, y, name, type="bar", marker=marker, text=list(labels), textangle=0, cliponaxis=False
    )


def regions(steps: np.ndarray, classes: np.ndarray, colours: Sequence[str]) -> Trace:
    """A square grid, washed in the colour of each cell's class."""
    scale = {"colorscale": [faint(colour, 0.2) for colour in colours], "showscale": False}
    cells = {"z": classes.astype("int8"), "zmin": 0, "zmax": len(colours) - 1}
    return _scatter(steps, steps, "", type="heatmap", **cells, **scale)


def axis(title: str, ends: Sequence[float] | None = None, **options: Any) -> dict[str, Any]:
    """With `type="log"`, `ends` are still the values themselves, and ticks are at 1, 2 and 5."""
    if options.get("type") == "log" and ends is not None:
        ticks = np.outer(10.0 ** np.arange(-7, 8), [1, 2, 5] if ends[1] < 3000 * ends[0] else [1])
        options = {"tickvals": ticks.ravel().tolist(), "tickformat": ",~r"} | options
        ends = np.log10(ends).tolist()
    limits = {} if ends is None else {"range": [float(end) for end in ends]}
    common = {
        "title": {"text": literal(sentence_case(title))},
        "zeroline": False,
        "tickfont": _FONT,
    }
    return common | {"showgrid": True, "fixedrange": True} | limits | options


def chart(
    alt: str, traces: Sequence[Trace], x: dict[str, Any], y: dict[str, Any], height: int = 400
) -> go.Figure:
    """A figure. `alt` says what it shows to someone who cannot see it."""
    layout = {
        "meta": alt,
        "xaxis": x,
        "yaxis": y,
        "height": height,
        "margin": {"l": 10, "r": 15, "t": 10, "b": 10},
        "legend": {"orientation": "h", "yanchor": "bottom", "y": 1.02, "x": 0, "font": _FONT},
        "dragmode": False,
    }
    return go.Figure(list(traces), layout)
