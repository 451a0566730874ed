"""Pictures of the feasible set, the angle and the threshold."""
