"""The Result page, and the files that it offers."""
