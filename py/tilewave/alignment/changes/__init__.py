"""What changed from a target to a query, and what that does to its genes."""
