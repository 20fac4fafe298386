"""Sorts the files of a folder, an archive or a drop into samples, tables and the rest."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from posixpath import basename, dirname

from tilewave.core.errors import InputError, list_names
from tilewave.core.labels import natural_order
from tilewave.formats.expression.market.parts import (
    MATRIX,
    ListFinder,
    MarketParts,
    is_plainly_a_list,
    missing_part,
)
from tilewave.formats.expression.refusals import is_foreign_object, refuse_foreign
from tilewave.formats.expression.samples import names
from tilewave.formats.expression.samples.names import SampleKey, sample_key
from tilewave.formats.expression.tenx.analysis import aggregated_runs, is_aggregation, is_analysis
from tilewave.formats.expression.text.table_kind import is_label_table, table_kind
from tilewave.formats.streams import ReadableFile

MAX_SAMPLES = 1000


@dataclass
class SampleFiles:
    """`parts` are there if the matrix is Matrix Market. `tables` are about this sample alone."""

    key: SampleKey
    matrix: ReadableFile
    parts: MarketParts | None
    tables: list[ReadableFile] = field(default_factory=list)


@dataclass(frozen=True)
class FolderLayout:
    """`tables` may be about any sample. `notes` say what was chosen and what was passed over."""

    samples: list[SampleFiles]
    tables: list[ReadableFile]
    notes: list[str]


def without_by_products(files: Sequence[ReadableFile]) -> list[ReadableFile]:
    folder = names.common_folder([file.name for file in files])
    return [file for file in files if not names.is_by_product(file.name.removeprefix(folder))]


def sort_into_samples(given: Sequence[ReadableFile], origin: str) -> FolderLayout:
    """`origin` is what a message calls all the files."""
    files = sorted(without_by_products(given), key=lambda file: natural_order(file.name))
    finder = ListFinder(files)
    in_market = {file.name for file in finder.matrices}
    of_r = {f.name for f in files if names.R_TABLE.search(f.name) and is_label_table(f)}
    matrices = _find_matrices([file for file in files if file.name not in of_r], in_market)
    if not matrices:
        refuse_foreign(given)
        if part := next((file for file in files if is_plainly_a_list(file.name)), None):
            raise missing_part(part.name, "matrix.mtx")
        raise InputError(
            f"{origin}: There is no matrix among {list_names(_short(given), 4) or 'these files'}. "
            "Choose a folder or archive with .mtx, .h5, .h5ad, .rds or CSV matrices."
        )
    chosen = _without_aggregated(_one_for_each_sample(matrices), files)
    samples = [
        SampleFiles(key, file, finder.parts_of(file) if file.name in in_market else None)
        for key, file in sorted(chosen.items(), key=lambda item: natural_order("/".join(item[0])))
    ]
    if len(samples) > MAX_SAMPLES:
        raise InputError(f"{origin}: There are more than {MAX_SAMPLES:,} samples, the limit.")
    _require_own_cells(samples)

    used = {f.name for s in samples for f in (s.parts.files if s.parts else [s.matrix])}
    cell_lists = {sample.parts.cells.name for sample in samples if sample.parts}
    parts_only = used - cell_lists
    # The tables that lie with a matrix that is not read are that one's.
    other_folders = tuple(
        folder
        for folder in {f"{dirname(file.name)}/" for file in matrices} - {"/"}
        if not any(name.startswith(folder) for name in used)
    )
    tables, unread = [], []
    for file in files:
        is_table = names.TABLE.search(file.name) or file.name in of_r
        if file.name in parts_only or (is_table and file.name.startswith(other_folders)):
            continue
        if is_table and (is_analysis(file.name) or file.name in of_r or is_label_table(file)):
            tables.append(file)
        elif file.name not in used and _could_be_missed(file, samples):
            unread.append(file)
    shared = [table for table in tables if not _hand_over(table, samples)]
    return FolderLayout(samples, shared, _notes(samples, len(matrices), unread, files))


def _find_matrices(files: Sequence[ReadableFile], in_market: set[str]) -> list[ReadableFile]:
    """Take the pipelines' matrices, or else saved objects, or else tables of numbers.

    What lies beside the first kind is mostly made from it. GEO's accessions tell when it is not.
    """
    found = [file for file in files if file.name in in_market or names.TENX_H5.search(file.name)]
    found = [file for file in found if not names.PEAKS.search(file.name)] or found
    is_flat = len({dirname(file.name) for file in files}) == 1
    are_named = is_flat and all(sample_key(basename(file.name)) for file in found)
    for suffix in (names.OBJECT, names.TABLE):
        known = {name for file in found for name in _accessions(file)}
        takes_all = not found or (suffix is names.OBJECT and are_named and not known)
        for file in files:
            is_new = takes_all or _accessions(file) - known
            if is_new and suffix.search(file.name) and file not in found:
                is_list = is_plainly_a_list(file.name) or is_analysis(file.name)
                if suffix is names.OBJECT or (not is_list and table_kind(file) == "matrix"):
                    found.append(file)
    # A series' own matrix holds its samples' cells again.
    of_samples = [file for file in found if not basename(file.name).startswith("GSE")]
    return of_samples if any(map(_accessions, of_samples)) else found


def _accessions(file: ReadableFile) -> set[str]:
    return set(names.GEO_SAMPLE.findall(file.name))


def _one_for_each_sample(matrices: Sequence[ReadableFile]) -> dict[SampleKey, ReadableFile]:
    by_key: dict[SampleKey, list[ReadableFile]] = {}
    for file in matrices:
        by_key.setdefault(sample_key(file.name), []).append(file)
    for files in by_key.values():
        files.sort(key=lambda file: names.preference(file.name))
    filtered = {
        k for k, files in by_key.items() if names.filtering(files[0].name) == names.FILTERED
    }
    pooled = {key[:-1] for key in by_key if key and key[-1] in names.ALL_OF_PARSE}
    chosen = {}
    for key, (best, *others) in by_key.items():
        filtering = names.filtering(best.name)
        # Cell Ranger multi keeps the raw droplets of all its samples beside them.
        if filtering == names.RAW and any(own[: len(key)] == key for own in filtered):
            continue
        # Something made from a filtered matrix, and left beside it.
        is_beside = key[:-1] == names.folder_key(best.name) or "/outs/" in f"/{best.name}"
        if (
            filtering == names.UNSAID
            and key[:-1] in filtered
            and is_beside
            and not _accessions(best)
        ):
            continue
        if key and key[:-1] in pooled and key[-1] not in names.ALL_OF_PARSE:
            continue
        if others and names.preference(others[0].name) == names.preference(best.name):
            raise InputError(
                f"{best.name}: {others[0].name} seems to be a matrix of the same cells. Choose "
                "one of the two or, if they are two samples, start their names with the samples'."
            )
        chosen[key] = best
    return chosen


def _without_aggregated(
    chosen: dict[SampleKey, ReadableFile], files: Sequence[ReadableFile]
) -> dict[SampleKey, ReadableFile]:
    """Cell Ranger's aggr holds the cells of the runs beside it again, with a joint analysis."""
    for table in files:
        if is_aggregation(table.name) and (own := names.folder_key(table.name)) in chosen:
            runs = aggregated_runs(table)
            chosen = {k: v for k, v in chosen.items() if k == own or runs.isdisjoint(k[-1:])}
    return chosen


