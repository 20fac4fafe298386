"""The layouts' names and labels, apart from the code so that `--help` need not load Pygments."""

LAYOUTS = {
    "canvas": "Canvas",
    "moodle": "Moodle",
    "blackboard": "Blackboard",
    "brightspace": "Brightspace",
    "gradescope": "Gradescope",
    "classroom": "GitHub Classroom",
    "attempts": "Numbered attempts",
    "children": "One folder or file per student",
    "sections": "Sections, with students inside",
    "exercises": "Exercises, with students inside",
    "names": "Students in file names",
    "innermost": "Each innermost folder",
    "files": "Every file on its own",
}
