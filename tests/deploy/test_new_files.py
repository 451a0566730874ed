"""Files of new cases that are odd, bare or wrong."""

import io

import joblib
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import whichmetric
from elicitation.errors import InputError
from elicitation.views.result.downloads import snippet
from tests.deploy.kinds import KINDS, ROWS, case_of, plain
from tests.studies import patients


@pytest.fixture(scope="module")
def with_amounts():
    return whichmetric.fit(plain(0), **KINDS["a model with amounts"])


def test_a_new_file_in_another_unit_is_refused():
    frame = patients().assign(age=lambda frame: frame.age.astype(str) + " years")
    result = whichmetric.fit(frame, "ill", positive="yes", score="age", cost_ratio=5)
    assert result.predict(pd.DataFrame({"age": ["90 years"]})).flagged.tolist() == [1]
    with pytest.raises(InputError, match=r"is in months, but the rule.* years"):
        result.predict(pd.DataFrame({"age": ["700 months"]}))


def test_a_new_file_keeps_its_rows_and_identifiers(with_amounts, tmp_path):
    new = "WARD;Marker;patient_id;age;loan;margin\nwest;1,5;007;61;80;4\n;;=1+1;;0;4\n"
    (tmp_path / "new.csv").write_text(new)
    written = with_amounts.decisions(tmp_path / "new.csv").to_csv()
    decided = pd.read_csv(io.BytesIO(written), sep=";", decimal=",", dtype={"patient_id": str})
    assert decided.patient_id.tolist() == ["007", "'=1+1"]
    clean = pd.DataFrame({"age": [61, None], "marker": [1.5, None], "ward": ["west", None]})
    clean = clean.assign(loan=[80, 0], margin=4)
    chances = with_amounts.model["inputs"].transform(clean)[:, 1]
    assert decided.probability.tolist() == pytest.approx(chances)


@pytest.mark.filterwarnings("ignore:.*(Column|no score)")
@pytest.mark.parametrize("kind", KINDS)
@settings(max_examples=4)
@given(data=st.data())
def test_predict_returns_as_many_rows_as_it_was_given(kind, data):
    """However odd or bare the last of them are, and whichever rows come with them."""
    case = case_of(kind)
    names = [column.name for column in case.loaded.deployment.inputs]
    amounts = set(case.loaded.deployment.rule.amount_columns.values())
    picked = data.draw(st.lists(st.integers(0, ROWS - 1), min_size=6, max_size=12))
    rows = case.decided.loc[picked, names].assign(who="someone")[["who", *names]]
    odd = data.draw(st.integers(0, 3))
    for place in range(len(rows) - odd, len(rows)):
        for name in sorted(set(names) - amounts):
            if data.draw(st.booleans()):
                rows.iloc[place, rows.columns.get_loc(name)] = data.draw(st.sampled_from(["", "?"]))
        rows.iloc[place, 0] = data.draw(st.sampled_from(["average", "Note", "Mean St 5", "x"]))
    (path := case.folder / "some.csv").write_text(rows.to_csv(index=False, sep=";"), "utf-8")

    whole = [case.decisions[row] for row in picked[: len(rows) - odd]]
    for decided in (case.loaded.predict(path), case.loaded.predict(rows)):
        assert len(decided) == len(rows)
        assert decided[case.column].tolist()[: len(whole)] == whole


@pytest.mark.parametrize(("amount", "fault"), [(-5, "negative"), ("x", "not a")])
def test_a_bad_amount_is_refused_by_predict_and_by_the_model(with_amounts, amount, fault):
    cases = plain(1).head(3).assign(loan=[80, amount, 12])
    with pytest.raises(InputError, match=f"line 2, the amount in “loan” is.*{fault}"):
        with_amounts.predict(cases)
    with pytest.raises(ValueError, match="the amounts"):
        with_amounts.model.predict(cases)


def test_a_case_without_an_amount_gets_no_decision(with_amounts, tmp_path, monkeypatch):
    cases = plain(1).head(3).assign(loan=[1234.5, None, 0])
    with pytest.warns(UserWarning, match="1 of 3 rows have no amount in “loan”, so no decision"):
        assert with_amounts.predict(cases).flagged.tolist() == [1, pd.NA, 0]
    monkeypatch.chdir(tmp_path)
    cases.to_parquet("new_cases.parquet")
    joblib.dump(with_amounts.model, "model.joblib")
    exec(snippet(with_amounts.findings, with_amounts.task), made := {})
    assert made["cases"].flagged.tolist() == [1, pd.NA, 0]
