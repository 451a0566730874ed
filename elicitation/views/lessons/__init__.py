"""Short lessons that need no data. `catalogue` has their words, and each has a script."""
