from collections.abc import Iterator

from elicitation.views.kit import charts
from elicitation.views.kit.markup import Block, note
from elicitation.views.kit.numerals import percent
from elicitation.views.lessons.lesson import Knob, Lesson
from metrics import Confusion, LinearMetric, named_metric

# Three made-up filters, on 1,000 e-mails of which 900 are spam.
FILTERS = {
    "Eager": Confusion(tp=895, fp=45, fn=5, tn=55),
    "Middling": Confusion(tp=850, fp=18, fn=50, tn=82),
    "Careful": Confusion(tp=740, fp=2, fn=160, tn=98),
}


def draw(cost: int) -> Iterator[Block]:
    harm, accuracy = LinearMetric.from_costs(1, cost), named_metric("accuracy")
    best = max(FILTERS, key=lambda name: harm(FILTERS[name]))
    names = [f"{name}: {percent(accuracy(c))} accurate" for name, c in FILTERS.items()]
    spam, lost = [c.fn for c in FILTERS.values()], [c.fp for c in FILTERS.values()]
    traces = [
        charts.bars(names, spam, "Spam let through", charts.ORANGE, [f"{n} spam" for n in spam]),
        charts.bars(
            names,
            [cost * n for n in lost],
            "Real e-mail lost",
            charts.BLUE,
            [f"{n} lost" for n in lost],
            "/",
        ),
    ]
    eager = FILTERS["Eager"]
    said = (
        f"The eager filter is the most accurate, though it loses {eager.fp} of your "
        f"{eager.negatives} real e-mails. "
        + (
            "It also does the least harm, but only while a lost e-mail hardly matters."
            if best == "Eager"
            else f"The {best.lower()} one does less harm, and accuracy cannot see that."
        )
    )
    axes = charts.axis("", showgrid=False), charts.axis("Harm, counted in spam messages")
    yield charts.chart(f"Harm by filter. {said}", traces, *axes).update_layout(barmode="stack")
    yield note(said, "info")


LESSON = Lesson(
    "Why accuracy misleads",
    "Accuracy counts every mistake alike, and people do not. Here are three spam filters on 1,000 "
    "e-mails, of which 900 are spam.",
    (
        Knob.slider(
            "cost", "One lost real e-mail is as bad as this much spam", (1, 2, 3, 5, 10, 20), 1
        ),
    ),
    draw,
    r"""
Accuracy is $1 - \mathrm{FN} - \mathrm{FP}$, with both errors as shares of all cases. The harm drawn
here is $\mathrm{FN} + c\,\mathrm{FP}$, where $c$ is the slider. They rank filters alike only at
$c = 1$, so to use accuracy is to assume that value.
""",
)
