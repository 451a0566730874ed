"""A chart as plain SVG. The report uses it, so that it needs no script to be read or printed."""

import html
import math
from typing import Any

import numpy as np
import plotly.graph_objects as go
from markupsafe import Markup

from elicitation.views.kit.markup import tag
from elicitation.views.kit.numerals import about

_WIDTH, _HEIGHT, _LEFT, _BOTTOM, _EDGE = 640, 280, 70, 44, 8
_GLYPHS = {"circle": "●", "diamond": "◆", "square": "■", "triangle-up": "▲", "x": "✖"}


def to_svg(figure: go.Figure) -> Markup:
    """Draws the lines, areas and dots of `charts`, on axes whose ends are given."""
    across, up = figure.layout.xaxis, figure.layout.yaxis
    width, height = _WIDTH - _LEFT - _EDGE, _HEIGHT - _BOTTOM - _EDGE

    def x(values: Any) -> Any:
        return np.round(_along(values, across) * width, 1)

    def y(values: Any) -> Any:
        return np.round((1 - _along(values, up)) * height, 1)

    frame, shapes, legend = [], [], []
    for tick in _ticks(across):
        shapes.append(tag("path", d=f"M{x(tick)} 0V{height}", stroke="#ddd"))
        frame.append(tag("text", _label(tick, across), x=x(tick), y=height + 16))
    for tick in _ticks(up):
        shapes.append(tag("path", d=f"M0 {y(tick)}H{width}", stroke="#ddd"))
        frame.append(tag("text", _label(tick, up), x=-6, y=y(tick) + 4, text_anchor="end"))
    frame.append(tag("text", html.unescape(across.title.text), x=width / 2, y=height + 36))
    turned = f"translate({12 - _LEFT} {height / 2}) rotate(-90)"
    frame.append(tag("text", html.unescape(up.title.text), transform=turned))
    for trace in figure.data:
        points = [p for p in zip(x(trace.x), y(trace.y), strict=True) if np.isfinite(p).all()]
        path = " ".join(f"{a},{b}" for a, b in points)
        if trace.mode == "markers":
            glyph, colour = _GLYPHS[trace.marker.symbol], trace.marker.color
            style = {"fill": colour, "font_size": trace.marker.size + 4, "dy": "0.33em"}
            shapes += [tag("text", glyph, x=a, y=b, **style) for a, b in points]
        elif trace.fill:
            glyph, colour = "█", trace.fillcolor
            shapes.append(tag("polygon", points=path, fill=colour))
        else:
            solid, colour = trace.line.dash == "solid", trace.line.color
            glyph, dashes = ("━", "none") if solid else ("┅", "6 4")
            style = {"stroke": colour, "stroke_width": trace.line.width, "stroke_dasharray": dashes}
            shapes.append(tag("polyline", points=path, fill="none", **style))
        if trace.showlegend:
            key = tag("span", glyph, style=f"color:{colour}")
            legend.append(tag("span", key, " ", html.unescape(trace.name)))
    # An inner svg element clips what falls outside the axes.
    plot = tag("svg", *shapes, width=width, height=height)
    body = tag("g", plot, *frame, transform=f"translate({_LEFT} {_EDGE})", text_anchor="middle")
    box, alt = f"0 0 {_WIDTH} {_HEIGHT}", figure.layout.meta
    drawing = tag("svg", body, viewBox=box, font_size=12, role="img", aria_label=alt)
    return tag("figure", tag("figcaption", *legend), drawing)


def _label(tick: float, axis: Any) -> str:
    return f"{about(100 * tick, 6)}%" if "%" in (axis.tickformat or "") else about(tick, 6)


def _along(values: Any, axis: Any) -> Any:
    """From 0 at the axis's start to 1 at its end."""
    values = np.asarray(values, dtype=float)
    placed = np.log10(values.clip(1e-300)) if axis.type == "log" else values
    return (placed - axis.range[0]) / np.ptp(axis.range)


def _ticks(axis: Any) -> list[float]:
    if axis.tickvals is not None:
        return [tick for tick in axis.tickvals if 0 <= _along(tick, axis) <= 1]
    low, high = axis.range
    power = 10 ** math.floor(math.log10((high - low) / 6))
    step = next(n * power for n in (1, 2, 5, 10) if (high - low) / (n * power) <= 6)
    return [i * step for i in range(math.ceil(low / step), math.floor(high / step) + 1)]
