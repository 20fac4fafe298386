"""Recognises someone who is in both the class and a past year."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from functools import cache

from tilewave.similarity.reading.languages import language_of

# Such names are given out anew each year.
_NOBODY = re.compile(
    r"(anon\w*|(student|submission|sub|user|team|group|archive|main|solution|[a-z])?\d{0,3}"
    r"|submission\d+)"
)


def repeaters(current: Sequence[str], past: Sequence[str]) -> dict[int, int]:
    """Return, for places in `past`, the place of the one student of that name in the class."""
    places = defaultdict(set)
    for place, name in enumerate(current):
        if not any(map(_NOBODY.fullmatch, spellings(name))):
            for spelling in spellings(name):
                places[spelling].add(place)
    found = ({n for spelling in spellings(name) for n in places[spelling]} for name in past)
    return {place: own.pop() for place, own in enumerate(found) if len(own) == 1}


def without_suffix(name: str) -> str:
    """ann.py may be the student Ann. Only a suffix of a known language is dropped."""
    is_file = "." in name and (language_of(name) or name.lower().endswith((".ipynb", ".docx")))
    return (name.rpartition(".")[0] or name) if is_file else name


@cache
def spellings(name: str) -> frozenset[str]:
    """ "Lee, Ann", ann_lee.py, Canvas's leeann and "2024/Ann Lee (alee)" have one in common."""
    name = re.sub(r"(?<=.)(\([^()]*\)|[′ ])+$", "", name).rpartition("/")[2]
    plain = re.sub("[\u0300-\u036f'’]", "", unicodedata.normalize("NFKD", without_suffix(name)))
    words = re.split(r"[\s,._-]+", plain.casefold())
    if any(map(str.isdigit, words)):
        return frozenset(["".join(sorted(words, key=str.isdigit))])
    return frozenset("".join(words[n:] + words[:n]) for n in range(len(words)))
