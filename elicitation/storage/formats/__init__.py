"""The stored formats: explicit schemas apart from the working values, and their migrations."""
