"""What a teacher does with the pairs: `marks`, the code `side_by_side`, and the `report`.

A `review_file` keeps marks and the `saved_grouping`. The `class_list` finds their people again.

All that is shown of people passes through `names`. To hide them, it takes numbers from the `roster`
and has `blotting` search texts for the class's `name_words`.
"""