def _require_own_cells(samples: Sequence[SampleFiles]) -> None:
    owners: dict[str, SampleFiles] = {}
    for sample in samples:
        if sample.parts and not _accessions(sample.matrix):
            owner = owners.setdefault(sample.parts.cells.name, sample)
            if owner is not sample:
                raise InputError(
                    f"{owner.matrix.name}: {sample.matrix.name} has the same list of cells, "
                    f"{sample.parts.cells.name}. Choose one matrix, or give each its own list."
                )


def _could_be_missed(file: ReadableFile, samples: Sequence[SampleFiles]) -> bool:
    """Whether it may hold data, and is not just a pipeline's other copy of a sample."""
    if MATRIX.search(file.name) or names.TENX_H5.search(file.name):
        key = sample_key(file.name)
        return all(sample.key[: len(key)] != key for sample in samples)
    is_table = names.TABLE.search(file.name) and not is_plainly_a_list(file.name)
    return bool(is_table or names.OBJECT.search(file.name) or is_foreign_object(file.name))


def _hand_over(table: ReadableFile, samples: Sequence[SampleFiles]) -> bool:
    """Give a table to the sample whose folder it lies in, or whose name it starts with."""
    path = "/".join([*names.folder_key(table.name), basename(table.name)])
    owners = [
        sample
        for sample in samples
        if len(samples) == 1
        or (sample.parts and sample.parts.cells is table)
        or (sample.key and re.match(re.escape("/".join(sample.key)) + r"[/_. -]", path))
    ] or [sample for sample in samples if _accessions(sample.matrix) & _accessions(table)]
    if owners:
        max(owners, key=lambda sample: len("/".join(sample.key))).tables.append(table)
    return bool(owners)


def _notes(
    samples: Sequence[SampleFiles],
    n_matrices: int,
    unread: Sequence[ReadableFile],
    files: Sequence[ReadableFile],
) -> list[str]:
    folder = names.common_folder([file.name for file in files])
    read = [sample.matrix.name.removeprefix(folder) for sample in samples]
    notes = [f"Read from {list_names(read, 2)}."] if n_matrices > len(samples) else []
    if unread:
        notes.append(f"Not read: {list_names([f.name.removeprefix(folder) for f in unread], 4)}.")
    raw = [
        s.matrix for s in samples if re.search(r"raw_\w+_bc|unfiltered|/raw/matrix", s.matrix.name)
    ]
    if raw := [file for file in raw if names.filtering(file.name) == names.RAW]:
        notes.append(
            f"Warning: {list_names(_short(raw), 2)}: An unfiltered matrix holds empty droplets "
            "too. Group the cells by a label table, which leaves those out."
        )
    return notes


def _short(files: Sequence[ReadableFile]) -> list[str]:
    return [basename(file.name) for file in files]
