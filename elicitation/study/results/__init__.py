"""From a study's answers to its findings, scenarios, sign-offs, exports and checks."""
