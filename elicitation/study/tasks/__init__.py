"""One file for each kind of decision, behind the `Task` protocol."""
