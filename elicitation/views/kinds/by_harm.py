"""A scenario of a kind whose harms are so few that each gets a tile and a column."""

from collections.abc import Callable, Iterator

from elicitation.study.findings.scenarios import Outcome
from elicitation.study.wording import Vocabulary
from elicitation.views.kit.markup import Block, Tile, aside, tiles, when
from elicitation.views.kit.numerals import amount, percent
from elicitation.views.kit.words import heading_of
from elicitation.views.result.rule_words import REVIEWS_ARE_RIGHT
from metrics.decisions.decision import Harm
from metrics.decisions.tally import Tally


def outcome(found: Outcome, vocabulary: Vocabulary, value: Tile) -> Iterator[Block]:
    tally, wording = found.tally, vocabulary.wording
    cases = f"of {wording.case.count(found.cases)}"
    caught, flagged = tally.counts[1, 1], tally.counts[:, 1].sum()
    small_print = {
        "miss": f"{percent(tally.confusion.recall)} are found",
        "false_alarm": when(flagged, f"{percent(caught / (flagged or 1))} of flags are right"),
        "review": cases,
    }
    sizes = {harm: amount(tally.harm(harm)) for harm in vocabulary.harms}
    done = [
        (shown, vocabulary.harms[harm].after(shown == "1"), small_print.get(str(harm), ""))
        for harm, shown in sizes.items()
    ]
    yield tiles([*done, (amount(flagged), "flagged", cases), value])
    if "review" in vocabulary.harms:
        yield aside(REVIEWS_ARE_RIGHT)


def scenario_columns(vocabulary: Vocabulary) -> dict[str, Callable[[Tally], str]]:
    def figure(harm: Harm) -> Callable[[Tally], str]:
        return lambda tally: amount(tally.harm(harm))

    return {heading_of(noun.many): figure(harm) for harm, noun in vocabulary.harms.items()}
