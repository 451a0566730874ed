"""Studies that need no upload. Their data is generated, with known probabilities."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache

import numpy as np
import pandas as pd
from scipy.special import expit

from elicitation.study.data.actions import Action
from elicitation.study.data.settings import Settings
from elicitation.study.models.scored import ScoredTable
from elicitation.study.models.scoring import score_table
from elicitation.study.wording import Actions, Noun, Wording
from elicitation.tables import read_table, write_csv

_LABELS = "spam", "insult", "threat"


@dataclass(frozen=True)
class Example:
    wording: Wording
    about: str
    size: str
    rows: Callable[[], pd.DataFrame]
    settings: Settings

    @property
    def name(self) -> str:
        return self.wording.title.partition(" (")[0]


def _infection(rows: int = 10_000) -> pd.DataFrame:
    """About a quarter are infected. Each sign is normal within a class, and the classes overlap."""
    rng = np.random.default_rng(0)
    infected = rng.random(rows) < 0.25
    return pd.DataFrame(
        {
            "temperature": rng.normal(37.1 + 0.6 * infected, 0.6).round(1),
            "pulse": rng.normal(80 + 10 * infected, 13).round(),
            "white_cells": rng.normal(8.5 + 2 * infected, 2).round(1).clip(1),
            "infection": np.where(infected, "yes", "no"),
        }
    )


def _claims(rows: int = 12_000) -> pd.DataFrame:
    """Short addresses and changing incomes hint at an error, and are commoner among the young."""
    rng = np.random.default_rng(3)
    young = rng.random(rows) < 0.35
    settled, steady, paperwork = rng.normal(size=(3, rows)) - np.outer([0.9, 0.6, 0], young)
    risk = expit(-2.6 - 0.6 * settled - 0.6 * steady - 1.3 * paperwork)
    return pd.DataFrame(
        {
            "months_at_address": np.round(60 + 15 * settled, 1).clip(0),
            "months_of_steady_income": np.round(24 + 6 * steady, 1).clip(0),
            "share_of_form_filled": np.round(0.7 + 0.08 * paperwork, 3).clip(0, 1),
            "age": np.where(young, "under 30", "30 and over"),
            "claim": np.where(rng.random(rows) < risk, "wrong", "right"),
        }
    )


def _loans(rows: int = 12_000) -> pd.DataFrame:
    rng = np.random.default_rng(4)
    size, income, burden, history = rng.normal(size=(4, rows))
    late = rng.poisson(0.4, rows)
    risk = expit(-3.3 + 0.2 * size - 0.6 * income + 0.9 * burden - 0.9 * history + 0.8 * late)
    return pd.DataFrame(
        {
            "amount": np.round(np.exp(8.6 + 0.8 * size), -2).clip(500, 60_000).astype(int),
            "income": np.round(np.exp(10.6 + 0.3 * income), -2).astype(int),
            "debt_to_income": np.round(0.35 + 0.1 * burden, 2).clip(0),
            "credit_rating": np.round(680 + 50 * history).astype(int),
            "late_payments": late,
            "outcome": np.where(rng.random(rows) < risk, "defaulted", "repaid"),
        }
    )


def _clinic(rows: int = 8000) -> pd.DataFrame:
    rng = np.random.default_rng(6)
    age, breathing, pressure, oxygen = rng.normal(size=(4, rows))
    risk = expit(-2.8 + 0.6 * age + 1.1 * breathing - 0.7 * pressure - 1.2 * oxygen)
    return pd.DataFrame(
        {
            "age": np.round(58 + 14 * age).clip(18),
            "breaths_a_minute": np.round(19 + 3 * breathing),
            "blood_pressure": np.round(125 + 16 * pressure),
            "oxygen": np.round(94 + 2 * oxygen, 1).clip(max=100),
            "worsened": np.where(rng.random(rows) < risk, "yes", "no"),
        }
    )


def _moderation(rows: int = 8000) -> pd.DataFrame:
    """Insults and threats both grow with a post's hostility, so they often come together."""
    rng = np.random.default_rng(5)
    selling, hostility, menace = rng.normal(size=(3, rows))
    risks = expit([-3 + 2.4 * selling, -3 + 2.5 * hostility, -5.5 + 1.6 * hostility + 1.8 * menace])
    scores = {f"p_{label}": risk.round(4) for label, risk in zip(_LABELS, risks, strict=True)}
    found = np.where(rng.random(risks.shape) < risks, "yes", "no")
    return pd.DataFrame(scores | dict(zip(_LABELS, found, strict=True)))


FIRST = "infection"


def bakery(days: int = 1460) -> pd.DataFrame:
    """Its forecast is right on average, and further off on busy days."""
    rng = np.random.default_rng(5)
    date = pd.date_range("2021-01-04", periods=days)
    temperature = 11 - 8 * np.cos(2 * np.pi * date.day_of_year / 365) + rng.normal(0, 3, days)
    usual = np.take([60, 55, 65, 75, 110, 190, 140], date.day_of_week)
    usual = usual * np.exp(-0.015 * (temperature - 11))
    return pd.DataFrame(
        {
            "date": date.strftime("%Y-%m-%d"),
            "weekday": date.day_name(),
            "temperature": np.round(temperature, 1),
            "forecast": np.round(usual).astype(int),
            "demand": np.round(usual * rng.gamma(25, 1 / 25, days)).astype(int),
        }
    )


