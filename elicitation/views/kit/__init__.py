"""What all views are made of: escaped HTML, charts, numbers and words."""
