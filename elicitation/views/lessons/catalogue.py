"""The lessons, in the order in which they are taught."""

from elicitation.views.lessons import consistency, data
from elicitation.views.lessons.lesson import Knob, Lesson, formula, fraction

_ACCURACY = Lesson(
    "accuracy",
    "Accuracy",
    "Why accuracy misleads",
    "Accuracy counts every mistake alike, and people do not. Here are three spam filters on 1,000 "
    "e-mails, of which 900 are spam. Each bar is the harm that one does, counted in spam messages.",
    (Knob.slider("cost", 1, "One lost e-mail is as bad as this much spam", (1, 2, 3, 5, 10, 20)),),
    data.filters,
    (
        "With both errors as shares of all cases, and the slider at c:",
        formula("accuracy = 1 − FN − FP"),
        formula("harm = FN + c · FP"),
        "They rank filters alike only at c = 1, so to use accuracy is to assume that value.",
    ),
)

_SWEEP = Lesson(
    "sweep",
    "Boundary",
    "Where the boundary comes from",
    "A model gives each case a score, and a rule flags those from some threshold up. Sweep the "
    "threshold over twenty cases, and plot how many of each class the rule gets right.",
    (Knob.step(22),),
    data.twenty_cases,
    (
        "The numbers of positive and negative cases, P and N, are fixed. So two of the four counts "
        "give the others, and a rule is a point in the plane:",
        formula("FN = P − TP,", "FP = N − TN"),
        "A rule that follows f with probability λ, and g otherwise, has the counts",
        formula("λ C(f) + (1 − λ) C(g)"),
        "so the set is convex. Its boundary is the convex hull of the ROC curve, on other axes.",
    ),
)

_FEASIBLE = Lesson(
    "feasible",
    "Feasible set",
    "A metric is an angle",
    "The feasible set holds every rule that these scores allow. A metric is a direction in which "
    "to go as far as you can. That picks a point of the boundary, and so a threshold.",
    (
        Knob.buttons(
            "kind", "linear", "Metric", {"linear": "Linear: costs", "ratio": "A ratio: F-measure"}
        ),
        Knob("weight", "1", pattern=r"(?=.*[1-9])\d{1,5}(\.\d+)?"),
    ),
    data.linked,
    (
        "A linear metric has one free number, which is its angle θ. If a miss costs r false "
        "alarms, then r = cot θ. Flagging a case pays where its probability η(x) reaches δ:",
        formula("cos θ · TP + sin θ · TN"),
        formula("δ =", fraction("sin θ", "sin θ + cos θ"), "=", fraction("1", "1 + r")),
        "The plug-in classifier puts an estimate in the place of η. A ratio ⟨a, C⟩ / ⟨b, C⟩ has "
        "the value v on the line",
        formula("⟨a − v b, C⟩ = 0"),
        "All such lines meet where the numerator and the denominator are both zero.",
    ),
)

_THRESHOLD = Lesson(
    "threshold",
    "Threshold",
    "Every such metric is a threshold",
    "With ten kinds of case there are 1,024 ways to choose which to flag. The winner always flags "
    "the kinds whose probability is above some line. Only the line depends on the metric.",
    (Knob.buttons("metric", "f1", "Metric", data.METRICS),),
    data.every_rule,
    (
        "Let γ be the share flagged, and L* the best value of a metric",
        formula("L =", fraction("c₀ + c₁ TP + c₂ γ", "d₀ + d₁ TP + d₂ γ")),
        "By Theorem 2 of Koyejo, Natarajan, Ravikumar and Dhillon (2014), the best classifier "
        "compares η(x) = P(y = 1 | x) with",
        formula("δ* =", fraction("d₂ L* − c₂", "c₁ − d₁ L*")),
        "and flags above it if c₁ > d₁ L*. That is 1/2 for accuracy, the prevalence for AM, and "
        "half the best value for F1.",
    ),
)

_SEARCHES = {"halving": "Halving", "published": "Five angles", "app": "This app’s"}
_SEARCH = Lesson(
    "search",
    "Search",
    "The search for the angle",
    "An expert cannot name their angle, but can choose between two systems. Each choice rules out "
    "the angles on one side of their chord.",
    (
        Knob.step(data.MOST_STEPS),
        Knob("answers", "", pattern="[asb]{0,20}"),
        Knob.buttons("search", "halving", "Search", _SEARCHES),
        Knob.slider("ratio", 3, "The hidden cost ratio", data.RATIOS),
        Knob.buttons(
            "slips", 0, "Slips in 20 answers", {k: str(len(at)) for k, at in data.SLIPS.items()}
        ),
        Knob.buttons("who", "simulated", "The expert", {"simulated": "Simulated", "you": "You"}),
    ),
    data.searches,
    (
        "If A has m fewer misses and k more false alarms than B, an expert with the angle θ "
        "prefers A exactly when",
        formula("cot θ >", fraction("k", "m")),
        "Halving asks at the middle of the range. After n right answers, what is left is",
        formula(fraction("90°", "2ⁿ")),
        "The five-angle search is the published one (Hiranandani, Boodaghians, Mehta and Koyejo, "
        "2019). It compares neighbours among five points of the boundary, and keeps the half "
        "around the best.",
        "This app’s search keeps a probability for each angle, and allows for slips. It asks the "
        "round cost ratio whose answer should tell most, and stops when its rule very likely costs "
        "at most 3% more than the best.",
    ),
)

