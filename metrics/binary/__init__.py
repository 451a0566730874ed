"""Two classes: the ratio family of metrics, the feasible set's boundary, and calibration."""
