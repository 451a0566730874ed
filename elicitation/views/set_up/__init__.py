"""The front page, and what Set up shows of a table."""
