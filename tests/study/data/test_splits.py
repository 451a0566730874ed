"""Splits that cannot be made, and splits that deserve a warning."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

import whichmetric
from elicitation.errors import InputError
from elicitation.study.data import cautions, splits
from elicitation.study.data.cases import examine
from elicitation.study.data.settings import Settings
from elicitation.study.data.times import dates_of_events
from elicitation.tables import read_table, table_from_frame
from tests.studies import csv, patients, scored


def warnings_of(frame, **settings):
    cases = examine(read_table(csv(frame)), Settings("ill", **settings))
    return [str(warning) for warning in cautions.about_split(cases, splits.hold_out(cases))]


def test_too_few_groups_are_refused_with_the_number_needed():
    with pytest.raises(InputError, match="“ward” makes only 3 groups, and at least 4") as refusal:
        warnings_of(patients(), split_by="ward")
    assert refusal.value.setting == "split_by"


def test_a_class_that_lies_in_one_group_is_not_called_rare():
    frame = pd.DataFrame({"x": np.arange(600) / 7, "site": np.arange(600) % 6})
    with pytest.raises(InputError, match=r"the 100 rows of “1” .* lie in 1 of the 6 groups"):
        warnings_of(frame.assign(ill=(frame.site == 0) * 1), split_by="site")


def test_a_class_that_only_comes_late_is_not_called_rare():
    frame = pd.DataFrame({"x": np.arange(600) / 7, "day": np.arange(600) // 2})
    with pytest.raises(InputError, match=r"the 100 rows of “1” .* split by “day”"):
        warnings_of(frame.assign(ill=(frame.day >= 250) * 1), time="day")


@pytest.mark.parametrize("seed", range(4))
def test_one_huge_group_is_warned_of_on_whichever_side_it_falls(seed):
    frame = patients(3000).assign(site=np.maximum(np.arange(3000), 2699))
    (warning,) = warnings_of(frame, split_by="site", seed=seed)
    assert warning.startswith(("75 of 3,000 rows are held out", "2,774 of 3,000 rows are held out"))


def test_a_few_held_out_groups_are_warned_of_and_many_are_not():
    frame = patients().assign(site=np.arange(600) % 8, bed=np.arange(600) % 40)
    assert warnings_of(frame, split_by="site")[0].startswith("Only 2 of the 8 groups in “site”")
    assert warnings_of(frame, split_by="bed") == []


def test_a_last_date_that_few_rows_have_is_warned_of():
    frame = patients().assign(year=np.where(np.arange(600) < 570, 2023, 2024))
    assert warnings_of(frame, time="year")[0].startswith("30 of 600 rows are held out")


def test_one_seed_does_not_hold_out_the_same_ranks_of_every_table():
    def mean_rank_held_out(positives):
        frame = pd.DataFrame({"s": range(1000 + positives), "y": [0] * 1000 + [1] * positives})
        rows = scored(frame, "y", scores=("s",)).scored
        return np.flatnonzero(rows.held_out[rows.y == 1]).mean() / (positives - 1)

    # One table's has a standard deviation of 0.04, so the mean of forty has one of 0.006.
    assert np.mean([mean_rank_held_out(n) for n in range(140, 180)]) == pytest.approx(0.5, abs=0.02)


def cases_of(frame, target, **options):
    return examine(table_from_frame(frame), Settings.of(target, options))


def every_nth(rows, **periods):
    columns = {name: (np.arange(rows) % period == 0) * 1 for name, period in periods.items()}
    return pd.DataFrame(columns).assign(x=np.sin(np.arange(rows)))


@pytest.mark.parametrize(
    ("rows", "target", "options", "folds"),
    [
        (60_000, "common", {}, 5),
        (80_000, "common", {}, 1),  # Each fold has 12,000 rows, so 2,400 of these
        (80_000, "rare", {}, 3),  # and 400 of these.
        (80_000, ["common", "rare"], {}, 3),
        (80_000, "common", {"recall_at_least": 0.9}, 5),
        (80_000, "common", {"group": "site"}, 5),
    ],
)
def test_a_large_table_has_folds_for_a_thousand_separate_cases(rows, target, options, folds):
    frame = every_nth(rows, common=5, rare=30).assign(site=np.arange(rows) % 101)
    cases = cases_of(frame, target, **options)
    assert len(splits.folds(cases, splits.hold_out(cases))) == folds


@pytest.mark.parametrize("seed", range(3))
def test_a_rare_label_is_in_every_fold_although_nearly_every_row_has_some_label(seed):
    frame = every_nth(400, even=2, rare=50).assign(odd=lambda f: 1 - f.even)
    frame.loc[1, "odd"] = 0
    cases = cases_of(frame, ["even", "odd", "rare"], seed=seed)
    split = splits.hold_out(cases)
    assert frame.rare @ split.held_out == 2
    assert all(frame.rare[scored].any() for _, scored in splits.folds(cases, split))


def test_a_label_that_only_comes_late_is_named():
    frame = every_nth(400, even=2).assign(day=range(400), late=lambda f: (f.day > 350) * 1)
    with pytest.raises(InputError, match="49 rows of “yes” in “late”"):
        splits.hold_out(cases_of(frame, ["even", "late"], time="day"))


def log_of_spells():
    """Ten cases a day. One outcome lasts for spells of ten days, and one follows the hour."""
    hours = pd.date_range("2024-01-01", periods=2000, freq="144min")
    spell = np.random.default_rng(0).permutation(20)[np.arange(2000) // 100] % 2
    return pd.DataFrame({"at": hours, "spell": spell, "late": (hours.hour >= 18) * 1})


@pytest.mark.parametrize("blank", [[], [700]])
def test_a_classifier_cannot_learn_a_day_from_its_neighbours(blank):
    log = log_of_spells().drop(columns="late")
    log.loc[blank, "at"] = pd.NaT
    table = scored(log, "spell")
    assert table.summary.split == "The latest quarter by “at” is held out."
    held = table.scored.held_out > 0
    assert np.flatnonzero(held).tolist() == list(range(1500, 2000))
    assert held_out_auc(table) < 0.7  # At random, it is 1.


def test_the_hour_of_dates_in_order_is_learned_and_the_saved_rule_reads_it(tmp_path):
    log = log_of_spells().drop(columns="spell")
    whichmetric.fit(log, "late", cost_ratio=1, model="logistic").save(tmp_path)
    years_later = log.assign(at=log["at"] + pd.Timedelta(days=1000))
    assert whichmetric.load(tmp_path).predict(years_later).flagged.tolist() == log.late.tolist()


def test_dates_in_order_do_not_refuse_a_class_that_only_comes_late():
    log = log_of_spells()[["at"]].assign(ill=(np.arange(2000) >= 1900) * 1)
    assert scored(log, "ill").summary.split == (
        "A random quarter of each class is held out. "
        "The model reads only the weekday and hour of “at”."
    )


def held_out_auc(table):
    held = table.scored.held_out > 0
    return roc_auc_score(table.scored.y[held], table.scored.final[held])


def test_a_shuffled_log_is_split_by_time_as_the_sorted_one_is():
    log = log_of_spells().drop(columns="late").sample(frac=1, random_state=0)
    table = scored(log, "spell", model="boosting")
    assert sorted(log.index[table.scored.held_out > 0]) == list(range(1500, 2000))
    assert held_out_auc(table) < 0.7


@pytest.mark.parametrize("order", ["at", "shop"])
def test_a_shop_is_not_scored_from_the_same_days_of_other_shops(order):
    log = log_of_spells().drop(columns="late").assign(shop=np.arange(2000) % 40)
    table = scored(log.sort_values(order), "spell", split_by="shop", model="boosting")
    assert table.summary.split.startswith("A random quarter of the groups")
    assert held_out_auc(table) < 0.7


NUMBERED = {
    "timestamp": lambda at: at.astype("datetime64[s]").astype(int),
    "created_at": lambda at: at.dt.floor("D").astype("datetime64[ms]").astype(int),
    "Order Date": lambda at: (at - pd.Timestamp("1899-12-30")) / pd.Timedelta(days=1),
    "period": lambda at: at.dt.strftime("%Y%m%d").astype(int),
    "step": lambda at: at.dt.day_of_year,
}


@pytest.mark.parametrize("name", NUMBERED)
@pytest.mark.parametrize("group", [None, "shop"])
def test_a_time_that_is_written_as_a_number_does_not_give_the_day_away(name, group):
    log = log_of_spells().assign(shop=np.arange(2000) % 40, size=np.arange(2000) % 7)
    log[name] = NUMBERED[name](log.pop("at"))
    table = scored(log.drop(columns="late")[::-1], "spell", split_by=group, model="boosting")
    assert held_out_auc(table) < 0.7
    if not group:
        assert table.summary.split == f"The latest quarter by “{name}” is held out."
        assert np.flatnonzero(table.scored.held_out).tolist() == list(range(500))


@pytest.mark.parametrize("name", ["timestamp", "created_at", "Order Date"])
def test_a_shuffled_log_is_split_by_a_time_that_is_written_as_a_number(name):
    log = log_of_spells().drop(columns="late").assign(size=np.arange(2000) % 7)
    log[name] = NUMBERED[name](log.pop("at"))
    log = log.sample(frac=1, random_state=0)
    table = scored(log, "spell", model="boosting")
    assert sorted(log.index[table.scored.held_out > 0]) == list(range(1500, 2000))
    assert held_out_auc(table) < 0.7


@pytest.mark.parametrize("names", [("Year", "Month", "DayofMonth"), ("o_year", "o_month", "o_day")])
@pytest.mark.parametrize("shuffled", [False, True])
def test_a_date_in_three_columns_does_not_give_the_day_away(names, shuffled):
    log = log_of_spells().drop(columns="late").assign(size=np.arange(2000) % 7)
    at = (log.pop("at") - pd.Timedelta(days=100 * shuffled)).dt  # One log is within a year.
    log = log.assign(**dict(zip(names, (at.year, at.month, at.day), strict=True)))
    table = scored(log.sample(frac=1, random_state=0) if shuffled else log, "spell")
    assert [column.name for column in table.summary.features] == ["size"]
    assert held_out_auc(table) < 0.7


def test_a_year_and_month_of_birth_remain_features():
    rng = np.random.default_rng(0)
    born = pd.DataFrame(rng.integers([1940, 1], [2005, 13], (2000, 2)), columns=["year", "month"])
    table = scored(born.assign(ill=rng.random(2000) < (2010 - born.year) / 100), "ill")
    assert [column.name for column in table.summary.features] == ["year", "month"]


def test_a_repeating_id_is_warned_of_although_its_name_mentions_a_date():
    log = log_of_spells()[["spell", "late"]].assign(date_user_id=np.arange(2000) % 100)
    warnings = scored(log, "spell", model="logistic").summary.warnings
    assert any("“date_user_id” looks like an identifier" in str(each) for each in warnings)


def test_months_that_cannot_be_read_are_left_out_and_not_taken_for_people():
    months = pd.date_range("2020-01-01", periods=40, freq="MS").strftime("%b-%y").repeat(50)
    table = scored(log_of_spells().drop(columns="at").assign(billed=months), "spell")
    assert table.summary.roles[-1].reason == "its dates cannot be read"
    assert not any("identifier" in str(warning) for warning in table.summary.warnings)
    assert held_out_auc(table) < 0.7


def test_months_that_cannot_be_read_can_still_be_compared(tmp_path):
    months = pd.date_range("2020-01-01", periods=20, freq="MS").strftime("%b-%y").repeat(100)
    log = log_of_spells().assign(billed=months).drop(columns="at")
    whichmetric.fit(log, "late", score="spell", cost_ratio=1, compare="billed").save(tmp_path)
    assert "Feb-20" in (tmp_path / "report.html").read_text("utf-8")


def test_a_day_of_the_month_and_a_sorted_duration_remain_features():
    log = log_of_spells().assign(wait_time=np.arange(2000) // 3)
    table = table_from_frame(log.assign(day=log["at"].dt.day).drop(columns="at"))
    assert not dates_of_events(table, examine(table, Settings("spell")))


def test_a_number_of_the_day_that_is_the_only_feature_is_judged_on_later_days():
    log = log_of_spells()[["spell"]].assign(day=np.arange(2000) // 10)
    assert scored(log, "spell").summary.split == "The latest quarter by “day” is held out."
    grouped = scored(log.assign(shop=np.arange(2000) % 40), "spell", split_by="shop")
    assert grouped.summary.split.startswith("The latest quarter by “day” is held out.")


def test_a_second_date_does_not_give_the_day_away():
    log = log_of_spells().drop(columns="late")
    table = scored(log.assign(sent=log["at"] + pd.Timedelta(days=1)), "spell", model="boosting")
    assert [use.column.name for use in table.summary.roles if use.column.cycles_only] == [
        "at",
        "sent",
    ]


@pytest.mark.parametrize(
    ("years", "risk"),
    [
        (5, lambda age: 0.3 + 0 * age),
        (5, lambda age: 0.6 * np.exp(-8 * age)),
        (5, lambda age: 0.1 + 0.5 * (age > 0.7)),
        (5, lambda age: 0.1 + 2 * (age - 0.5) ** 2),
        (70, lambda age: 0.1 + 0.5 * (abs(age - 0.3) < 0.1)),
    ],
    ids=["no effect", "tenure", "a step", "a bowl", "an age band"],
)
def test_a_date_of_birth_or_of_joining_remains_a_feature(years, risk):
    rng = np.random.default_rng(0)
    age = rng.random(5000)
    since = pd.Timestamp("2024-01-01") - pd.to_timedelta((365 * years * age).round(), "D")
    table = table_from_frame(pd.DataFrame({"since": since, "left": rng.random(5000) < risk(age)}))
    assert not dates_of_events(table, examine(table, Settings("left")))


def test_a_group_with_one_date_is_not_taken_for_a_spell():
    rng = np.random.default_rng(0)
    joined = pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(0, 1000, 300), "D")
    people = pd.DataFrame({"who": range(300), "joined": joined, "ill": rng.integers(0, 2, 300)})
    table = table_from_frame(people.loc[people.index.repeat(10)])
    assert not dates_of_events(table, examine(table, Settings("ill", split_by="who")))


@pytest.mark.parametrize("group", [None, "shop"])
def test_a_shuffled_quantity_is_split_by_time_and_keeps_its_date(group):
    log = log_of_spells().assign(shop=np.arange(2000) % 40).sample(frac=1, random_state=0)
    sold = 20 + 10 * log.spell + np.random.default_rng(0).normal(size=2000)
    table = table_from_frame(log[["at", "shop"]].assign(sold=sold))
    settings = Settings("sold", quantity=True, split_by=group)
    cases = splits.with_time_found(table, examine(table, settings))
    split = splits.hold_out(cases)
    assert log["at"][split.training > 0].max() < log["at"][split.held_out > 0].min()
    assert (cases.features[0].name, cases.features[0].cycles_only) == ("at", False)
