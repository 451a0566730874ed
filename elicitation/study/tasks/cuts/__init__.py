"""Thresholds on one score: choosing one, and asking how firm it is."""
