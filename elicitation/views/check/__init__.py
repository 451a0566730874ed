"""The Check page and its report."""
