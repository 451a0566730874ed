"""The fields that make a scenario."""

import numpy as np
import pandas as pd
import streamlit as st

from elicitation.errors import refusals
from elicitation.study.models.dataset import Dataset
from elicitation.study.results.record import Constraints, Scenario
from elicitation.study.results.scenarios import NAMED
from elicitation.study.storage.documents import Metric
from elicitation.study.tasks.rules import ThresholdRule
from elicitation.study.tasks.tuning import TwoClassTuning
from elicitation.study.wording import Wording
from elicitation.ui.widgets.page import choose, show
from elicitation.views import words
from elicitation.views.markup import aside, sentence_case
from metrics import GainMetric, LinearMetric, RatioMetric, Weights, named_metric
from metrics.multiclass import MEANS, as_matrix_metric

_STEPS = (1, 1.2, 1.5, 2, 2.5, 3, 4, 5, 6, 7, 8)
_RATIOS = [*(round(step * 10.0**power, 3) for power in range(-2, 3) for step in _STEPS), 1000.0]
_METRICS = {
    "ratio": "A cost ratio",
    "money": "Costs in money",
    "named": "A named metric",
    "custom": "A ratio metric of my own",
}
_RULES = {"best": "The best one", "cut": "A cut of my own", "limits": "The best within limits"}
_CELLS = ("found", "false alarm", "miss", "cleared")


def ask_scenario(dataset: Dataset, experts: Metric | None, wording: Wording) -> Scenario:
    if dataset.scoring.many_classes:
        return Scenario("", _ask_matrix(dataset.scoring.classes, experts), volume=_ask_volume())
    shifting = {"experts": "The experts' metric"} if experts and not experts.is_linear else {}
    kind = choose(st.selectbox, "What matters", shifting | _METRICS)
    place = st.container()  # The metric can be refused, so it comes after the other fields.
    rule = _ask_rule(dataset.tuning)
    left, right = st.columns(2)
    own = f"{100 * dataset.tuning.prevalence:.3g}"
    share = left.number_input("Prevalence, %", 0.0001, 99.9999, None, 1.0, "%g", placeholder=own)
    with right:
        volume = _ask_volume()
    with place, refusals():
        metric = experts if kind == "experts" else _ask_metric(kind, experts, wording)
    prevalence = share and share / 100
    return Scenario("", metric, **rule, prevalence=prevalence, volume=volume, money=kind == "money")


def _ask_volume() -> int:
    return st.number_input("Cases a year", 1, 10**12, 1000, 1000)


def _ask_metric(kind: str, experts: Metric | None, wording: Wording) -> RatioMetric:
    theirs = experts.cost_ratio if isinstance(experts, LinearMetric) else 1.0
    if kind == "ratio":
        ratios = sorted(
            {*(r for r in _RATIOS if words.about(r, 3) != words.about(theirs, 3)), theirs}
        )
        ratio = st.select_slider("Cost ratio", ratios, theirs, lambda r: words.about(r, 3))
        show(aside(f"{sentence_case(words.trade_off(ratio, wording))}."))
        return LinearMetric.from_costs(ratio, 1)
    if kind == "named":
        return named_metric(choose(st.selectbox, "Metric", NAMED, index=list(NAMED).index("f1")))
    if kind == "money":
        starts = {
            "A miss": float(f"{100 * theirs:.3g}"),
            "A false alarm": 100,
            "A case found": 0,
            "A case cleared": 0,
        }
        cells = zip([*st.columns(2), *st.columns(2)], starts.items(), strict=True)
        costs = [
            cell.number_input(f"{what} costs", -1e12, 1e12, float(start), 10.0, "%g")
            for cell, (what, start) in cells
        ]
        return LinearMetric.from_costs(*costs)
    sides = []
    starts_as_f1 = {"Above": (2.0, 0.0, 0.0, 0.0), "Below": (2.0, 1.0, 1.0, 0.0)}
    for column, (side, weights) in zip(st.columns(2), starts_as_f1.items(), strict=True):
        fields = zip(_CELLS, weights, strict=True)
        sides.append(
            Weights(
                *(column.number_input(f"{side}: {c}", -1e6, 1e6, w, 1.0, "%g") for c, w in fields)
            )
        )
    metric = RatioMetric(sides[0], sides[1], name="Your metric")
    show(aside(f"{words.formula(metric)}. Larger is better."))
    return metric


