"""What an expert sees: the questions, the limits and the last screen."""
