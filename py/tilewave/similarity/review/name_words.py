"""The words by which the people of a class could be recognised, in the forms that they type."""

import builtins
import keyword
import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from itertools import permutations
from pathlib import PurePosixPath

from tilewave.core.submissions import Submission

# Accents and vowel signs belong to their word, though they are not \w.
LETTERS = re.compile(r"(?:[^\W\d_]|[\u0300-\u036f\u0900-\u0963\u0971-\u0dff\u0e31-\u0e4e\u3099])+")
# Words of programming languages and their libraries, some of which are names too.
_LIBRARY_WORDS = (
    "long short double char byte void new do go let var val fun case string math std sin cos tan "
    "log exp mod mean sort add get put pop push read write size the"
)
STANDARD_WORDS = {x.lower() for x in (*dir(builtins), *keyword.kwlist, *_LIBRARY_WORDS.split())}
# What files and folders are called that names nobody.
_COURSE_WORDS = (
    "student students submission submissions assignment homework exercise project solution lab hw "
    "ex late attempt anon group team section main src test file archive txt zip"
)
_PLAIN = str.maketrans(
    {"ø": "o", "ł": "l", "đ": "d", "ð": "d", "æ": "ae", "œ": "oe", "\u0131": "i"}
)
_SPELLED_OUT = str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue", "ø": "oe", "å": "aa"})
_BYLINE = re.compile(r"(?i:\b(?:author|name|student|by))s?\W{1,4}([A-Z]\w+(?: [A-Z]\w+){1,2})")
_BYLINE_WITHIN = 2000
_FEWEST_FOR_A_PATTERN = 8
_MOST_WORDS_JOINED = 5


def fold(text: str) -> str:
    """Drop case and accents."""
    letters = unicodedata.normalize("NFKD", text.casefold().translate(_PLAIN))
    return unicodedata.normalize("NFC", "".join(x for x in letters if not unicodedata.combining(x)))


def humps(letters: str) -> Iterator[tuple[int, int]]:
    """Yield the start and stop of each word in camelCase or HTMLParser."""
    start = 0
    for at in range(1, len(letters)):
        if letters[at].isupper() and (
            not letters[at - 1].isupper() or letters[at + 1 : at + 2].islower()
        ):
            yield start, at
            start = at
    yield start, len(letters)


def is_unspaced(word: str) -> bool:
    """Whether this is in a script such as Chinese, where nothing shows that a name has ended."""
    return word[0] >= "\u2e80" or "\u0e00" <= word[0] <= "\u0eff"


class NameWords:
    """All are folded.

    Attributes:
        words: The parts of names, and a person's parts run together.
        logins: Whole names that hold a digit, such as "ab12".
        numbers: The numbers in names and paths.
        guesses: Both ends of a name such as "leeann", which does not show where it divides.
        in_text: Words of bylines and of one person's file names. In code they mean other things.
    """

    def __init__(self, people: Sequence[Submission], paths: Collection[str]) -> None:
        self.words: set[str] = set()
        self.guesses: set[str] = set()
        self.in_text: set[str] = set()
        names = [_without_suffix(person) for person in people]
        self.logins = {fold(x) for x in names if re.search(r"\d", x) and LETTERS.search(x)}
        self.numbers = {x for text in (*names, *paths) for x in re.findall(r"\d{3,}", text)}
        uses = Counter(word for name in set(names) for word in set(_words(name)))
        # A word in every name of a sizeable class is the assignment's.
        everyone = max(len(set(names)), _FEWEST_FOR_A_PATTERN)
        common = {*_COURSE_WORDS.split(), *(word for word, n in uses.items() if n >= everyone)}
        for name, person in zip(names, people, strict=True):
            for spelling in _spellings(name):
                self._add_name([x for x in _words(spelling) if x not in common], person)
        stems = Counter(stem for person in set(people) for stem in _stems(person))
        phrases = [stem for stem, count in stems.items() if count == 1 and stem not in names]
        for person in people:
            phrases += (x for f in person.files for x in _BYLINE.findall(f.text[:_BYLINE_WITHIN]))
        for phrase in phrases:
            words = [x for x in _words(phrase) if len(x) > 1 and x not in common]
            if len(words) > 1:
                self.words.add("".join(words))
            self.in_text.update(words)

    def _add_name(self, words: list[str], person: Submission) -> None:
        self.words.update(word for word in words if len(word) > 1)
        self.words.update(word[1:] for word in words if len(word) > 2 and is_unspaced(word))
        if len(words) > 1:
            self.words.add("".join(words))
            for one, other in permutations(words[:_MOST_WORDS_JOINED], 2):
                self.words.add(one + other)
                # Logins are made of an initial and a name.
                self.guesses.update([one[0] + other, other + one[0]])
        elif words:
            [word] = words
            heads = (f"{file.path} {file.text[:_BYLINE_WITHIN]}" for file in person.files)
            own = set(_words(" ".join(heads))) - STANDARD_WORDS
            for cut in range(1, len(word)):
                ends = word[:cut], word[cut:]
                if own.issuperset(ends) and min(map(len, ends)) > 1:
                    self.words.update(ends)
                self.guesses.update([*ends, ends[1] + ends[0]])


def _words(text: str) -> list[str]:
    runs = LETTERS.findall(text)
    words = (fold(run[start:stop]) for run in runs for start, stop in humps(run))
    return list(filter(None, words))


def _spellings(name: str) -> set[str]:
    name = unicodedata.normalize("NFC", name)
    spellings = {name, name.lower()}
    return spellings | {each.translate(_SPELLED_OUT) for each in spellings}


def _without_suffix(person: Submission) -> str:
    """The end of "jane.doe" is a suffix only if a file of hers has it."""
    suffix = PurePosixPath(person.name).suffix
    has_it = any(file.path.endswith(suffix) for file in person.files)
    return person.name.removesuffix(suffix) if has_it else person.name


def _stems(person: Submission) -> set[str]:
    paths = (PurePosixPath(file.path) for file in person.files)
    return {part for path in paths for part in (*path.parent.parts, path.stem)}
