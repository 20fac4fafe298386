"""Cell Ranger's own formats."""
