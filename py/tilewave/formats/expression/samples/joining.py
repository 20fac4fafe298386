"""Joins several samples into one data set, with a column that says whose each cell is."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from tilewave.core.errors import InputError, list_names
from tilewave.core.labels import UNLABELLED, Labels, natural_order
from tilewave.core.plurals import counted
from tilewave.formats.expression.file import ExpressionFile, MatrixInfo
from tilewave.formats.expression.gene_names import mostly
from tilewave.formats.expression.non_genes import is_label_heading, is_no_gene
from tilewave.formats.expression.samples.genes import SharedGenes
from tilewave.formats.expression.samples.held import HeldMatrix, HeldSample
from tilewave.formats.tables.barcodes import BARCODE
from tilewave.formats.tables.coordinates import Coordinates

SAMPLE_COLUMN = "sample"
ALL_GENES = "all genes"
# Most samples have the same to say, each of its own files.
_MOST_NOTES = 6
_NUMBERED = re.compile(r"(cluster|c)?[ _]?-?[\d.]+", re.IGNORECASE)
# Antibodies and hashtags are tens or hundreds of features, where genes are thousands.
_FEWER_FEATURES = 20
# Fewer cells than this say little, and more are a raw matrix, which lists every barcode there is.
_TELLING_SIZES = range(100, 100_000)


def join_samples(name: str, samples: Sequence[HeldSample]) -> ExpressionFile:
    samples, notes = _without_other_assays(samples)
    sample_names = [sample.name for sample in samples]
    notes += [f"Joined {counted(len(samples), 'sample')}: {list_names(sample_names, 6)}."]
    own_notes = dict.fromkeys(chain.from_iterable(sample.notes for sample in samples))
    notes += [n for at, n in enumerate(own_notes) if at < _MOST_NOTES or n.startswith("Warning")]
    file = ExpressionFile(name, _cell_names(samples), [*notes, *_repeated_cells(samples)])
    _add_matrices(file, samples)

    sizes = [len(sample.cell_names) for sample in samples]
    codes = np.repeat(np.arange(len(samples), dtype=np.int32), sizes)
    file.add_labels(SAMPLE_COLUMN, Labels(codes, tuple(sample_names)))
    kept_apart = []
    for column in dict.fromkeys(chain.from_iterable(sample.labels for sample in samples)):
        if is_no_gene(column) and not is_label_heading(column) and column in samples[0].numbers:
            # A measure such as nCount_RNA.
            continue
        own = [sample.labels[column] for sample in samples if column in sample.labels]
        if is_apart := len(own) > 1 and any(map(_is_numbering, own)):
            kept_apart.append(column)
        file.add_labels(_heading(column), _joined_labels(samples, column, is_apart))
    for column in dict.fromkeys(chain.from_iterable(sample.numbers for sample in samples)):
        parts = [s.numbers.get(column, np.full(len(s.cell_names), np.nan)) for s in samples]
        file.add_numbers(_heading(column), np.concatenate(parts).copy)
    if kept_apart:
        file.notes += (
            f"Each sample numbers its own groups in {list_names(kept_apart, 2)}, so they are kept "
            "apart. One label table for all the samples can pool them.",
        )
    if len(defaults := {sample.default_grouping for sample in samples}) == 1:
        [file.default_grouping] = defaults
    # Each sample's map has its own axes.
    for number, sample in enumerate(samples):
        for method, points in sample.embeddings.items():
            file.add_embedding(
                f"{method} of {sample.name}", partial(_placed, points, codes, number)
            )
    return file


def _heading(column: str) -> str:
    return f"{column} (own)" if column == SAMPLE_COLUMN else column


def _first(sample: HeldSample) -> HeldMatrix:
    return next(iter(sample.matrices.values()))


def _without_other_assays(samples: Sequence[HeldSample]) -> tuple[list[HeldSample], list[str]]:
    """GEO lists a library of antibodies or hashtags as a sample, beside the one of genes."""
    most = max(_first(sample).info.n_genes for sample in samples)
    kept, others = [], []
    for sample in samples:
        if _FEWER_FEATURES * _first(sample).info.n_genes < most:
            others.append(sample.name)
        else:
            kept.append(sample)
    note = f"Warning: Left out {list_names(others, 6)}, with far fewer features than the others."
    return kept, [note] * bool(others)


def _cell_names(samples: Sequence[HeldSample]) -> list[str]:
    plain = [cell for sample in samples for cell in sample.cell_names]
    if not mostly(BARCODE, plain) and len(set(plain)) == len(plain):
        return plain
    return [f"{sample.name}_{cell}" for sample in samples for cell in sample.cell_names]


def _repeated_cells(samples: Sequence[HeldSample]) -> list[str]:
    owners: dict[str, str] = {}
    for sample in samples:
        cells = sample.cell_names
        if len(cells) in _TELLING_SIZES and mostly(BARCODE, cells):
            shared = Counter(owners[cell] for cell in cells if cell in owners)
            for other, count in shared.most_common(1):
                if 2 * count > len(cells):
                    return [
                        f"Warning: {other!r} and {sample.name!r} have mostly the same barcodes. "
                        "If they are the same cells, choose only one of them."
                    ]
            owners |= dict.fromkeys(cells, sample.name)
    return []


def _add_matrices(file: ExpressionFile, samples: Sequence[HeldSample]) -> None:
    names = [sample.name for sample in samples]
    every = dict.fromkeys(chain.from_iterable(sample.matrices for sample in samples))
    problems = []
    for name in every:
        try:
            if lacking := [sample.name for sample in samples if name not in sample.matrices]:
                raise InputError(f"There is no matrix {name!r} in {list_names(lacking, 3)}.")
            _add_matrix(file, [sample.matrices[name] for sample in samples], names)
        except InputError as error:
            problems.append((name, str(error)))
    # A layer of antibodies is no stand-in for the genes.
    is_x_lost = any(name == "X" for name, _ in problems)
    if is_x_lost or not file.matrices:
        cause = dict(problems).get("X", problems[0][1])
        raise InputError(f"{file.name}: {cause} Choose samples that are alike, or one at a time.")
    file.notes += tuple(f"Left out the matrix {name!r}. {cause}" for name, cause in problems)


def _add_matrix(file: ExpressionFile, parts: Sequence[HeldMatrix], names: Sequence[str]) -> None:
    kinds = {part.is_whole: name for part, name in zip(parts, names, strict=True) if part.n_stored}
    if len(kinds) > 1:
        raise InputError(
            f"{kinds[True]!r} holds counts, but {kinds[False]!r} holds fractions, so their values "
            "cannot be compared."
        )
    if len({part.info.log_base for part in parts} - {None}) > 1:
        raise InputError("The samples record different bases for their logarithms.")
    genes, is_first = SharedGenes(parts, names), not file.matrices
    info = replace(parts[0].info, storage="CSR", n_stored=sum(part.n_stored for part in parts))

    def offer(info: MatrixInfo, kept: Sequence[str]) -> None:
        matrix, gene_list = genes.stack(kept)
        file.add(replace(info, n_genes=gene_list.n_genes), lambda: matrix, gene_list)

    offer(info, genes.in_all)
    if is_first and (partial_genes := genes.names_not_in_all()):
        # Its zeros could make false markers, so it is used only by name.
        layer = replace(info, name=ALL_GENES, layer=ALL_GENES, is_raw=False, is_of_genes=False)
        offer(layer, genes.in_any)
        file.notes += (
            f"Warning: Genes that some samples do not list are left out: "
            f"{list_names(partial_genes, 5)}. The layer {ALL_GENES!r} has them, as zeros there.",
        )


def _is_numbering(labels: Labels) -> bool:
    return len(labels.names) > 1 and all(map(_NUMBERED.fullmatch, labels.names))


def _joined_labels(samples: Sequence[HeldSample], column: str, is_apart: bool) -> Labels:
    spelled = {
        sample.name: [
            f"{sample.name}: {name}" if is_apart else name for name in sample.labels[column].names
        ]
        for sample in samples
        if column in sample.labels
    }
    names = sorted(set(chain.from_iterable(spelled.values())), key=natural_order)
    code_of = {name: code for code, name in enumerate(names)}
    codes = [
        # The code of a cell with no label, -1, picks the last entry.
        np.array([*map(code_of.get, spelled[sample.name]), UNLABELLED])[sample.labels[column].codes]
        if column in sample.labels
        else np.full(len(sample.cell_names), UNLABELLED)
        for sample in samples
    ]
    return Labels(np.concatenate(codes).astype(np.int32), tuple(names))


def _placed(points: Coordinates, codes: NDArray[np.int32], sample: int) -> Coordinates:
    whole = np.full((len(codes), 2), np.nan, np.float32)
    whole[codes == sample] = points
    return whole
