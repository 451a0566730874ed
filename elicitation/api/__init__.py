"""The one road from a table to a rule and its files, for the command and for Python alike."""
