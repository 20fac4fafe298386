"""From what a teacher drops or names to one submission for each student.

`file_tree` lists the files, `reader` reads those that pass `screening`, and `upload` holds them.
`layouts` tells whose each is, by `course_sites` and `nesting`, and `grouping` applies the teacher's
changes and late work. `asides` finds what is nobody's work, and `gathering` does all of it at once
for the command and the library.
"""
