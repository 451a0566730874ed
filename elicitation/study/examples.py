"""Studies that need no upload. One uses public data, and the others are generated."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache

import numpy as np
import pandas as pd
from scipy.special import expit, softmax

from elicitation.study.data.settings import Settings
from elicitation.study.models.scored import ScoredTable
from elicitation.study.models.scoring import score_table
from elicitation.study.wording import Actions, Noun, Wording
from elicitation.tables import read_table, write_csv

_QUEUES = "fine", "spam", "insult", "threat"


@dataclass(frozen=True)
class Example:
    wording: Wording
    about: str
    source: str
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


def _breast_cancer() -> pd.DataFrame:
    from sklearn.datasets import load_breast_cancer  # Slow to import, and only needed here.

    data = load_breast_cancer(as_frame=True)
    return data.data.assign(diagnosis=data.target_names[data.target])


def _fraud(rows: int = 40_000) -> pd.DataFrame:
    rng = np.random.default_rng(1)
    size, distance, age = rng.normal(size=(3, rows))
    online, tries = rng.random(rows) < 0.4, rng.poisson(0.3, rows)
    risk = expit(-9.2 + 1.1 * size + 1.3 * distance - 0.9 * age + 1.5 * online + 1.2 * tries)
    return pd.DataFrame(
        {
            "amount": np.round(np.exp(3.5 + 0.6 * size), 2),
            "km_from_home": np.round(np.exp(2 + 0.6 * distance), 1),
            "months_with_card": np.round(36 + 9 * age).clip(0),
            "failed_tries": tries,
            "channel": np.where(online, "online", "shop"),
            "fraud": np.where(rng.random(rows) < risk, "yes", "no"),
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


def _moderation(rows: int = 8000) -> pd.DataFrame:
    """Each queue's posts are normal around a centre, so Bayes' rule gives their probabilities."""
    rng = np.random.default_rng(5)
    shares = np.array([0.58, 0.22, 0.14, 0.06])
    centres = np.array([[0, 0, 0], [2.3, 0, 0], [0.4, 2.1, 0], [0.7, 1.8, 1.8]])
    queue = rng.choice(len(shares), rows, p=shares)
    posts = centres[queue] + rng.normal(size=(rows, 3))
    distances = ((posts[:, None] - centres) ** 2).sum(axis=2)
    chances = softmax(np.log(shares) - distances / 2, axis=1).round(4)
    frame = pd.DataFrame(chances, columns=[f"p_{name}" for name in _QUEUES])
    return frame.assign(queue=np.array(_QUEUES)[queue])


FIRST = "infection"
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
        "Generated data: 10,000 patients.",
        _infection,
        Settings("infection", ("yes",)),
    ),
    "breast_cancer": Example(
        Wording(
            "Breast cancer",
            Noun.guess("patient"),
            "have cancer",
            Noun.guess("missed cancer"),
            Noun.guess("unneeded biopsy"),
            "A system looks at each patient's test and decides who is sent for a biopsy.",
        ),
        "A missed cancer, or a biopsy that was not needed?",
        "Real data: 569 patients, from Wolberg, Street and Mangasarian.",
        _breast_cancer,
        Settings("diagnosis", ("malignant",)),
    ),
    "fraud": Example(
        Wording(
            "Card fraud (generated data)",
            Noun.guess("payment"),
            "are fraud",
            Noun.guess("missed fraud"),
            Noun.guess("blocked honest payment"),
            "A system looks at each card payment and decides which to block.",
        ),
        "Fraud is rare. How many honest payments is one worth?",
        "Generated data: 40,000 payments.",
        _fraud,
        Settings("fraud", ("yes",)),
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
        "Generated data: 12,000 claims.",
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
            "a credit officer, who can take at most one in five.",
            Noun.guess("referral"),
            Noun.guess("euro lost"),
            Actions("approve", "refer", "decline"),
        ),
        "Approve, refer or decline, when a large loan can lose more.",
        "Generated data: 12,000 applications.",
        _loans,
        Settings("outcome", ("defaulted",), amount="amount", review=True, review_at_most=0.2),
    ),
    "moderation": Example(
        Wording(
            "Content moderation (generated data)",
            Noun.guess("post"),
            introduction="A system sorts reported posts into four queues. Threats go to a safety "
            "team at once, insults to a moderator, spam is removed, and the rest stay up.",
        ),
        "Four queues. Is a threat taken for spam worse than the reverse?",
        "Generated data: 8,000 posts, with a model's own chances.",
        _moderation,
        Settings("queue", scores=tuple(f"p_{name}" for name in _QUEUES), probabilities=True),
    ),
}


@cache
def scored(name: str) -> ScoredTable:
    """Read and score an example as an upload is. Fitting only one model keeps the wait short."""
    example = EXAMPLES[name]
    settings = replace(example.settings, model="logistic")
    return score_table(read_table(write_csv(example.rows())), settings, f"{name}.csv")
