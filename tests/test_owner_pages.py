"""The owner's pages, where no browser is needed to see that they are right."""

import io
import json
import re

import joblib
import pandas as pd
import pytest
import streamlit as st

from elicitation.storage.store import Store
from elicitation.study.record import Options, Scenario
from elicitation.study.wording import Wording
from metrics import LinearMetric
from tests.figures.reading import figures
from tests.figures.surfaces import Tab
from tests.studies import csv, own_scores, patients, scored

TABLE = "Your table: one row for each case, and a column for what came true"


@pytest.fixture
def store():
    st.cache_resource.clear()  # The app holds on to the database that it first met.
    yield (store := Store.from_environment())
    store.database.close()


def test_the_files_of_a_result_agree_with_its_page(store):
    frame = patients(3200).drop(columns="risk")
    owner = store.create(Wording(), scored(frame, model="logistic"))
    owner.adopt(Scenario("Known", LinearMetric.from_costs(7, 1)))
    tab = Tab("result", owner.token)
    metric = json.loads(tab.download("metric.json"))
    model = joblib.load(io.BytesIO(tab.download("model.joblib")))
    held = pd.read_csv(io.BytesIO(tab.download("predictions.csv"))).part == "held out"
    misses, false_alarms = tab.page.row("This rule", ["Misses", "False alarms"])
    tab.upload("The new cases", csv(frame.drop(columns="ill")))
    decisions = pd.read_csv(io.BytesIO(tab.download("decisions.csv", "Download the decisions")))

    assert metric["cost_ratio"] == 7
    flags, ill = model.predict(frame) == 1, frame.ill == "yes"
    assert (flags == (model.predict_proba(frame)[:, 1] >= 1 / (1 + metric["cost_ratio"]))).all()
    assert misses == 1000 * (ill & ~flags)[held].mean()
    assert false_alarms == 1000 * (~ill & flags)[held].mean()
    assert decisions.flagged.tolist() == flags.tolist()


def test_refusals_and_scores_that_are_flat_or_reversed(store):
    tab, start = Tab("set-up", ""), "Start the interview"
    assert re.search('wm-error">[^<]*table', tab.upload(TABLE, bytes(range(256)) * 4).html)
    assert re.search('wm-error">[^<]*too few rows', tab.upload(TABLE, csv(patients(12))).html)

    tab.upload(TABLE, csv(pd.DataFrame({"s": 0.3, "y": [0, 0, 0, 1] * 100})), "flat.csv")
    tab.fill({"Scores from a model of your own": ["s"]})
    assert "carry no signal" in tab.click(start).page.text
    assert store.listing(store.database.key) == []

    tab.upload(TABLE, csv(patients().assign(risk=lambda frame: 1 - frame.risk)))
    assert "run backwards: low scores mean “yes”" in tab.click(start).page.text
    tab.fill({"Reverse these: low means positive": ["risk"]})
    assert "System A" in tab.click(start).page.text


def test_what_if_shows_a_direct_count_of_the_year_that_set_up_was_given(store):
    rows = patients(4000)[own_scores().table.scored.tuning > 0]
    owner = store.create(Wording(), own_scores().table, options=Options(volume=len(rows)))
    ill, risk = (rows.ill == "yes").to_numpy(), rows.risk.to_numpy()

    def errors(threshold):
        return (ill & (risk < threshold)).sum(), (~ill & (risk >= threshold)).sum()

    def cost(misses, false_alarms):
        return 700 * misses + 100 * false_alarms

    def tiles():
        return [float(*figures(text)) for text in re.findall("<div><b>(.*?)</b>", tab.html)]

    tab = Tab("what-if", owner.token).fill({"What matters": "Costs in money"})
    tab.fill({"One miss costs": 700, "One false alarm costs": 100})
    best = errors(float(*tab.page.says("at least #")))
    least = cost(*best)
    assert tiles() == [*best, ill.sum() - best[0] + best[1], least]

    tab.fill({"The rule": "A threshold of my own", "Flag scores from": 0.35})
    own = cost(*errors(0.35))
    assert tiles() == [*errors(0.35), (risk >= 0.35).sum(), own]
    assert tab.page.says("raises the cost from # to #") == [least, own]

    tab.fill({"The rule": "The best within limits", "Flag at most, of 1,000": "4%"})
    tab.fill({"Limits hold on new cases": "On average"})
    allowed = [each for each in set(risk) if (risk >= each).mean() <= 0.04]
    assert cost(*tiles()[:2]) == min(cost(*errors(each)) for each in allowed)
    assert "No rule can keep to this" in tab.fill({"Find at least, %": 95}).page.text

    tab.fill({"Find at least, %": 5, "A name for this scenario": "**Capped**"})
    rule = re.search('"wm-lead">(.*?)<', tab.html)[1]
    result = tab.click("Save and adopt").page.text
    assert "adopted the scenario “**Capped**”" in result and rule in result
