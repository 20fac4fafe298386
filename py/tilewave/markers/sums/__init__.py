"""From blocks of values to exact sums for each group and gene, on any backend."""
