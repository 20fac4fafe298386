"""From the class's tokens to each pair's passages and shares, and to clusters."""
