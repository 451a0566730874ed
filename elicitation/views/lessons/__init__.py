"""Short lessons that need no data. `catalogue` lists them."""
