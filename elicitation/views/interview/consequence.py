"""The last question: what the expert's answers lead to, between two neighbouring rules."""

from collections.abc import Iterable, Mapping

from markupsafe import Markup

from elicitation.search.interview import Consequence, Verdict
from elicitation.search.questions import System, size_of
from elicitation.study.wording import Vocabulary
from elicitation.views.interview import cards, terms
from elicitation.views.interview.pictures import Pictures
from elicitation.views.kit import numerals, words
from elicitation.views.kit.markup import aside, paragraph, tag, when
from metrics import Confusion
from metrics.decisions.decision import GAP, Harm
from metrics.quantity import RAN_SHORT

VERDICTS = {
    Verdict.LESS_HARM: "I prefer A",
    Verdict.SIGN: "Yes, I would sign",
    Verdict.MORE_HARM: "I prefer B",
}
NOT_ACCEPTABLE = "No, that is not acceptable"
_FEW, _DRAWN = 5, 3
"""Of more than a few harms, only so many have pictures."""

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


def comparison(shown: Consequence, vocabulary: Vocabulary, *scale: System) -> Markup:
    """A table of the three rules. `scale` holds the planned system, and those shown so far."""
    rules = {verdict: terms.told(system, vocabulary) for verdict, system in shown.systems.items()}
    pictures = Pictures(_most_telling(shown.harm, rules), vocabulary, *scale, *rules.values())
    ours, nouns = rules[Verdict.SIGN], vocabulary.harms
    rest = {harm: size for harm, size in ours.items() if harm not in pictures.harms}

    def row(name: str, cells: Iterable[str], look: str = "") -> Markup:
        head = tag("th", name, scope="rowgroup", colspan=len(rules))
        return tag("tbody", tag("tr", head), line("td", cells), kind=look)

    def line(name: str, cells: Iterable[str], **attributes: str) -> Markup:
        kinds = (when(verdict is Verdict.SIGN, "yours") for verdict in rules)
        pairs = zip(cells, kinds, strict=True)
        return tag("tr", *(tag(name, cell, kind=kind, **attributes) for cell, kind in pairs))

    def figures(harm: Harm, look: str = "") -> Markup:
        sizes = [size_of(harm, system) for system in shown.systems.values()]
        cells = (terms.figure(harm, n) + when(look, pictures.picture(harm, n, look)) for n in sizes)
        return row(words.heading_of(nouns[harm].many), cells, look or "minor")

    body, listing = [figures(*each) for each in pictures.looks.items()], Markup()
    if rest and isinstance(shown.harm, tuple):
        sums = (sum(rule[harm] for harm in rest) for rule in rules.values())
        body.append(row("All other mistakes", (tag("b", numerals.amount(n)) for n in sums)))
        listing = cards.listing("Your rule's other mistakes", rest, vocabulary)
    else:
        body += map(figures, [*rest, *nouns.keys() & {RAN_SHORT}])
    names = (_name(verdict, rules, pictures, vocabulary) for verdict in rules)
    said = sentence(shown, vocabulary)
    if rest and not isinstance(shown.harm, tuple):
        said = f"Out of {vocabulary.wording.case.count(shown.total)}, your answers lead to this:"
    small_print = [f"These are estimates for new {vocabulary.wording.case.many}."]
    if isinstance(shown.rule, Confusion):
        positives = numerals.amount(shown.rule.positives)
        small_print.append(f"{positives} of the {shown.total:,} {vocabulary.wording.condition}.")
    return (
        paragraph(tag("b", said))
        + tag("table", tag("thead", line("th", names, scope="col")), *body, kind="rules")
        + aside(" ".join([*small_print, pictures.key, *cards.how_counted(ours, vocabulary)]))
        + listing
    )


def _name(verdict: Verdict, rules: Rules, pictures: Pictures, vocabulary: Vocabulary) -> str:
    """A neighbour is named after the harm of which it spares most, as the pictures show it."""
    if verdict is Verdict.SIGN:
        return "Your rule"
    letter, ours = "A" if verdict is Verdict.LESS_HARM else "B", rules[Verdict.SIGN]
    if GAP in ours:
        return f"{letter}: {cards.GAP_NEIGHBOURS[verdict]}"
    spared = {h: (ours[h] - rules[verdict][h]) / pictures.full_bar(h) for h in pictures.harms}
    harm = max(spared, key=spared.__getitem__)
    does = terms.less(vocabulary.harms[harm]) if spared[harm] > 0 else "fewer other mistakes"
    return f"{letter}: {does}"


def _most_telling(at_issue: Harm, rules: Rules) -> list[Harm]:
    """Of many harms: the one at issue, and those that move most with it."""

    def moves(harm: Harm) -> tuple[bool, float, float]:
        sizes = [rule[harm] for rule in rules.values()]
        return harm == at_issue, max(sizes) - min(sizes), max(sizes)

    harms = list(rules[Verdict.SIGN])
    return harms if len(harms) <= _FEW else sorted(harms, key=moves, reverse=True)[:_DRAWN]
