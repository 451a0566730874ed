"""Decide the rows of an uploaded file by a study's rule."""

import streamlit as st

from elicitation.deploy.deployment import deployment_of, exported_model
from elicitation.deploy.predictions import predict, read_new
from elicitation.study.findings.findings import Findings
from elicitation.study.kinds.task import Task
from elicitation.ui.widgets.page import download, refusals_shown, show
from elicitation.ui.widgets.reading import read_upload_with, remembered
from elicitation.views.kit.markup import aside, note


def decide_new_cases(findings: Findings, task: Task) -> None:
    show(aside("The file needs the columns that the rule uses, in any order, and no outcome."))
    with refusals_shown():
        upload = read_upload_with(
            "The new cases",
            "new-cases",
            lambda content, layout: read_new(deployment_of(findings, task), content, layout),
            findings.rule,
        )
        if upload is None:
            return
        table, deployment = upload[1], deployment_of(findings, task)
        capacity = _capacity(deployment.actions)
        with st.spinner("Deciding the cases"):
            model = exported_model(task, findings.rule, deployment.actions)
            decided = remembered(
                "decided", (table, capacity), lambda: predict(deployment, model, table, capacity)
            )
        counts = (str(said) for said in decided.notes if said not in table.notes)
        show(note(" ".join([f"Decided {len(table.cells):,} rows.", *counts]), "good"))
        download("Download the decisions", decided.to_csv, "decisions.csv", type="primary")


def _capacity(actions: tuple[str, ...]) -> dict[str, str]:
    """Ask how many rows may get one action. A rule that has only one action needs no capacity."""
    if len(actions) < 2:
        return {}
    with st.container(horizontal=True):
        places = st.text_input("At most so many rows", placeholder="No limit", width=200)
        action = st.selectbox("get the action", actions, index=len(actions) - 1, width=250)
    return {action: places} if places.strip() else {}
