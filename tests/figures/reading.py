"""Figures as a reader takes them from a page: by their row and column, or from their sentence."""

import re
from dataclasses import dataclass
from html.parser import HTMLParser

_NUMBER = r"-?\d+(?:,\d{3})*(?:\.\d+)?%?"


@dataclass(frozen=True, eq=False)
class Printed:
    """A number in print. It equals any value that rounds to it, and is within 5% of it."""

    text: str

    def __float__(self):
        return float(self._digits + ("e-2" if self.text.endswith("%") else ""))

    def __eq__(self, truth):
        if not isinstance(truth, int | float):  # Such as pytest.approx, which has its own tolerance
            return truth == float(self)
        decimals = len(self._digits.partition(".")[2]) + 2 * self.text.endswith("%")
        half_a_digit = 0.5001 * 10**-decimals
        return abs(float(self) - truth) <= min(half_a_digit, 0.05 * abs(truth))

    @property
    def _digits(self):
        return self.text.replace(",", "").removesuffix("%")


def figures(text):
    return [Printed(number) for number in re.findall(_NUMBER, text)]


class Page(HTMLParser):
    """The words of some HTML, with those that describe its pictures, and its tables."""

    def __init__(self, html):
        super().__init__()
        self._words, self._tables, self._in_cell, self._in_code = [], [], False, False
        self.feed(html)
        self.text = " ".join("".join(self._words).split())

    def handle_starttag(self, tag, attributes):
        self._in_code = tag in ("style", "script")
        self._words.append(f" {dict(attributes).get('aria-label') or ''} ")
        if tag == "table":
            self._tables.append([])
        elif tag == "tr":
            self._tables[-1].append([])
        elif tag in ("td", "th"):
            self._tables[-1][-1].append("")
            self._in_cell = True

    def handle_endtag(self, tag):
        self._in_code = False
        self._in_cell &= tag not in ("td", "th")

    def handle_data(self, data):
        if not self._in_code:
            self._words.append(data)
        if self._in_cell:
            self._tables[-1][-1][-1] += data

    def says(self, words):
        """The figures at each # where these words first stand. An … stands for any few words."""
        pattern = re.escape(words).replace(r"\#", f"({_NUMBER})").replace("…", ".{0,80}?")
        found = re.search(pattern, self.text, re.IGNORECASE)
        assert found, f"“{words}” is not in: {self.text}"
        return [Printed(number) for number in found.groups()]

    def cell(self, row, column, corner=""):
        """The text under a heading, in the row that begins so, of a table with that `corner`."""
        for head, *body in self._tables:
            places = [i for i, name in enumerate(head) if i and column.lower() in name.lower()]
            places.sort(key=lambda i: not head[i].lower().startswith(column.lower()))
            rows = [cells for cells in body if cells[0].startswith(row)]
            if places and rows and head[0].startswith(corner):
                return rows[0][places[0]]
        raise AssertionError(f"No cell for “{row}” and “{column}” in: {self._tables}")

    def row(self, row, columns, corner=""):
        """The first figure under each of these headings."""
        return [figures(self.cell(row, column, corner))[0] for column in columns]

    def interval(self, row, column):
        """The two ends that follow a cell's figure."""
        return figures(self.cell(row, column))[1:]


def cuts_within(cut, neighbours):
    """Whether a cut leaves out the lower of two neighbouring scores, and takes in the higher."""
    lower, higher = neighbours
    return lower < float(cut) <= higher
