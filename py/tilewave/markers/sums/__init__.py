"""From a matrix to each group's exact sums.

`contrast` says which cells are compared, and `plan` cuts the work to fit memory. `summing` takes
each span of genes through its `passes` on an `engine` (cpu, webgpu or webgl2), here or
`on_cluster`. An engine returns a `record` for each group and gene. `invariants` checks them, and
`group_sums` holds them for the tests. `kept` lets the page leave a matrix loaded between runs.

Only non-zeros are sorted. Zeros are one run of ties, between the negative values and the positive
ones, and are only counted.
"""
