"""How course sites name the files of a download, and what they add to it."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from tilewave.similarity.intake.entries import Parts, UploadEntry

GRADESCOPE_INDEX = "submission_metadata.yml"

_STAMP = r"\d{4}(?:-\d\d){5}"
# In each, `name` and `id` are the student, and `rest` is what the student called the file.
PATTERNS = {
    "moodle": [r"(?P<name>.+?)(_(?P<id>\d+))?_+assignsubmission_[a-z]+_?(?P<rest>.*)"],
    "blackboard": [
        rf"(?P<name>.+?)_(?P<word>[^\d_]+)_(?P<when>{_STAMP})(_(?P<rest>.+)|(?P<receipt>\.txt))"
    ],
    "brightspace": [
        r"(?P<id>\d+)-\d+ ?- (?P<name>.+?) ?- (?P<when>((?! - ).)*?\d{4}.*?)( - (?P<rest>.+))?"
    ],
    "gradescope": [r"(?P<name>submission_\d+)"],
    "canvas": [
        r"(late_)?(?P<name>anon_[a-z0-9]{5})_(?P<upload>\d+)_(?P<rest>.+)",
        r"(?P<name>.+?)(?P<id>\d+)_question_\d+_(?P<upload>\d+)_(?P<rest>.+)",
        r"(?P<name>.*?)(_late)?_(?P<id>[1-9]\d*)_"
        r"((?P<upload>[1-9]\d*)_|(?=(text|link)\.html))(?P<rest>.+)",
    ],
}
_RECEIPT_PATH = re.compile(rf"{_STAMP}\.txt$")
# "Name: Ann Lee (alee)", in any language.
_RECEIPT_HEAD = re.compile(r"\s*[^:：\n]{1,30}[:：]\s*(.+?)\s*[(（]([^()\n]+)[)）] *\n")
_LONGEST_STOCK_PHRASE = 150
_SUBMITTERS = re.compile(r"^  :submitters:\n((?:  [- ] .*\n)+)", re.M)


@dataclass(frozen=True, slots=True)
class SiteName:
    """The outermost part of an item's path that the site named, and the fields in it."""

    index: int
    fields: dict[str, str]


def site_name(site: str, parts: Parts) -> SiteName | None:
    for index, part in enumerate(parts):
        for pattern in PATTERNS[site]:
            if match := re.fullmatch(pattern, part.rpartition("/")[2], re.IGNORECASE):
                return SiteName(index, defaultdict(str, match.groupdict("")))
    return None


def recognise_site(items: Sequence[UploadEntry]) -> str | None:
    files = [item for item in items if item.parts[-1]]
    for site in PATTERNS:
        found = [(item, name) for item in files if (name := site_name(site, item.parts))]
        if 2 * len(found) > len(files) and _is_consistent(site, found, files):
            return site
    return None


def _is_consistent(
    site: str, found: list[tuple[UploadEntry, SiteName]], files: Sequence[UploadEntry]
) -> bool:
    """Neither CS_101_1_ann.py beside CS_101_2_bob.py, nor lab_1_2_a.py in every folder, is."""
    if site == "gradescope":
        return any(item.parts[-1] == GRADESCOPE_INDEX for item in files)
    if site not in ("canvas", "blackboard"):
        return True
    students = {(name.fields["name"], name.fields["id"]) for _, name in found}
    if len(students) < len({item.parts[: name.index] for item, name in found}):
        return False
    if site == "blackboard":
        return len({name.fields["word"] for _, name in found}) <= max(1, len(students) // 3)
    # A number stands for one student, and an upload's for one file.
    numbers = [number for _, number in students if number]
    uploads = {(x.fields["upload"], item.parts[x.index]) for item, x in found if x.fields["upload"]}
    return (
        len({name for name, _ in students}) > 1
        and 2 * len(set(numbers)) > len(numbers) - (not numbers)
        and len(dict(uploads)) == len(uploads)
    )


def is_index(site: str, parts: Parts) -> bool:
    """Return whether this is the site's list of the class."""
    name = {"gradescope": GRADESCOPE_INDEX, "brightspace": "index.html"}.get(site)
    return parts[-1] == name and not site_name(site, parts)


def is_receipt(path: str, text: str) -> bool:
    if path == "metadata.yml":
        return ":submitters:" in text
    return bool(_RECEIPT_PATH.search(path) and _RECEIPT_HEAD.match(text))


def typed(receipt: str) -> str:
    """Return an answer that was typed into Blackboard. The comments and the files follow it."""
    headings = list(re.finditer(r"\n\n[^:\n]{1,40}: *(?=\n)", receipt))
    text = receipt[headings[0].end() : headings[-2].start()].strip() if len(headings) > 2 else ""
    return text if len(text) > _LONGEST_STOCK_PHRASE else ""


def real_names(site: str, items: Sequence[UploadEntry]) -> dict[str, tuple[str, str]]:
    """Return the name and the account of each `name` field, where the site's files tell them."""
    if site == "blackboard":
        return _blackboard_names(items)
    if site == "moodle":
        return _moodle_names(items)
    lists = (x.source.text for x in items if x.source and x.parts[-1] == GRADESCOPE_INDEX)
    return _gradescope_names("\n".join(lists)) if site == "gradescope" else {}


def _moodle_names(items: Sequence[UploadEntry]) -> dict[str, tuple[str, str]]:
    """Moodle numbers people anew for each assignment, so across those the names have to do."""
    numbers: dict[str, dict[Parts, set[str]]] = defaultdict(lambda: defaultdict(set))
    for item in items:
        if found := site_name("moodle", item.parts):
            numbers[found.fields["name"]][item.parts[: found.index]].add(found.fields["id"])
    repeated = {
        name: (name, "")
        for name, folders in numbers.items()
        if len(folders) > 1 and all(len(own) == 1 for own in folders.values())
    }
    return repeated if 2 * len(repeated) > len(numbers) else {}


def _blackboard_names(items: Sequence[UploadEntry]) -> dict[str, tuple[str, str]]:
    found = [(x, name.fields) for x in items if (name := site_name("blackboard", x.parts))]
    fields = {each["name"] for _, each in found}
    # Titles and logins may both hold underscores, but titles are few.
    ends = range(1 + min((field.count("_") for field in fields), default=0))
    most_titles = max(1, len(fields) // 3)
    end = max(n for n in ends if len({(*x.split("_")[:n],) for x in fields}) <= most_titles)
    names = {field: (field.split("_", end)[-1] or field,) * 2 for field in fields}
    for item, each in found:
        head = each["receipt"] and item.source and _RECEIPT_HEAD.match(item.source.text)
        if head and each["name"].endswith(f"_{head[2]}"):
            names[each["name"]] = (head[1], head[2])
    return names


def _gradescope_names(text: str) -> dict[str, tuple[str, str]]:
    names = {}
    _, *pieces = re.split(r"^(submission_\d+):$", text + "\n", flags=re.M)
    for folder, entry in zip(pieces[::2], pieces[1::2], strict=True):
        listed = "".join(_SUBMITTERS.findall(entry)[:1])
        people, accounts = (
            sorted(filter(None, (x.strip("'\" ") for x in re.findall(f":{key}: (.+)", listed))))
            for key in ("name", "email")
        )
        if people:
            logins = " ".join(account.partition("@")[0] for account in accounts)
            names[folder] = (" & ".join(people).replace("''", "'"), logins or folder)
    return names