_TOUR = Lesson(
    "tour",
    "Whole study",
    "From the first question to the classifier",
    f"To this simulated expert, one missed infection is as bad as {data.TOUR_RATIO} needless "
    "alerts. The app has to find that out. The patients are generated.",
    (Knob.step(data.MOST_STEPS),),
    data.tour,
    (
        "The answers give the angle. The angle gives the metric and its threshold. The plug-in "
        "classifier applies that threshold to a fitted model’s probability:",
        formula("θ", "→", "cos θ · TP + sin θ · TN", "→", "δ = 1 / (1 + cot θ)"),
    ),
)

_CONSISTENCY = Lesson(
    "consistency",
    "More data",
    "More data, less regret",
    "There are two ways to learn a rule for a metric. Tune the threshold: fit probabilities on "
    "some cases, and try every threshold on the rest. Or weight the fit: fit one classifier for "
    "each weighting of the classes, and keep the one that does best on the rest.",
    (Knob.slider("size", 100, "Cases to learn from", consistency.SIZES),),
    consistency.curves,
    (
        "Regret is how far a learned rule f falls short of the best value of the metric. Here it "
        f"is computed on the whole population, as a mean of {consistency.SAMPLES} samples.",
        formula("regret = L* − L(f)"),
        "Tuning the threshold is Algorithm 1 of Koyejo, Natarajan, Ravikumar and Dhillon (2014). "
        "Weighting the classes by (1 − δ, δ) is their Algorithm 2. They show that the regret of "
        "both goes to zero in probability, if the fit is itself consistent.",
    ),
)

_MARGIN = Lesson(
    "margin",
    "Margin",
    "Why a limit needs a margin",
    "An expert says: find at least 95%. Here 200 studies each set a threshold on their own sample "
    "of cases. Some samples are lucky, and their thresholds come out too high.",
    (
        Knob.buttons(
            "confidence",
            "average",
            "How sure to be",
            {"average": "No margin", "80": "80%", "95": "95%", "99": "99%"},
        ),
        Knob.slider("positives", 100, "Positive cases in each study", data.POSITIVES),
    ),
    data.margins,
    (
        "Put the threshold so that k of n positive cases fall below it. Whatever the scores’ "
        "distribution, its true recall is under 95% with the probability",
        formula("P( Binomial(n, 0.05) ≤ k )"),
        "To be 95% sure, take the largest k for which that is at most 0.05 (Tong, Feng and Li, "
        "2018). Even k = 0 is not enough with fewer than 59 positive cases.",
    ),
)

_REWEIGHTING = Lesson(
    "reweighting",
    "Three classes",
    "Re-weighting with three classes",
    "With more classes there is no single threshold. Weight each class’s probability by what "
    "missing it costs, and pick the largest.",
    (
        Knob.slider(
            "cost", 1, "The cost of missing an urgent case", (0.2, 0.5, 1, 2, 5, 10, 20, 50)
        ),
    ),
    data.three_classes,
    (
        "With a gain matrix G, indexed by true and predicted class, the best prediction is",
        formula("arg maxⱼ", "Σᵢ ηᵢ(x) Gᵢⱼ"),
        "When missing class j costs cⱼ, that is the largest cⱼ ηⱼ(x). For a metric that is not "
        "linear, G is its gradient at the best confusion matrix (Narasimhan, Ramaswamy, Saha and "
        "Agarwal, 2015).",
    ),
)

_COSTS = Lesson(
    "costs",
    "Many costs",
    "Many costs",
    "When a person can review the doubtful cases, there are two costs to find: of a miss, and of "
    "a review. Each answer draws a line through the possible costs, and rules out one side.",
    (
        Knob.step(data.MOST_STEPS),
        Knob.slider("miss", 6.1, "The hidden cost of a miss", (1.9, 3.7, 6.1, 13, 29)),
        Knob.slider("review", 0.23, "The hidden cost of a review", (0.11, 0.23, 0.41, 0.67)),
    ),
    data.probabilities,
    (
        "A system is its totals of the harms, h. An expert with costs c prefers A to B when",
        formula("c · h(A) < c · h(B)"),
        "The two systems of a question differ in two harms only, so here the line is upright, "
        "level or slanting. This lesson cuts through the middle of what is left.",
        "A person can slip, so the app rules nothing out for good. It keeps a normal distribution "
        "over log c, and asks about the two harms whose ratio should matter most to the rule. The "
        "same search finds a whole matrix of costs. A review is assumed to get its case right.",
    ),
)

_THE_METHOD = _ACCURACY, _SWEEP, _FEASIBLE, _THRESHOLD, _SEARCH, _TOUR
_GOING_FURTHER = _CONSISTENCY, _MARGIN, _REWEIGHTING, _COSTS
LESSONS = {lesson.name: lesson for lesson in (*_THE_METHOD, *_GOING_FURTHER)}
