"""From each released version of a stored format to the next. Each converts once."""
