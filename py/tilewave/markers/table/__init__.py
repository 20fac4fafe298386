"""From a test's scores to each group's table: correction, fold changes, filters and order."""