def _ask_rule(tuning: TwoClassTuning) -> dict:
    kind, score = choose(st.radio, "The rule", _RULES, key="rule"), None
    scores = dict(enumerate(map(str, tuning.cuts)))
    if len(scores) > 1:
        names = scores if kind == "cut" else {None: "Whichever are best"} | scores
        index = choose(st.selectbox, "Scores", names, key=f"scores-{kind}")
        score = None if index is None else scores[index]
    if kind == "limits":
        most = st.number_input(
            "Flag at most, of 1,000", 0.0, 1000.0, None, 10.0, "%g", placeholder="No limit"
        )
        recall, precision = (
            st.number_input(label, 0.0, 100.0, None, 1.0, "%g", placeholder="No limit")
            for label in ("Find at least, %", "Precision at least, %")
        )
        limits = Constraints(
            most and most / 1000, recall and recall / 100, precision and precision / 100
        )
        return {"score": score, "limits": limits}
    if kind == "best":
        return {"score": score}
    default = tuning.default(score or next(iter(tuning.cuts)))
    low, high = tuning.cuts[default.score].range
    st.session_state.setdefault("cut", float(np.clip(default.threshold, low, high)))
    label = f"Flag scores {'from' if default.flag_when == '>=' else 'up to'}"
    hint = f"The scores run from {low:.3g} to {high:.3g}."
    floor, ceiling = (None, None) if default.score else (0.0, 1.0)
    threshold = st.number_input(label, floor, ceiling, step=0.01, format="%g", key="cut", help=hint)
    if not default.score:
        show(aside("Write a chance of 35% as 0.35."))
    return {"score": score, "cut": ThresholdRule(threshold, default.score, default.flag_when)}


def take_cut(tuning: TwoClassTuning, threshold: float, scorer: int) -> None:
    """Set the fields to a cut that was clicked. Call it before they are drawn."""
    cuts = list(tuning.cuts.values())[scorer]
    cut = cuts.rounded(cuts.cut(threshold))
    st.session_state.update({"rule": "cut", "cut": cut.threshold, "scores-cut": scorer})


def _ask_matrix(classes: tuple[str, ...], experts: Metric | None) -> Metric:
    starts = {"experts": "The experts' costs"} if experts else {}
    starts |= {"alike": "Every error costs 1", "distance": "Distance between ordered classes"}
    start = choose(
        st.selectbox, "Start from", starts | {n: words.NAMES[n] for n in (*MEANS, "micro_f1")}
    )
    if start not in starts:
        return as_matrix_metric(start, len(classes))
    costs = 1 - np.eye(len(classes))
    if start == "experts" and isinstance(experts, GainMetric):
        costs = 0 - experts.gain
    elif start == "distance":
        order = st.multiselect("The classes, in order", classes, classes)
        order += [name for name in classes if name not in order]
        places = [order.index(name) for name in classes]
        costs = 0 - GainMetric.from_distance(len(classes)).gain[np.ix_(places, places)]
    show(aside("Each row is a true class, and each column what it is taken for. Edit any cost."))
    frame = pd.DataFrame(costs, classes, classes)
    formats = {
        name: st.column_config.NumberColumn(format="%.3g", required=True) for name in classes
    }
    key = f"costs-{costs.tobytes().hex()}"
    edited = st.data_editor(
        frame, column_config=formats, disabled=["_index"], key=key, alt="The cost of each error"
    )
    with refusals():
        return GainMetric.from_costs(edited.to_numpy())
