"""Finds the students in names such as ann_main.py, ann_util.py and "ann (1).py"."""

import re
from collections import Counter
from collections.abc import Collection

from tilewave.similarity.intake.nesting import Doubt

_VERSION = re.compile(
    r"( ?\(\d\)|( -)? copy|[ _-]+(v\d|final|new|fixed|updated|revised|resubmit(ted)?))+$",
    re.IGNORECASE,
)
_WORD = re.compile(r"([^\s_-]+)([\s_-]*)")


def students_named(stems: Collection[str]) -> dict[str, str]:
    """Return each name less its version and the words, such as "main", that many students use."""
    words = {stem: _WORD.findall(_VERSION.sub("", stem)) for stem in stems}
    uses = Counter(word for own in words.values() for word in dict(own))
    # A class has more students than each has files.
    common = {word for word, count in uses.items() if count**2 > len(stems)}
    students = {
        stem: "".join(word + gap for word, gap in own if word not in common).strip(" _-")
        for stem, own in words.items()
    }
    if 3 * len({*students.values()}) > 2 * len(stems):
        students = {}
    return {stem: students.get(stem) or _VERSION.sub("", stem) or stem for stem in stems}


def doubt_of_file_names(stems: Collection[str]) -> Doubt | None:
    if 1 < len({*students_named(stems).values()}) < len(stems):
        return Doubt("Some submissions are named as if they were one student's.", "names", False)
    return None
