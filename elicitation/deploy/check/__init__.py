"""Whether a signed rule still holds on new cases."""
