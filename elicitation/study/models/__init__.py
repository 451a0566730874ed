"""From cases to scores: features, candidate models, folds, and where fits run."""
