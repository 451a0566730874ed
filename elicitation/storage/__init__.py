"""The database, the stored formats with their migrations, and access by token."""
