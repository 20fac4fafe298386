"""Makes for the command and the library the choices that the page leaves to the teacher."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from pathlib import Path

from tilewave.core.errors import InputError, list_names
from tilewave.core.submissions import SourceFile, Submission
from tilewave.similarity.intake.asides import Aside, apply_asides, find_asides, handout_warnings
from tilewave.similarity.intake.repeaters import repeaters
from tilewave.similarity.intake.upload import Upload, read_paths

_MOST_SHARED_NAMED = 20


@dataclass
class Gathering:
    """`spell` writes an option with its value, as a flag or as an argument."""

    spell: Callable[[str, str], str]
    uploads: list[Upload] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    indexes: list[SourceFile] = field(default_factory=list)
    # Each upload's option, layout and number of submissions.
    grouped: list[tuple[str, str, int]] = field(default_factory=list)
    # What was found, and whether it is set aside.
    asides: list[tuple[Aside, bool]] = field(default_factory=list)

    async def read_class(self, paths: Sequence[Path], layout: str | None) -> list[Submission]:
        upload = await read_paths(paths)
        self.indexes += upload.indexes(layout or upload.layout)
        return self._group(upload, layout, "layout")

    async def read_years(self, paths: Sequence[Path], layout: str | None) -> list[Submission]:
        """Each year has a layout of its own."""
        years = {
            path: self._group(await read_paths([path]), layout, "archive_layout")
            for path in dict.fromkeys(paths)
        }
        names = [each.name for year in years.values() for each in year]
        repeated = {name for name in names if names.count(name) > 1} if len(years) > 1 else ()
        past: dict[str, Submission] = {}
        for path, year in years.items():
            for each in year:
                name = f"{path.absolute().name}/{each.name}" if each.name in repeated else each.name
                while name in past:
                    name += "′"
                past[name] = replace(each, name=name)
        return list(past.values())

    def sift(
        self,
        current: Sequence[Submission],
        past: Sequence[Submission],
        starter: Sequence[SourceFile],
        wishes: dict[str, Sequence[str]],
    ) -> tuple[list[Submission], list[Submission], list[SourceFile]]:
        """Set aside what is nobody's work. `wishes` has the names to "keep" and to "set_aside"."""
        found = find_asides([*current, *past], len(current), self.indexes, starter)
        choices: dict[str, bool] = {}
        for option, patterns in wishes.items():
            for pattern in patterns:
                if not (meant := [aside for aside in found if _is_meant(aside, pattern)]):
                    raise InputError(
                        f"{self.spell(option, 'NAME')}: A name fits nothing that was set aside or "
                        "that several students hold unchanged. Run without it to see those."
                    )
                choices |= {aside.key: option == "set_aside" for aside in meant}
        self.asides = [(aside, choices.get(aside.key, aside.by_default)) for aside in found]
        self.warnings += handout_warnings(found, choices)
        kept, shared, lists = apply_asides([*current, *past], found, choices)
        return [*kept[: len(current)], *lists], kept[len(current) :], [*starter, *shared]

    def notes(self, shown: Sequence[str], path: Callable[[str, int], str]) -> list[str]:
        """Say what was set aside, and what could be, with names and paths as they may be shown."""
        lines, shared = [], []
        for place, (aside, is_aside) in enumerate(self.asides):
            name = path(aside.name, place) if aside.is_one_text else aside.name
            flag = self.spell(
                "keep" if is_aside else "set_aside", name if name == aside.name else aside.key
            )
            if is_aside:
                lines.append(f"Set aside {name}. {aside.reason} To compare it, give {flag}.")
            elif not aside.by_default:
                holders = list_names(sorted(shown[place] for place in aside.holders))
                shared.append(
                    f"Shared by {holders}: {name}. {aside.reason} To set it aside, give {flag}."
                )
        if (n_more := len(shared) - _MOST_SHARED_NAMED) > 0:
            shared[_MOST_SHARED_NAMED:] = [f"Smaller files that students share: {n_more:,}."]
        return lines + shared

    def _group(self, upload: Upload, layout: str | None, option: str) -> list[Submission]:
        if layout is None and (doubt := upload.doubt):
            this, other = self.spell(option, upload.layout), self.spell(option, doubt.other)
            if doubt.is_even:
                raise InputError(f"{doubt.reason} Give {this} or {other}.")
            self.warnings.append(f"{doubt.reason} Read as {this}; the other way is {other}.")
        submissions = upload.group(layout)
        self.uploads.append(upload)
        self.grouped.append((option, layout or upload.layout, len(submissions)))
        return submissions


def repeater_warnings(
    current: Sequence[Submission], past: Sequence[Submission], shown: Sequence[str]
) -> list[str]:
    found = repeaters([each.name for each in current], [each.name for each in past])
    if not found:
        return []
    names = list_names(sorted({shown[place] for place in found.values()}))
    return [f"Also in a past year, so perhaps similar to their own earlier work: {names}."]


def _is_meant(aside: Aside, pattern: str) -> bool:
    paths = [file.path for _, file in aside.held]
    return pattern in (aside.key, *paths) or any(
        fnmatchcase(f"/{path}", wanted)
        for path in paths
        for wanted in (f"*/{pattern}", f"*/{pattern.rstrip('/')}/*")
    )
