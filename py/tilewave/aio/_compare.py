"""The Compare job's Python face."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from tilewave.core.errors import list_names
from tilewave.core.run import Progress, RunOptions
from tilewave.core.submissions import Skipped
from tilewave.runtime.blocking import warn_caller
from tilewave.similarity.options import CompareOptions
from tilewave.similarity.result import CompareResult, renamed


async def compare(
    submissions: Any,
    *,
    starter: Any = None,
    archive: Any = None,
    preset: str = "default",
    scheme: str = "exact",
    language: str | None = None,
    layout: str | None = None,
    archive_layout: str | None = None,
    keep: str | Sequence[str] = (),
    set_aside: str | Sequence[str] = (),
    hide_names: bool = False,
    backend: str = "auto",
    max_memory_mb: float | None = None,
    progress: Callable[[Progress], None] | None = None,
    client: Any = None,
) -> CompareResult:
    """Find how similar each submission of a class is to each other one.

    Names, comments, layout and the order of functions and files make no difference. A high
    similarity is a reason to look at a pair, and says nothing of how it came about.

    Args:
        submissions: A mapping of names to texts or to mappings of file names to texts; a list of
            texts; or the `pathlib.Path` of a folder or an archive, or a list of such paths.
        starter: Code that everyone was given, which counts for nobody: a text, a mapping of file
            names to texts, or a path.
        archive: Past years' work, in any form that `submissions` takes. It is compared with this
            class, and not with itself.
        preset: "default", or "short" for exercises of a few dozen lines.
        scheme: "exact", or "classic": a cellular automaton that is not Smith-Waterman, and is
            limited to 2,048 x 2,048 tokens a pair.
        language: A Pygments name such as "java", or "text" for prose, for whatever has no file
            name that says its language. By default one is guessed for all texts without names.
        layout: How a folder or an archive is divided among students, such as "sections". By
            default it is recognised, and where two are equally likely, InputError names them.
        archive_layout: The same for past years.
        keep: Names of files that would be set aside as nobody's work, and are to be compared.
        set_aside: Names of files that several students hold unchanged, to count for nobody.
        hide_names: Call each person "Person 1234" in the result's names, table and warnings.
            Its `key` says who is who.
        backend: "auto", "webgpu" or "cpu".
        max_memory_mb: The budget for working memory. The default follows from the device.
        progress: Called with a `stage` and a `fraction` after each small step.
        client: A dask.distributed `Client`, or a scheduler's address, whose workers do the work.

    Raises:
        InputError: For bad submissions or options.
        BackendError: If the named backend is missing or fails.

    Example:
        >>> result = tilewave.compare({"Ada": "total = a + b", "Bo": "n = x + y  # sum"})
        >>> result.similarity.tolist()
        [1.0]
    """
    # These load Pygments, which the other jobs should not wait for.
    from tilewave.similarity.intake.arguments import as_files, as_submissions, language_of_nameless
    from tilewave.similarity.intake.gathering import Gathering, repeater_warnings
    from tilewave.similarity.job import compare_submissions
    from tilewave.similarity.review.names import names_of, refusing_without_paths
    from tilewave.similarity.review.roster import CLASS, PAST, Roster

    options = CompareOptions(preset, scheme, language)
    run = RunOptions(backend, max_memory_mb, progress, client)
    skipped: list[Skipped] = []
    gathering = Gathering(lambda option, value: f"{option}={value!r}")
    with refusing_without_paths(hide_names):
        current = await as_submissions(submissions, "submissions", layout, gathering, skipped)
        past = []
        if archive is not None:
            past = await as_submissions(archive, "archive", archive_layout, gathering, skipped)
        given = [] if starter is None else [*await as_files(starter, "starter", skipped)]
    if language is None:
        options = replace(options, language=language_of_nameless([*current, *past], given))
    roster = Roster() if hide_names else None
    if roster:
        current, past = roster.in_order(current, CLASS), roster.in_order(past, PAST)
    wishes = {"keep": keep, "set_aside": set_aside}
    wishes = {option: [x] if isinstance(x, str) else x for option, x in wishes.items()}
    current, past, given = gathering.sift(current, past, given, wishes)
    names = names_of(current, past, roster)
    with names.in_refusals():
        result = await compare_submissions(current, options, run, given, past)
    if hide_names:
        result.key = dict(zip(names.shown, result.names, strict=True))
        result = renamed(result, names.shown)
        result.warnings = tuple(map(names.prose, result.warnings))
    result.warnings += (
        *gathering.warnings,
        *gathering.notes(names.shown, names.path),
        *repeater_warnings(current, past, names.shown),
    )
    skipped += (each for upload in gathering.uploads for each in upload.skipped)
    paths = [names.path(each.path, place) for place, each in enumerate(skipped)]
    if paths:
        result.warnings += (f"Not compared: {list_names(paths)}.",)
    warn_caller(result.warnings)
    return result
