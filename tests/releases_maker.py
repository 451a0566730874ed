"""`python -m tests.releases_maker` adds this version's folders to tests/releases/.

Run it once, at a release. The tables are made up, and the experts are simulated.
"""

import io
import json
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import sklearn
from scipy.special import softmax

import whichmetric
from elicitation import SimulatedExpert, __version__
from elicitation.deploy.check.later_rows import read_outcomes
from elicitation.deploy.check.verdict import Check
from elicitation.deploy.sign_off import signed_model
from elicitation.search.interview.simulated import Interviewee
from elicitation.storage import answers as access
from elicitation.storage.rounds import NextRound
from elicitation.storage.store import Store
from elicitation.study.data.actions import Action
from elicitation.study.data.cost_table import CostTable
from elicitation.study.findings.findings import compute_findings
from elicitation.study.record import Grouping, Options, Scenario
from elicitation.study.wording import Actions, Noun, Wording
from elicitation.views.check.check import to_keep
from elicitation.views.result.downloads import freeze
from metrics import Constraints, LinearMetric
from tests.simulation import expert
from tests.studies import answer, csv, grades, patients, scored
from tests.test_releases import described_rows, described_study

TIME = 1_798_286_400.0


def panel(store):
    """A blend; consent, a floor, two rounds, an open link, and a saved scenario."""
    options = Options(current_cut=0.4, compare=(Grouping("age", (45.0, 60.0)),), consent="Agreed?")
    owner = store.create(Wording("Screening"), scored(patients(), ignore=("risk",)), None, options)
    holders = expert(3), Interviewee(expert(6), Constraints(recall_at_least=0.9))
    tokens = owner.invite("Simulated A"), store.join(owner.open_link(), "Simulated B")
    for token, holder in zip(tokens, holders, strict=True):
        store.expert(token).agree("Agreed?")
        answer(store.expert(token), holder)
    owner.open_round(2)
    answer(store.expert(NextRound(store, tokens[0]).begin()), expert(4))
    answer(owner.own_interview(), expert(5), 3)
    owner.save_scenario(Scenario("Money", LinearMetric.from_costs(500, 60), form="money"))
    return owner, patients(300, seed=1)


def stakes(store):
    """Calibrated own scores, with an amount and a cap on reviews."""
    table = scored(patients(), scores=("risk",), amount="age", review=True, review_at_most=0.2)
    words = Wording("Loans", missed_amount=Noun("euro", "euros"), actions=Actions("a", "b", "c"))
    owner = store.create(words, table)
    lender = SimulatedExpert({"miss": 1, "missed_amount": 0.06, "false_alarm": 1, "review": 0.2})
    answer(store.expert(owner.invite("Simulated A")), lender)
    answer(owner.own_interview(), lender, 4)
    return owner, patients(300, seed=1)


def classes(store):
    """A whole matrix, on the owner's own scores."""

    def with_scores(frame):
        chances = softmax(-((frame[["x"]].to_numpy() - 1.3 * np.arange(3)) ** 2) / 2, axis=1)
        return frame.assign(**dict(zip(names, chances.round(4).T, strict=True)))

    names = "p_9", "p_10", "p_11"
    owner = store.create(Wording("Grades"), scored(with_scores(grades()), "grade", scores=names))
    costs = {(0, 1): 1, (0, 2): 3, (1, 0): 2, (1, 2): 1, (2, 0): 12, (2, 1): 5}
    answer(store.expert(owner.invite("Simulated A")), SimulatedExpert(costs))
    answer(owner.own_interview(), SimulatedExpert(costs), 4)
    return owner, with_scores(grades(300, seed=1))


def actions(store):
    """Own actions with a known cost, a cap, and a limit between groups."""
    tiers = Action("wait"), Action("observe", 0.6, cost=None), Action("admit", 1, needless=90)
    limits = {"at_most": (("observe", 0.4),), "fair_by": "ward", "impact_ratio_at_least": 0.6}
    table = scored(patients(1200), scores=("risk",), actions=tiers, groups_in_rule="read", **limits)
    owner = store.create(Wording("Tiers"), table, None, Options(volume=20_000))
    clinic = {"miss": 200, "observe": 12, "false_alarm": 90}
    answer(store.expert(owner.invite("Simulated A")), SimulatedExpert(clinic))
    return owner, patients(300, seed=1)


def labels(store):
    """Several labels with a model for each, and a table of costs that leaves nothing to ask."""

    def with_labels(frame):
        return frame.assign(old=np.where(frame.age + 20 * frame.risk > 68, "yes", "no"))

    cells = (0, 0.5, 3), (6, 2, 0), (2, 1, 0)
    costs = CostTable(("none", "ill", "old"), ("allow", "warn", "remove"), cells)
    settings = {"labels": ("ill", "old"), "costs": costs, "ignore": ("risk",), "model": "logistic"}
    owner = store.create(Wording("Labels"), scored(with_labels(patients()), **settings))
    return owner, with_labels(patients(300, seed=1))


def quantity(store):
    """The owner's forecast of a count."""

    def days(rows, seed):
        rng = np.random.default_rng(seed)
        forecast = rng.uniform(50, 150, rows).round()
        return pd.DataFrame({"forecast": forecast, "demand": rng.poisson(forecast)})

    table = scored(days(600, 0), "demand", scores=("forecast",), quantity=True)
    owner = store.create(Wording("Loaves"), table)
    answer(
        store.expert(owner.invite("Simulated A")), SimulatedExpert({"miss": 4, "false_alarm": 1})
    )
    return owner, days(300, 1)


def sign_and_check(owner, later):
    findings = compute_findings(owner.study(), owner.task())
    sign_off, bundle = freeze(findings, owner.task(), "The board", TIME)
    table = read_outcomes(sign_off.deployment, csv(later))
    found = Check(sign_off.deployment, lambda: signed_model(sign_off, owner.task()), table)
    owner.keep_check(
        owner.sign(sign_off, bundle), to_keep(found, "later.csv", table.fingerprint, TIME)
    )
    return bundle


def write(folder, make):
    folder.mkdir()  # It refuses to touch one that is there.
    store = Store(str(folder / "studies.db"))
    owner, later = make(store)
    with zipfile.ZipFile(io.BytesIO(sign_and_check(owner, later))) as signed:
        signed.extractall(folder, {"metric.json", "model.joblib"} & set(signed.namelist()))
    (folder / "study.zip").write_bytes(owner.export())
    (folder / "cases.csv").write_bytes(csv(later.head(20)))

    study, links = described_study(owner), owner.links()
    study["rule"] = json.loads((folder / "metric.json").read_text("utf-8"))["rule"]
    decided = whichmetric.load(folder).decisions(folder / "cases.csv").to_csv()
    expected = {
        "scikit-learn": sklearn.__version__,
        "links": {"key": store.database.key, "study": owner.token} | vars(links),
        "study": study,
        "unfinished": [],
        "cases": described_rows(decided),
    }
    (folder / "expected.json").write_text(json.dumps(expected) + "\n")
    store.database.close()


if __name__ == "__main__":
    access.DOUBLE_CLICK_SECONDS = 0
    for make in (panel, stakes, classes, actions, labels, quantity):
        write(Path(__file__).with_name("releases") / f"{__version__}-{make.__name__}", make)
