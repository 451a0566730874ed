"""From a table to a study's cases: the columns' roles, the target, splits and warnings."""
