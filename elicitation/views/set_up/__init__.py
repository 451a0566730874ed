"""What Set up shows of a table."""
