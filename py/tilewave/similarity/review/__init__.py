"""What a teacher does with the pairs: marks, reports and hidden names."""
