"""Several experts: their interviews, where they differ, and how that is settled."""
