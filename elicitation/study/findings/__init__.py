"""What a study's rule does on unseen rows, and what its scenarios come to."""
