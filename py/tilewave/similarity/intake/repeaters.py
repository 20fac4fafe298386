"""Recognises someone who is in both the class and a past year."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence

from tilewave.similarity.reading.languages import language_of

# Such names are given out anew each year.
_NOBODY = re.compile(
    r"(anon\w*|(student|submission|sub|user|team|group|archive|main|solution|[a-z])?\d{0,3}"
    r"|submission\d+)"
)


def repeaters(current: Sequence[str], past: Sequence[str]) -> dict[int, int]:
    """Return, for places in `past`, the place of the one student of that name in the class."""
    places = defaultdict(list)
    for place, name in enumerate(current):
        places[_person(name)].append(place)
    return {
        place: places[person][0]
        for place, person in enumerate(map(_person, past))
        if len(places[person]) == 1 and not _NOBODY.fullmatch("".join(person))
    }


def without_suffix(name: str) -> str:
    """ann.py may be the student Ann. Only a suffix of a known language is dropped."""
    is_file = "." in name and (language_of(name) or name.lower().endswith((".ipynb", ".docx")))
    return (name.rpartition(".")[0] or name) if is_file else name


def _person(name: str) -> tuple[str, ...]:
    """ "Lee, Ann", ann_lee.py and "2024/Ann Lee (archive)" are one."""
    name = re.sub(r"( \([^()]*\)|′)+$", "", name).rpartition("/")[2]
    plain = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", without_suffix(name)))
    return tuple(sorted(re.split(r"[\s,._-]+", plain.casefold()), key=lambda x: (x.isdigit(), x)))
