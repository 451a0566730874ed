"""The Panel page and the projector."""
