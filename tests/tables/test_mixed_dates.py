"""A date is read whatever the spelling of its neighbours."""

import pytest

from elicitation.tables import Kind, parse, read_table


@pytest.mark.parametrize(("cell", "day"), [("25.12.2023", "2023-12-25"), ("99.99.9999", "NaT")])
def test_one_local_date_among_iso_dates(cell, day):
    days = [f"2024-01-{each}" for each in range(10, 30)]
    text = "\n".join(["day,n", *(f"{each},1" for each in [*days, cell])])
    table = read_table(text.encode(), kinds={"day": Kind.DATE})
    column = table.column("day")
    column.require_clear()
    assert [str(each)[:10] for each in parse(table.cells["day"], column)] == [*days, day]
