"""From an alignment's last cell to its whole path."""
