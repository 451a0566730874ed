"""Which metric? Pure functions of a boundary and the answers so far: no files, no clock."""
