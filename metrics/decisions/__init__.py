"""Actions, harms and costs: the rule of least expected cost, its limits and its regret."""
