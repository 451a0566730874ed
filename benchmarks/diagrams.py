"""`python -m benchmarks.diagrams` draws the two figures of the manual's Methods again."""

import numpy as np
import plotly.graph_objects as go
from scipy.stats import norm

from benchmarks.common import save_figure

BLUE, ORANGE, GREY, GREEN = "#2563a8", "#c2570c", "#6b7280", "#2f7d4f"
PREVALENCE, APART, RATIO = 0.4, 1.5, 2.0
LAYOUT = {"showlegend": False, "margin": dict.fromkeys("lrtb", 20), "font_size": 15}


def line(figure: go.Figure, x: object, y: object, colour: str, **style: object) -> None:
    figure.add_scatter(x=x, y=y, mode="lines", line={"color": colour, **style})


def label(figure: go.Figure, x: float, y: float, text: str, colour: str, anchor: str) -> None:
    figure.add_annotation(x=x, y=y, text=text, font_color=colour, showarrow=False, xanchor=anchor)


def feasible_set() -> go.Figure:
    """Two normal classes, with a metric's tangent and the chord of one question."""

    def rule(threshold: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return PREVALENCE * norm.sf(threshold - APART), (1 - PREVALENCE) * norm.cdf(threshold)

    figure, (tp, tn) = go.Figure(layout=LAYOUT), rule(np.linspace(-5, 6, 200))
    whole = np.append(tp, PREVALENCE - tp), np.append(tn, 1 - PREVALENCE - tn)
    figure.add_scatter(x=whole[0], y=whole[1], fill="toself", fillcolor="#e3edf8", line_width=0)
    line(figure, tp, tn, BLUE, width=3)
    label(figure, 0.2, 0.3, "The feasible set", BLUE, "center")

    best = np.log((1 - PREVALENCE) / (PREVALENCE * RATIO)) / APART + APART / 2
    (x,), (y,) = rule(np.array([best]))
    line(figure, [x - 0.09, x + 0.09], [y + 0.09 * RATIO, y - 0.09 * RATIO], ORANGE, width=2)
    normal = 0.09 * np.array([RATIO, 1]) / np.hypot(RATIO, 1)
    line(figure, [x + 0.1, x, x + normal[0]], [y, y, y + normal[1]], ORANGE, width=1)
    figure.add_scatter(x=[x], y=[y], marker={"color": ORANGE, "size": 11})
    label(figure, x + 0.05, y + 0.013, "θ", ORANGE, "left")
    label(figure, x + 0.03, y + 0.07, "The best rule", ORANGE, "left")

    ends = rule(np.array([2.3, 1.0]))
    figure.add_scatter(x=ends[0], y=ends[1], line={"color": GREEN, "dash": "dot"}, marker_size=10)
    for name, end_x, end_y in zip("BA", *ends, strict=True):
        label(figure, end_x - 0.008, end_y - 0.022, name, GREEN, "right")
    figure.update_xaxes(title="True positives, as a share of all cases", range=[0, 0.58])
    return figure.update_yaxes(title="True negatives", scaleanchor="x", range=[0, 0.62])


def actions() -> go.Figure:
    """Each action's expected cost is a line in the probability, and the rule takes the lowest."""
    figure, p = go.Figure(layout=LAYOUT), np.linspace(0, 0.6, 601)
    costs = {"discharge": 20 * p, "observe": 1 + 20 * 0.4 * p, "admit": 6 * (1 - p)}
    lowest, cheapest = np.min([*costs.values()], axis=0), np.argmin([*costs.values()], axis=0)
    for place, colour in enumerate((GREY, BLUE, ORANGE)):
        (name, cost), taken = [*costs.items()][place], cheapest == place
        line(figure, p, cost, colour, width=1, dash="dot")
        line(figure, p[taken], lowest[taken], colour, width=4)
        label(figure, p[taken].mean(), -0.35, name, colour, "center")
    figure.update_xaxes(title="The probability that the case is positive", tickformat=".0%")
    return figure.update_yaxes(title="Expected cost", range=[-0.7, 6])


if __name__ == "__main__":
    save_figure(feasible_set(), "feasible-set", 560, 560)
    save_figure(actions(), "actions", 700, 340)
