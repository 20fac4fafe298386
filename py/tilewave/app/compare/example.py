"""A made-up class: twelve answers to one exercise, and its starter code.

student-06 is student-02 renamed and reordered, and student-10 took half of it. student-11 reworked
student-04. The rest share only the starter code.
"""

from importlib.resources import files

from tilewave.core.submissions import SourceFile
from tilewave.similarity.intake.entries import UploadEntry
from tilewave.similarity.intake.upload import Upload

EXAMPLE_TITLE = "Made-up example"
_FILE_NAME = "weather.py"
_ENDING = "\n\nmain()\n"


def example_uploads() -> tuple[Upload, Upload]:
    """Return the class and its starter code."""
    text = files(__package__).joinpath("example.txt").read_text(encoding="utf-8")
    parts = dict(part.split("\n", 1) for part in text.split("=== ")[1:])
    given = parts.pop("starter")
    answers = {f"{name}/{_FILE_NAME}": f"{given}\n\n{answer}" for name, answer in parts.items()}
    return _upload(answers), _upload({_FILE_NAME: given})


def _upload(texts: dict[str, str]) -> Upload:
    sources = (SourceFile(path, text + _ENDING) for path, text in texts.items())
    return Upload((), "children", tuple(UploadEntry(tuple(x.path.split("/")), x) for x in sources))
