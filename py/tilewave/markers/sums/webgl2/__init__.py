"""The marker engine on WebGL2, whose stages are in shaders/markers/*.glsl.

A fragment cannot choose where it writes, but a point can, so `transpose` draws a point for each
entry. `layout` pads each gene to a power of two, for `stages` to sort, rank and sum. Values travel
as integer bits, because a GPU may read a subnormal float as zero.
"""
