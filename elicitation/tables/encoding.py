"""Turn bytes into text."""

import codecs

import charset_normalizer

from elicitation.errors import InputError, Notice
from elicitation.tables.model import CHOOSE_ENCODING, encoding_name


def as_utf8(data: bytes, given: str | None, legacy: str | None) -> tuple[bytes, str, list[Notice]]:
    """The text in UTF-8, which Arrow reads, with the encoding that it was in, and notes."""
    notes = []
    encoding = codecs.lookup(given or _guess(data, legacy or "cp1252")).name
    name = encoding_name(encoding)
    if not given and not encoding.startswith("utf"):
        notes.append(Notice(f"The text was read as {name}. {CHOOSE_ENCODING}", "encoding"))
    text = data.decode(encoding, "replace")
    if (place := text.find("\ufffd")) >= 0:
        line = text.count("\n", 0, place) + 1
        lost = f"Some letters, first on line {line:,}, cannot be read as {name} and show as \ufffd."
        notes.append(Notice(f"{lost} {CHOOSE_ENCODING}", "encoding"))
    clean = text.removeprefix("\ufeff").replace("\0", "")  # some exports pad with NUL
    return clean.encode(errors="replace"), encoding, notes


def _guess(data: bytes, legacy: str) -> str:
    # Left free to choose, a detector takes tables in Windows-1252 for Thai, Polish or Chinese.
    wide = data.count(b"\0", 0, 4096) > len(data[:4096]) / 8  # every other byte, in Latin script
    allowed = ["utf_16", "utf_16_le", "utf_16_be"] if wide else ["utf_8", "utf_16", legacy]
    # Tables are full of punctuation, which the default threshold takes for a wrong encoding.
    matches = charset_normalizer.from_bytes(data, cp_isolation=allowed, threshold=10)
    if not matches:
        tried = f"UTF-8, UTF-16 or {encoding_name(legacy)}"
        raise InputError(
            f"The file is not a table, or its text is not in {tried}.",
            "Save it as CSV in UTF-8, or choose its encoding.",
            "encoding",
        )
    # The library ranks by looks, but text that is valid UTF-8 is so by design and not by chance.
    return min(matches, key=lambda match: "utf_8" not in match.could_be_from_charset).encoding
