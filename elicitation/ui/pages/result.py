"""The metric, the rule, the evidence for both, and the downloads."""

import streamlit as st

from elicitation.study.models.dataset import Dataset
from elicitation.study.results import exports
from elicitation.study.results.findings import Findings, find
from elicitation.ui import routes
from elicitation.ui.widgets.page import download, open_study, refusals_shown, show
from elicitation.ui.widgets.reading import chosen_layout, layout_fields, remembered
from elicitation.views import panel, result
from elicitation.views.downloads import downloads
from elicitation.views.markup import aside, heading, note, paragraph, title


def page() -> None:
    owner, study = open_study("result")
    with st.spinner("Trying the rule on the held-out rows"):
        findings = find(study, dataset := owner.dataset())
    if findings is None:
        show(title("No result yet"), paragraph("It appears here when you have done one of these."))
        routes.link("interview", "→ Finish your own interview", study=owner.token)
        routes.link("panel", "→ Invite experts, and wait for one to finish", study=owner.token)
        routes.link("what-if", "→ Adopt a scenario with costs that you know", study=owner.token)
        return
    show(title("Result"), *result.decision(findings), *result.held_out(findings))
    _take_away(findings, dataset)
    show(*result.the_metric(findings), heading("How firm is this?"))
    counted = findings.decision.panel.counted
    if len(counted) == 1 and not findings.decision.scenario:
        show(*panel.consistency(study, counted[0]))
    elif len(counted) > 1:
        routes.link("panel", "→ See where the experts differ", study=owner.token)
    if findings.placement:
        show(paragraph(result.next_step(findings.placement, findings.decision.panel)))
    if study.scoring.legs:
        routes.link("interview", "→ Answer more questions", study=owner.token)
    show(*result.calibration(findings))


def _take_away(findings: Findings, dataset: Dataset) -> None:
    show(heading("Take it with you"))
    with st.container(horizontal=True):
        for name, make in downloads(findings, dataset).items():
            download(f"Download {name}", make, name)
    with st.expander("Use it from Python"):
        st.code(exports.snippet(findings))
    with st.expander("Score a new file"), refusals_shown():
        show(aside("It needs the columns that the rule uses, in any order, and no outcome."))
        if file := st.file_uploader("The new cases"):
            layout_fields(file)
            layout, rule = chosen_layout(file), findings.rule

            def score() -> tuple[bytes, list[str]]:
                described = exports.MetricFile.of(findings)
                return exports.predict(described, dataset.model(rule), file.getvalue(), layout)

            with st.spinner("Scoring"):
                content, notes = remembered("scored", (file.file_id, layout, rule), score)
            show(*(note(text, "info") for text in notes))
            download("Download the decisions", content, "decisions.csv", type="primary")
