"""Cell Ranger's matrices."""
