"""An uploaded file as a table, with the fields that correct how it is read."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import streamlit as st

from elicitation.errors import InputError, Notice
from elicitation.study.data.typed_numbers import Number
from elicitation.tables import Kind, Layout, Table, quoted
from elicitation.tables.model import SheetError, encoding_name
from elicitation.ui import session
from elicitation.ui.widgets.form import Form, Typed
from elicitation.ui.widgets.page import show
from elicitation.views.kit.markup import Tone, note
from elicitation.views.set_up import data

FILE_TYPES = "CSV, Excel, Parquet, JSON, SPSS, Stata or SAS, zipped or not"
_GUESS = "Work it out"
_SEPARATORS = {",": "Comma", ";": "Semicolon", "\t": "Tab", "|": "Bar", " ": "Spaces"}
_DECIMALS = {".": "Point: 1,234.5", ",": "Comma: 1.234,5"}
_DATE_ORDERS = {
    "dmy": "Day first: 31/12/2025",
    "mdy": "Month first: 12/31/2025",
    "ymd": "Year first: 25/12/31",
}
_KINDS = {
    Kind.NUMBER: "numbers",
    Kind.CATEGORY: "categories",
    Kind.DATE: "dates",
    Kind.TEXT: "free text",
    Kind.IDENTIFIER: "identifiers",
}
_ENCODINGS = {
    "utf-8": "Unicode (UTF-8)",
    "utf-16": "Unicode (UTF-16)",
    "cp1252": "Western European (Windows-1252)",
    "mac_roman": "Western European (old Mac)",
    "cp850": "Western European (DOS)",
    "cp1250": "Central European (Windows-1250)",
    "iso8859_2": "Central European (ISO-8859-2)",
    "cp1251": "Cyrillic (Windows-1251)",
    "koi8_r": "Cyrillic (KOI8-R)",
    "cp1253": "Greek (Windows-1253)",
    "cp1254": "Turkish (Windows-1254)",
    "cp1255": "Hebrew (Windows-1255)",
    "cp1256": "Arabic (Windows-1256)",
    "cp1257": "Baltic (Windows-1257)",
    "cp1258": "Vietnamese (Windows-1258)",
    "cp874": "Thai (Windows-874)",
    "cp932": "Japanese (Shift JIS)",
    "euc_jp": "Japanese (EUC-JP)",
    "gb18030": "Simplified Chinese (GB18030)",
    "cp950": "Traditional Chinese (Big5)",
    "cp949": "Korean (EUC-KR)",
}
_LAYOUT_FIELDS = "separator", "header_row", "decimal", "date_order"


@dataclass(eq=False)
class Upload:
    """A file, the corrections to its reading, and what it showed when it could last be read."""

    name: str
    content: bytes
    typed: Typed = field(default_factory=Typed)
    sheets: tuple[str, ...] = ()
    columns: tuple[str, ...] = ()
    layout: Layout = field(default_factory=Layout)


def remembered(name: str, inputs: object, make: Callable[[], Any]) -> Any:
    """Return what `make` gave last time, unless the inputs have changed. One value is kept."""
    kept = session.of_this_page()
    if name not in kept or kept[name][0] != inputs:
        kept.pop(name, None)
        kept[name] = inputs, make()
    return kept[name][1]


class Reading:
    """Reads an upload as its owner has corrected it. `read` is given the layout and the types.

    `source` is whatever else the reading depends on. `table` is None if the file was refused.
    """

    def __init__(
        self,
        upload: Upload,
        read: Callable[[Layout, dict[str, Kind]], Table],
        source: object = None,
    ) -> None:
        self._upload, self._form = upload, Form(upload.typed)
        self.table: Table | None = None
        self.refusal: Notice | None = None
        self.corrections = self._layout(), self._kinds()
        try:
            with st.spinner("Reading the file"):
                inputs = upload, self.corrections, source
                self.table = table = remembered("table", inputs, lambda: read(*self.corrections))
        except InputError as error:
            self.refusal = error.notice
            if isinstance(error, SheetError):
                upload.sheets = error.sheets
                self._layout()
            return
        upload.sheets, upload.layout = table.sheets, table.layout
        upload.columns = tuple(column.name for column in table.columns)
        self._layout(), self._kinds()  # Now they can offer what the file holds.

    def draw(self, types: bool = True, tone: Tone = "info") -> None:
        """Show the first rows or the refusal. `types` lets the owner change a column's type."""
        form = self._form
        if self.table:
            show(*data.what_was_read(self._upload.name, self.table, tone))
        elif self.refusal:
            show(note(self.refusal, "error"))
        with st.container(horizontal=True, vertical_alignment="bottom"):
            for name in form.named("sheet", *["encoding"] * self._encoding_matters()):
                form.draw_one(name)
            with st.popover("Read it differently", key=f"{self._upload.typed.key}-differently"):
                form.draw(*_LAYOUT_FIELDS, across=2)
                if types and self._upload.columns:
                    self._draw_kinds()
        if self.refusal and self.refusal.setting in _LAYOUT_FIELDS:
            self.remedy(self.refusal, "refusal")

    def remedy(self, notice: Notice, place: str) -> None:
        """Draw the field for the setting that a message names, if this form has it."""
        names = [notice.setting or ""]
        if notice.setting == "kinds":
            names = [f"kind:{c}" for c in self._upload.columns if quoted(c) in notice.text][:3]
        self._form.draw(*names, across=2, place=place)

    def _encoding_matters(self) -> bool:
        """Whether to offer encodings: for text with non-English letters, or a refused file."""
        if self.corrections[0].encoding or not self.table:
            return not (self.refusal and self.refusal.setting == "sheet")
        content = self._upload.content
        return bool(self.table.layout.encoding) and (not content.isascii() or b"\0" in content)

    def _layout(self) -> Layout:
        form, upload, sheet = self._form, self._upload, None
        guessed = self.table.layout if self.table else Layout()

        def guess(setting: str, found: str | None) -> str:
            is_guess = found and not getattr(self.corrections[0], setting)
            return f"{found} (worked out)" if is_guess else _GUESS

        if len(upload.sheets) > 1:
            label = "File in the archive" if upload.name.lower().endswith(".zip") else "Sheet"
            found = guess("sheet", guessed.sheet) if self.table else "Choose one"
            sheet = form.select("sheet", label, upload.sheets, placeholder=found, width=300)
        found = guess("encoding", guessed.encoding and encoding_name(guessed.encoding))
        line = Number("header_row", "Line with the names (0: none)", whole=True, blank=_GUESS)
        return Layout(
            sheet=sheet,
            encoding=form.select("encoding", "Encoding", _ENCODINGS, placeholder=found, width=300),
            separator=form.select("separator", "Separator", _SEPARATORS, placeholder=_GUESS),
            header_row=form.number(line),
            decimal=form.select("decimal", "Decimal mark", _DECIMALS, placeholder=_GUESS),
            date_order=form.select("date_order", "Dates", _DATE_ORDERS, placeholder=_GUESS),
        )

    def _kinds(self) -> dict[str, Kind]:
        def ask(column: str) -> Kind | None:
            name = quoted(column)
            choices = {kind: f"{name} holds {plural}" for kind, plural in _KINDS.items()}
            guess = f"{name}: work it out"
            return self._form.select(f"kind:{column}", "Type", choices, placeholder=guess)

        return {column: kind for column in self._upload.columns if (kind := ask(column))}

    def _draw_kinds(self) -> None:
        label, columns = "Change a column's type", self._upload.columns
        chosen = self._form.select("retyped", label, columns, placeholder="Choose a column")
        self._form.draw("retyped")
        shown = dict.fromkeys(filter(None, (chosen, *self.corrections[1])))
        self._form.draw(*(f"kind:{column}" for column in shown))


def read_upload_with(
    label: str,
    key: str,
    read: Callable[[bytes, Layout], Table],
    source: object = None,
    preview: bool = True,
) -> tuple[str, Table] | None:
    """An uploader for a file that must hold a rule's columns. Gives its name and its table.

    `source` is whatever `read` depends on, such as the rule: if it changes, the file is read again.
    Without `preview`, its first rows are shown only on request.
    """
    file = st.file_uploader(label, key=key, help=FILE_TYPES)
    if file is None:
        return None
    upload = remembered("upload", file.file_id, lambda: Upload(file.name, file.getvalue()))
    reading = Reading(upload, lambda layout, _: read(upload.content, layout), source)
    if preview or not reading.table:
        reading.draw(types=False, tone="warning")
    else:
        with st.expander("How the file was read"):
            reading.draw(types=False, tone="warning")
    return (upload.name, reading.table) if reading.table else None