EXAMPLES = {
    FIRST: Example(
        Wording(
            "Infection alerts (generated data)",
            Noun.guess("patient"),
            "have an infection",
            Noun.guess("missed infection"),
            Noun.guess("needless alert"),
            "A system watches each patient after surgery, and decides when to alert a doctor.",
        ),
        "A missed infection, or a doctor called for nothing?",
        "10,000 patients",
        _infection,
        Settings("infection", ("yes",)),
    ),
    "claims": Example(
        Wording(
            "Benefit claims (generated data)",
            Noun.guess("claim"),
            "are wrong",
            Noun("wrong claim paid", "wrong claims paid"),
            Noun("honest claim held up", "honest claims held up"),
            "A system looks at each claim, and pays it at once or holds it up for an audit.",
            actions=Actions(passing="pay", flagging="audit"),
        ),
        "Find at least half of wrong claims, and treat young and old alike.",
        "12,000 claims",
        _claims,
        Settings(
            "claim", ("wrong",), recall_at_least=0.5, fair_by="age", impact_ratio_at_least=0.8
        ),
    ),
    "loans": Example(
        Wording(
            "Loans (generated data)",
            Noun.guess("application"),
            "will not be repaid",
            Noun.guess("bad loan approved"),
            Noun.guess("good customer declined"),
            "A system looks at each loan application. It approves it, declines it, or refers it to "
            "an underwriter, who spots four bad loans in five. A bad loan loses 60% of its amount.",
            missed_amount=Noun("euro lent on a bad loan", "euros lent on bad loans"),
            harms=(("refer", Noun.guess("referral")),),
        ),
        "Approve, refer or decline, when underwriters can err and the loss rate is known.",
        "12,000 applications",
        _loans,
        Settings(
            "outcome",
            ("defaulted",),
            actions=(Action("approve"), Action("refer", 0.8, None), Action("decline", 1, 0, None)),
            amount="amount",
            known=(("miss", 0), ("missed_amount", 0.6)),
            at_most=(("refer", 0.2),),
        ),
    ),
    "clinic": Example(
        Wording(
            "Emergency care (generated data)",
            Noun.guess("patient"),
            "will get worse",
            Noun("patient who gets worse untreated", "patients who get worse untreated"),
            introduction="A system sends each patient home, to observation or to a ward. "
            "Observation catches 70% of those who get worse, and a ward catches all.",
            harms=(
                ("observe", Noun("patient observed", "patients observed")),
                ("admit", Noun.guess("admission")),
            ),
        ),
        "Discharge, observe or admit. What is a bed worth, beside a patient sent home ill?",
        "8,000 patients",
        _clinic,
        Settings(
            "worsened",
            ("yes",),
            actions=(Action("discharge"), Action("observe", 0.7, None), Action("admit", 1, None)),
        ),
    ),
    "moderation": Example(
        Wording(
            "Content moderation (generated data)",
            Noun.guess("post"),
            "break a rule",
            false_alarm=Noun("harmless post removed", "harmless posts removed"),
            introduction="A post can be spam, an insult or a threat, or several at once. A system "
            "allows it, hides it behind a warning, has it reviewed, or removes it.",
            harms=(("needless warn", Noun.guess("needless warning")),),
        ),
        "Three labels and four actions. How much worse is a missed threat than missed spam?",
        "8,000 posts, with a model's own probabilities",
        _moderation,
        Settings(
            _LABELS[0],
            labels=_LABELS,
            scores=tuple(f"p_{label}" for label in _LABELS),
            probabilities=True,
            actions=(
                Action("allow"),
                Action("warn", 0.5, needless=None),
                Action("review", 0.9, cost=None),
                Action("remove", 1, needless=None),
            ),
        ),
    ),
    "bakery": Example(
        Wording(
            "How much to bake (generated data)",
            Noun.guess("day"),
            miss=Noun("loaf short", "loaves short"),
            false_alarm=Noun("loaf thrown away", "loaves thrown away"),
            introduction="A bakery has a forecast for each day, and must decide how much to bake.",
            actions=Actions(flagging="bake"),
        ),
        "A quantity to plan for. Is a loaf short worse than a loaf thrown away?",
        "1,460 days, with the bakery's own forecast",
        bakery,
        Settings("demand", scores=("forecast",), time="date", quantity=True),
    ),
}


@cache
def scored(name: str) -> ScoredTable:
    """Read and score an example as an upload is. Fitting only one model keeps the wait short."""
    example = EXAMPLES[name]
    settings = example.settings
    settings = settings if settings.scores else replace(settings, model="logistic")
    return score_table(read_table(write_csv(example.rows())), settings, f"{name}.csv")
