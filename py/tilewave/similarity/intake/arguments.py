"""Submissions from what a Python caller has: texts, mappings of texts, or paths."""

import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from tilewave.core.errors import InputError
from tilewave.core.submissions import Skipped, SourceFile, Submission
from tilewave.similarity.intake.gathering import Gathering
from tilewave.similarity.intake.screening import text_file
from tilewave.similarity.intake.upload import read_paths
from tilewave.similarity.reading.languages import guess_language, language_of


async def as_submissions(
    given: Any, role: str, layout: str | None, gathering: Gathering, skipped: list[Skipped]
) -> list[Submission]:
    """Read the argument named `role`. Of texts, what was left out is added to `skipped`."""
    if isinstance(given, str | bytes) or not isinstance(given, Iterable | os.PathLike):
        raise InputError(
            f"'{role}' must be a mapping of names to texts, a list of texts, or the pathlib.Path "
            f"of a folder or an archive, not {type(given).__name__}."
        )
    if not isinstance(given, Mapping):
        items = [given] if isinstance(given, os.PathLike) else list(given)
        if items and all(isinstance(item, os.PathLike) for item in items):
            read = gathering.read_years if role == "archive" else gathering.read_class
            return await read([Path(item) for item in items], layout)
        given = {f"{role.removesuffix('s')}_{n}": item for n, item in enumerate(items, 1)}
    if layout is not None:
        raise InputError(f"A layout is for folders and archives, and '{role}' is not a path.")
    # One name such as "Ada.R" says nothing, but a class of names such as "ada.py" does.
    are_file_names = all(language_of(str(name)) for name in given)
    return [
        Submission(str(name), await as_files(work, str(name), skipped, str(name) * are_file_names))
        for name, work in given.items()
    ]


async def as_files(
    work: Any, owner: str, skipped: list[Skipped], file_name: str = ""
) -> tuple[SourceFile, ...]:
    """Read a text, a mapping of file names to texts, a path, or a list of those."""
    if isinstance(work, str):
        return (text_file(file_name, work.removeprefix("\ufeff")),)
    if isinstance(work, os.PathLike):
        upload = await read_paths([Path(work)])
        skipped += upload.skipped
        return upload.files
    if not isinstance(work, Mapping | list | tuple):
        raise InputError(
            f"{owner}: Give a text, a mapping of file names to texts or a pathlib.Path, "
            f"not {type(work).__name__}."
        )
    named = work.items() if isinstance(work, Mapping) else (("", part) for part in work)
    parts = [await as_files(part, owner, skipped, str(name)) for name, part in named]
    return tuple(file for part in parts for file in part)


def language_of_nameless(
    submissions: Sequence[Submission], starter: Sequence[SourceFile]
) -> str | None:
    """Return the language of the texts that came without a file name, if any did."""
    files = [*starter, *(file for submission in submissions for file in submission.files)]
    if all(file.path for file in files):
        return None
    return guess_language(file.text for file in files)
