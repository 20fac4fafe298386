"""From what a teacher drops or names to one submission for each student.

`file_tree` lists the files, `reader` reads those that pass `screening`, and `upload` holds them.
`layouts` tells whose each is, and `grouping` applies the teacher's changes and late work.
"""
