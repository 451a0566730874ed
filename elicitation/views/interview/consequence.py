"""The last question: what the expert's answers lead to, between two neighbouring rules."""

from collections.abc import Mapping, Sequence

from markupsafe import Markup

from elicitation.search.interview import Consequence, Verdict
from elicitation.search.questions import harms_of
from elicitation.study.wording import Vocabulary
from elicitation.views.interview import cards, terms
from elicitation.views.interview.pictures import Scale, looks
from elicitation.views.kit import numerals
from elicitation.views.kit.markup import aside, paragraph, tag, when
from metrics import Confusion
from metrics.decisions.decision import GAP, Harm

VERDICTS = {
    Verdict.LESS_HARM: "I prefer A",
    Verdict.SIGN: "Yes, I would sign",
    Verdict.MORE_HARM: "I prefer B",
}
NOT_ACCEPTABLE = "No, that is not acceptable"
_MOST_CONFUSIONS = 3

Rules = Mapping[Verdict, Mapping[Harm, float]]


def sentence(shown: Consequence, vocabulary: Vocabulary) -> str:
    """
    >>> from elicitation.study.wording import Wording
    >>> shown = Consequence("miss", None, Confusion(64, 40, 6, 890), None, 1000)
    >>> sentence(shown, Vocabulary.of(Wording()))
    'Out of 1,000 cases, your answers lead to 6 misses and 40 false alarms.'
    """
    cases = vocabulary.wording.case.count(shown.total)
    return f"Out of {cases}, your answers lead to {cards.in_brief(shown.rule, vocabulary)}."


def comparison(shown: Consequence, vocabulary: Vocabulary, scale: Scale) -> Markup:
    rules = {verdict: harms_of(system) for verdict, system in shown.systems.items()}
    large = _most_telling(shown, rules)
    rest = [harm for harm in rules[Verdict.SIGN] if harm not in large]

    def row(name: str, cells: Mapping[Verdict, str], look: str = "") -> Markup:
        head = tag("th", name, scope="rowgroup", colspan=len(rules))
        line = (tag("td", cell, kind=_column(verdict)) for verdict, cell in cells.items())
        return tag("tbody", tag("tr", head), tag("tr", *line), kind=look)

    def drawn(harm: Harm, look: str) -> Markup:
        cells = {
            verdict: terms.figure(harm, sizes[harm]) + scale.picture(harm, sizes[harm], look)
            for verdict, sizes in rules.items()
        }
        return row(vocabulary.harms[harm].heading, cells, look)

    body = [drawn(harm, look) for harm, look in looks(large).items()]
    if rest:
        sums = {verdict: sum(sizes[harm] for harm in rest) for verdict, sizes in rules.items()}
        body.append(
            row("All other mistakes", {v: tag("b", numerals.amount(s)) for v, s in sums.items()})
        )
    names = {verdict: _name(verdict, rules, large, vocabulary, scale) for verdict in rules}
    heads = (tag("th", name, scope="col", kind=_column(v)) for v, name in names.items())
    whole = tag("table", tag("thead", tag("tr", *heads)), *body, kind="rules")
    return (
        paragraph(tag("b", sentence(shown, vocabulary)))
        + whole
        + aside(_small_print(shown, vocabulary, scale.key(large, vocabulary)))
        + _the_rest(rules[Verdict.SIGN], rest, vocabulary)
    )


def _name(
    verdict: Verdict, rules: Rules, large: Sequence[Harm], vocabulary: Vocabulary, scale: Scale
) -> str:
    """A neighbour is named after the harm of which it spares most, as the pictures show it."""
    if verdict is Verdict.SIGN:
        return "Your rule"
    letter = "A" if verdict is Verdict.LESS_HARM else "B"
    if GAP in large:
        return f"{letter}: {cards.GAP_NEIGHBOURS[verdict]}"
    spared = {h: (rules[Verdict.SIGN][h] - rules[verdict][h]) / scale.full_bar(h) for h in large}
    harm = max(spared, key=spared.__getitem__)
    does = terms.less(vocabulary.harms[harm]) if spared[harm] > 0 else "fewer other mistakes"
    return f"{letter}: {does}"


def _column(verdict: Verdict) -> str:
    return when(verdict is Verdict.SIGN, "yours")


def _most_telling(shown: Consequence, rules: Rules) -> list[Harm]:
    """Every named harm. Of many confusions: the one at issue, and those that move most with it."""
    harms = list(rules[Verdict.SIGN])
    if not isinstance(shown.harm, tuple):
        return harms

    def moves(harm: Harm) -> tuple[bool, float, float]:
        sizes = [rule[harm] for rule in rules.values()]
        return harm == shown.harm, max(sizes) - min(sizes), max(sizes)

    return sorted(harms, key=moves, reverse=True)[:_MOST_CONFUSIONS]


def _small_print(shown: Consequence, vocabulary: Vocabulary, key: str) -> str:
    said = f"These are estimates for new {vocabulary.wording.case.many}. "
    if isinstance(shown.rule, Confusion):
        positives, condition = numerals.amount(shown.rule.positives), vocabulary.wording.condition
        return f"{said}{positives} of the {shown.total:,} {condition}. {key}"
    return said + key + cards.reviews_are_right(shown.rule, vocabulary)


def _the_rest(rule: Mapping[Harm, float], rest: Sequence[Harm], vocabulary: Vocabulary) -> Markup:
    present = {harm: rule[harm] for harm in rest if rule[harm]}
    return cards.listing("Your rule's other mistakes", present, vocabulary) if present else Markup()
