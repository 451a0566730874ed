"""An uploaded file as a table, with the fields that correct how it is read."""

from collections.abc import Callable
from typing import Any

import streamlit as st

from elicitation.errors import InputError
from elicitation.tables import Kind, Layout, Table, read_table
from elicitation.ui.widgets.page import choose, show
from elicitation.views import data
from elicitation.views.markup import note

_SEPARATORS = {",": "Comma", ";": "Semicolon", "\t": "Tab", "|": "Bar", " ": "Spaces"}
_DECIMALS = {".": "Point: 1,234.5", ",": "Comma: 1.234,5"}
_DATE_ORDERS = {"dmy": "Day first: 31/12/2025", "mdy": "Month first: 12/31/2025"}
_KINDS = {
    Kind.NUMBER: "numbers",
    Kind.CATEGORY: "categories",
    Kind.DATE: "dates",
    Kind.TEXT: "free text",
    Kind.IDENTIFIER: "identifiers",
}


def remembered(name: str, inputs: object, make: Callable[[], Any]) -> Any:
    """What `make` gave last time, unless the inputs have changed. Only one value is kept."""
    kept = st.session_state.setdefault("remembered", {})
    if name not in kept or kept[name][0] != inputs:
        kept.pop(name, None)
        kept[name] = inputs, make()
    return kept[name][1]


def read_upload(file: Any) -> Table | None:
    # The fields come below what they change, so their values are taken from the session.
    layout = chosen_layout(file)
    kinds = {n: kind for kind in _KINDS for n in st.session_state.get(_key(file, kind), ())}
    table = None
    try:
        with st.spinner("Reading the file"):
            inputs = file.file_id, layout, kinds
            table = remembered("table", inputs, lambda: read_table(file.getvalue(), layout, kinds))
        show(*data.what_was_read(table))
        st.session_state[_key(file, "sheets")] = table.sheets
    except InputError as error:
        show(note(str(error), "error"))
    if len(sheets := st.session_state.get(_key(file, "sheets"), ())) > 1:
        shown = table.layout.sheet if table else sheets[0]
        st.selectbox("Sheet", sheets, sheets.index(shown), key=_key(file, "sheet"))
    with st.expander("Read it differently", key=_key(file, "open")):
        layout_fields(file)
        names = [column.name for column in table.columns] if table else list(kinds)
        for kind, plural in _KINDS.items():
            st.multiselect(f"Read these columns as {plural}", names, key=_key(file, kind))
    return table


def chosen_layout(file: Any) -> Layout:
    return Layout(**{f: st.session_state.get(_key(file, f)) for f in Layout.__dataclass_fields__})


def layout_fields(file: Any) -> None:
    def field(name: str) -> dict[str, Any]:
        return {"key": _key(file, name), "placeholder": "Work it out"}

    a, b, c, d = st.columns(4)
    choose(a.selectbox, "Separator", _SEPARATORS, index=None, **field("separator"))
    b.number_input("Line with the names (0: none)", 0, value=None, **field("header_row"))
    choose(c.selectbox, "Decimal mark", _DECIMALS, index=None, **field("decimal"))
    choose(d.selectbox, "Dates", _DATE_ORDERS, index=None, **field("date_order"))


def _key(file: Any, name: str) -> str:
    return f"{file.file_id}-{name}"
