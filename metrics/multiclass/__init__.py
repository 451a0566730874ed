"""Many classes and many outputs: metrics of a confusion matrix, and their plug-in rules."""
