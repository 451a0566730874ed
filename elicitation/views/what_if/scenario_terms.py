"""SHIM"""

from elicitation.study.wording import Vocabulary

ScenarioTerms = Vocabulary
