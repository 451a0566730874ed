"""A rule that leaves the app: its files, its SQL, its sign-off and its later checks."""
