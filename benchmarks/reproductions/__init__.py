"""The experiments of the paper and the talk, one command each. See docs/reproductions.md."""
