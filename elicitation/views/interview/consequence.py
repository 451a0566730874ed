"""The last question: what the expert's answers lead to, between a stricter and a looser rule."""

from collections.abc import Mapping, Sequence

from markupsafe import Markup

from elicitation.search.interview import Consequence, Verdict
from elicitation.search.interview.comparisons import amounts
from elicitation.search.interview.prompts import System
from elicitation.views.interview import cards
from elicitation.views.interview.pictures import Scale, looks
from elicitation.views.interview.terms import Terms
from elicitation.views.kit import numerals
from elicitation.views.kit.markup import aside, paragraph, tag, when
from metrics import Confusion
from metrics.decisions.limits import Harm

VERDICTS = {
    Verdict.STRICTER: "I prefer the stricter",
    Verdict.SIGN: "Yes, I would sign",
    Verdict.LOOSER: "I prefer the looser",
}
NOT_ACCEPTABLE = "No, that is not acceptable"
_HEADS = {Verdict.STRICTER: "Stricter", Verdict.SIGN: "Your rule", Verdict.LOOSER: "Looser"}
_MOST_CONFUSIONS = 3

Rules = Mapping[Verdict, Mapping[Harm, float]]


def on_show(shown: Consequence) -> dict[Verdict, System]:
    systems = {verdict: shown.system(verdict) for verdict in VERDICTS}
    return {verdict: system for verdict, system in systems.items() if system is not None}


def sentence(shown: Consequence, terms: Terms) -> str:
    """
    >>> from elicitation.study.wording import Wording
    >>> sentence(Consequence("miss", None, Confusion(64, 40, 6, 890), None, 1000), Terms(Wording()))
    'Out of 1,000 cases, your answers lead to 6 misses and 40 false alarms.'
    """
    cases = terms.wording.case.count(shown.total)
    return f"Out of {cases}, your answers lead to {cards.in_brief(shown.rule, terms)}."


def comparison(shown: Consequence, terms: Terms, scale: Scale) -> Markup:
    rules = {verdict: amounts(system) for verdict, system in on_show(shown).items()}
    large = _most_telling(shown, rules)
    rest = [harm for harm in rules[Verdict.SIGN] if harm not in large]

    def row(name: str, cells: Mapping[Verdict, str], look: str = "") -> Markup:
        head = tag("th", name, scope="rowgroup", colspan=len(rules))
        line = (tag("td", cell, kind=_column(verdict)) for verdict, cell in cells.items())
        return tag("tbody", tag("tr", head), tag("tr", *line), kind=look)

    def drawn(harm: Harm, look: str) -> Markup:
        cells = {
            verdict: cards.figure(harm, sizes[harm]) + scale.picture(harm, sizes[harm], look)
            for verdict, sizes in rules.items()
        }
        return row(terms.noun(harm).heading, cells, look)

    body = [drawn(harm, look) for harm, look in looks(large).items()]
    if rest:
        sums = {verdict: sum(sizes[harm] for harm in rest) for verdict, sizes in rules.items()}
        body.append(
            row("All other mistakes", {v: tag("b", numerals.amount(s)) for v, s in sums.items()})
        )
    heads = (tag("th", _HEADS[verdict], scope="col", kind=_column(verdict)) for verdict in rules)
    whole = tag("table", tag("thead", tag("tr", *heads)), *body, kind="rules")
    return (
        paragraph(tag("b", sentence(shown, terms)))
        + whole
        + aside(_small_print(shown, terms, scale.key(large, terms)))
        + _the_rest(rules[Verdict.SIGN], rest, terms)
    )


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


def _small_print(shown: Consequence, terms: Terms, key: str) -> str:
    if isinstance(shown.rule, Confusion):
        condition = terms.wording.condition
        return f"{shown.rule.positives:,} of the {shown.total:,} {condition}. {key}"
    many, fewer = terms.noun(shown.harm).many, "less" if terms.is_unnamed(shown.harm) else "fewer"
    stricter = when(shown.stricter or shown.looser, f"Stricter means {fewer} {many}. ")
    return stricter + key + cards.reviews_are_right(shown.rule, terms)


def _the_rest(rule: Mapping[Harm, float], rest: Sequence[Harm], terms: Terms) -> Markup:
    present = {harm: rule[harm] for harm in rest if rule[harm]}
    return cards.listing("Your rule's other mistakes", present, terms) if present else Markup()
