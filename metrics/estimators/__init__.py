"""The scikit-learn estimators and scorers."""
