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
from elicitation.ui.widgets.form import Choices, Form, Typed
from elicitation.ui.widgets.page import show
from elicitation.views.kit.markup import Tone, note
from elicitation.views.set_up import data

FILE_TYPES = "CSV, Excel, Parquet, JSON, SPSS, Stata or SAS, zipped or not"
_GUESS = "Work it out"
_CORRECTIONS = {
    "separator": (
        "Separator",
        {",": "Comma", ";": "Semicolon", "\t": "Tab", "|": "Bar", " ": "Spaces"},
    ),
    "decimal": ("Decimal mark", {".": "Point: 1,234.5", ",": "Comma: 1.234,5"}),
    "date_order": ("Dates", {"dmy": "Day first", "mdy": "Month first", "ymd": "Year first"}),
}
_HEADER_ROW = Number("header_row", "Line with the names (0: none)", whole=True, blank=_GUESS)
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


@dataclass(eq=False)
class Upload:
    """A file, the corrections to its reading, and what it showed when it could last be read."""

    name: str
    content: bytes
    typed: Typed = field(default_factory=Typed)
    sheets: tuple[str, ...] = ()
    columns: tuple[str, ...] = ()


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

    def __init__(self, upload: Upload, read: Callable[..., Table], source: object = None) -> None:
        self._upload, self._form = upload, (form := Form(upload.typed))
        self.table: Table | None = None
        self._refusal = Notice("")
        self._kinds = {name: kind for name in upload.columns if (kind := form[f"kind:{name}"])}
        try:
            chosen = {name: form[name] for name in ("sheet", "encoding", *_CORRECTIONS)}
            chosen["header_row"] = _HEADER_ROW.read(form["header_row"] or "")
            self.corrections = Layout(**chosen), self._kinds
            with st.spinner("Reading the file"):
                inputs = upload, self.corrections, source
                self.table = table = remembered("table", inputs, lambda: read(*self.corrections))
            upload.sheets, upload.columns = table.sheets, tuple(table.cells.columns)
        except InputError as error:
            self._refusal = error.notice
            if isinstance(error, SheetError):
                upload.sheets = error.sheets

    def draw(self, types: bool = True, tone: Tone = "info") -> None:
        """Show the first rows or the refusal. `types` lets the owner change a column's type."""
        form, upload = self._form, self._upload
        if self.table:
            show(*data.what_was_read(upload.name, self.table, tone))
        else:
            show(note(self._refusal, "error"))
        with st.container(horizontal=True, vertical_alignment="bottom"):
            self._ask_sheet_and_encoding()
            with st.popover("Read it differently", key=f"{upload.typed.key}-differently"):
                form.number(_HEADER_ROW, inline=False)
                for name, (label, choices) in _CORRECTIONS.items():
                    form.select(name, label, choices, placeholder=_GUESS)
                if types and upload.columns:
                    label = "Change a column's type"
                    chosen = form.select("retyped", label, upload.columns, placeholder="None")
                    for column in filter(None, dict.fromkeys((chosen, *self._kinds))):
                        self._ask_kind(column)
        if self._refusal.setting not in ("sheet", "encoding"):
            self.remedy(self._refusal, "refusal")

    def remedy(self, notice: Notice, place: str) -> None:
        """Draw the field for the setting that a message names, if this form has it."""
        self._form.again(notice.setting, place)
        if notice.setting == "kinds":
            for column in [c for c in self._upload.columns if quoted(c) in notice.text][:3]:
                self._ask_kind(column, place)

    def _ask_sheet_and_encoding(self) -> None:
        """Encodings are offered for text with non-English letters, and for a refused file."""
        form, upload, found = self._form, self._upload, self.table.layout if self.table else None

        def ask(name: str, label: str, choices: Choices, guess: str | None) -> None:
            blank = f"{guess} (worked out)" if guess and not form[name] else _GUESS
            blank = blank if found or name == "encoding" else "Choose one"
            form.select(name, label, choices, placeholder=blank, width=300)

        if len(upload.sheets) > 1:
            label = "File in the archive" if upload.name.lower().endswith(".zip") else "Sheet"
            ask("sheet", label, upload.sheets, found.sheet if found else None)
        is_ascii = upload.content.isascii() and b"\0" not in upload.content
        if found and found.encoding and (form["encoding"] or not is_ascii):
            ask("encoding", "Encoding", _ENCODINGS, encoding_name(found.encoding))
        elif not found and self._refusal.setting != "sheet":
            ask("encoding", "Encoding", _ENCODINGS, None)

    def _ask_kind(self, column: str, place: str = "") -> None:
        choices = {kind: f"{quoted(column)} holds {plural}" for kind, plural in _KINDS.items()}
        blank = f"{quoted(column)}: work it out"
        self._form.select(f"kind:{column}", "Type", choices, placeholder=blank, place=place)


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
    with st.expander("How the file was read") if reading.table and not preview else st.container():
        reading.draw(types=False, tone="warning")
    return (upload.name, reading.table) if reading.table else None
