"""The statistical tests, a file each: sums in, scores and p-values out."""
