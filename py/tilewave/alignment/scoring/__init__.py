"""What letters and gaps score, and what a score is worth."""
