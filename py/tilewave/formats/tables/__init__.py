"""Tables of labels as people save them, and tables of results as CSV."""
