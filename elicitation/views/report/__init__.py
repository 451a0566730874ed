"""The report for a committee, and the records of a panel."""
