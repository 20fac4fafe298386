"""From a matrix as it is stored to blocks of the values that are tested."""
