"""The rules that a study can end in, and how a threshold is chosen."""
