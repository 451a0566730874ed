"""What is drawn differently for each kind of decision: one file for each, named as its task is."""

from collections.abc import Callable, Iterator
from importlib import import_module
from typing import Protocol, cast

from elicitation.study.findings.evaluation import Figure
from elicitation.study.findings.findings import Findings
from elicitation.study.findings.scenarios import Outcome
from elicitation.study.wording import Vocabulary
from elicitation.views.kit.markup import Block, Tile
from metrics.decisions.tally import Tally


class TaskView(Protocol):
    """What such a file defines."""

    LESSON: str
    """The name of the lesson that explains its rule."""

    def costs(self, findings: Findings) -> list[str]:
        """The adopted costs in a sentence or a few, where the metric is one of costs."""

    def cost_unit(self, findings: Findings) -> str:
        """A sentence that says what a cost is measured in."""

    def the_rule(self, findings: Findings) -> Iterator[Block]:
        """What must stand under the rule's sentence for it to be understood."""

    def errors(self, findings: Findings) -> dict[str, Figure]:
        """The few counts that sum up the harm that a rule does, by their plural names."""

    def counts(self, findings: Findings) -> dict[str, Figure]:
        """The columns of the table of rules, by their headings."""

    def told(self, findings: Findings) -> list[str]:
        """What the command adds, in plain text, to the rule and its comparison."""

    def firmness(self, findings: Findings) -> Iterator[str]:
        """Sentences on what could move the rule."""

    def in_depth(self, findings: Findings) -> Iterator[Block]:
        """The metric and the rule, for a reader who wants the mathematics."""

    def outcome(self, found: Outcome, vocabulary: Vocabulary, value: Tile) -> Iterator[Block]:
        """What a scenario's rule does, beside the tile that says what it is worth."""

    def scenario_columns(self, vocabulary: Vocabulary) -> dict[str, Callable[[Tally], str]]:
        """The columns of a table of scenarios, by their headings."""


def view_for(kind: str) -> TaskView:
    return cast(TaskView, import_module(f"{__name__}.{kind}"))


def view_of(findings: Findings) -> TaskView:
    return view_for(findings.kind)
