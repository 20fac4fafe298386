"""How a review knows a submission: by digests of its name and content, which can be passed on."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass, field

from tilewave.core.submissions import Submission

# A past student's name ends so in a review, which tells them from a namesake in the class.
PAST_ENDING = " (archive)"


@dataclass(frozen=True, order=True)
class Identity:
    """The digests serve where `name` is withheld.

    Older reviews know cp1252 text by `utf8_digest`, which is of its bytes read as UTF-8. They
    also `may_be_renamed`: they hold the name that the teacher typed, not the one in the files.
    """

    content_digest: str
    name_digest: str
    name: str | None = field(compare=False)
    utf8_digest: str = field(default="", compare=False)
    may_be_renamed: bool = field(default=False, compare=False)

    def is_called(self, name: str | None) -> bool:
        if self.name is not None:
            return name == self.name
        return sha256(f"{self.content_digest}{name}") == self.name_digest

    def has_work_of(self, other: "Identity") -> bool:
        return other.content_digest in (self.content_digest, self.utf8_digest)


def identify(submission: Submission) -> Identity:
    """Paths and the order of files do not count: they change with the layout."""
    texts = [file.text for file in submission.files]
    content = content_digest(map(sha256, texts))
    as_utf8 = (x.encode("cp1252", "replace").decode(errors="replace") for x in texts)
    utf8_digest = content if all(map(str.isascii, texts)) else content_digest(map(sha256, as_utf8))
    return Identity(content, sha256(content + submission.name), submission.name, utf8_digest)


def content_digest(file_digests: Iterable[str]) -> str:
    return sha256("".join(sorted(file_digests)))


def sha256(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()
