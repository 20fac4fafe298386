"""Choosing and naming cells: what lies behind the Cells card, web/js/markers/map.

`picks` turns the user's lassos, labels and levels into a `selection`, which a run takes as one more
column. `edits` gives selected cells a name. `layout` and `colouring` say what the map draws.
"""
