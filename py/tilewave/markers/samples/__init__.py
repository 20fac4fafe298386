"""Comparisons of conditions, in which the sample and not the cell is what is replicated.

`detection` finds the column of samples in a file. `layout` sorts the cells into pseudobulks, and
says which of them a group's test compares. `summing` adds up their counts, and `job` tests them.
"""
