"""A hit's runs of `X`, `I` and `D`."""

from collections import namedtuple

from tilewave.core.hits import HitColumns

Difference = namedtuple("Difference", "column operation length query_position target_position")


def differences_of(hit):
    columns = HitColumns(hit)
    runs = columns.difference_runs
    starts, operations = columns.starts[runs], columns.operations[runs].tobytes().decode()
    return list(
        map(Difference, starts, operations, columns.lengths[runs], *columns.positions(starts))
    )
