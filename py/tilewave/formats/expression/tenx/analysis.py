"""The clusterings and maps in Cell Ranger's analysis folder, and the samples of `aggr`."""

import re
from contextlib import suppress

from tilewave.core.errors import InputError
from tilewave.core.labels import Labels
from tilewave.formats.expression.file import ExpressionFile
from tilewave.formats.streams import ReadableFile
from tilewave.formats.tables.label_table import read_label_table
from tilewave.formats.tables.sheets import read_sheets
from tilewave.host.files import naming_file

GRAPH_CLUSTERS = "graphclust"
# The folders' names have changed: kmeans/2_clusters, clustering/kmeans_2_clusters, and from
# version 7 clustering/gene_expression_kmeans_2_clusters. Multiome has clustering/gex/.
_CLUSTERS = re.compile(r"(?:^|/)(?:clustering/|(?=kmeans/))((?:\w+/)?\w+)/clusters\.csv(\.gz)?$")
_MAP = re.compile(
    r"(?:^|/)(?:(?P<method>umap|tsne)/(?:(?P<of>\w*?)\d+_components/)?"
    r"|dimensionality_reduction/(?P<of_multiome>\w+/)(?P<in_multiome>umap|tsne)_)"
    r"projection\.csv(\.gz)?$"
)
_AGGREGATION = re.compile(r"(^|/)aggregation(_csv)?\.csv$")
_RUN_FOLDER = re.compile(r"([^/\n]+)/(?:outs/(?!per_sample)|count/sample_)")
_SAMPLE_HEADINGS = ("sample_id", "library_id")
_OF_GENES = re.compile(r"^(gene_expression|gex)_")


def is_analysis(path: str) -> bool:
    return any(pattern.search(path) for pattern in (_CLUSTERS, _MAP, _AGGREGATION))


def is_aggregation(path: str) -> bool:
    return _AGGREGATION.search(path) is not None


def aggregated_runs(table: ReadableFile) -> set[str]:
    """Return the names of the samples that went into `aggr`, and of their runs' folders."""
    with suppress(InputError):
        fields = [field for rows in read_sheets(table).values() for row in rows for field in row]
        return {*fields, *_RUN_FOLDER.findall("\n".join(fields))}
    return set()


def analysis_order(path: str) -> tuple[bool, bool]:
    """Put the genes' clusterings before the antibodies', and graph clusters before k-means."""
    name = _name(path) if not _AGGREGATION.search(path) else ""
    return not name.startswith((GRAPH_CLUSTERS, "kmeans")), GRAPH_CLUSTERS not in name


def add_analysis(file: ExpressionFile, source: ReadableFile) -> None:
    if _AGGREGATION.search(source.name):
        return file.add_labels("sample", _aggregated_samples(file, source))
    name, joined = _name(source.name), read_label_table(source).join(file.cell_names)
    if joined.n_matched < len(joined.table.barcodes):
        raise InputError(f"{joined.summary} So it is of another run, or damaged.")
    for own in list(joined.table.maps)[:1]:
        file.add_embedding(name, joined.embedding(own).copy)
    for column in joined.table.label_columns[:1] if _CLUSTERS.search(source.name) else ():
        file.add_labels(name, joined.labels(column.name))
        if name == GRAPH_CLUSTERS:
            file.default_grouping = name
    if joined.n_matched < file.n_cells:
        file.notes += (joined.summary,)
    return None


def _name(path: str) -> str:
    if match := _MAP.search(path):
        parts = match.group("of", "of_multiome", "method", "in_multiome")
    else:
        parts = tuple(_CLUSTERS.findall(path)[0][:1])
    return _OF_GENES.sub("", "".join(filter(None, parts)).replace("/", "_"))


def _aggregated_samples(file: ExpressionFile, source: ReadableFile) -> Labels:
    """The barcodes of the table's first sample end in -1, those of its second in -2, and so on."""
    with naming_file(source.name):
        rows = next(iter(read_sheets(source).values()), [])
        at = [at for at, name in enumerate(rows[0] if rows else ()) if name in _SAMPLE_HEADINGS]
        samples = {
            str(n): "".join(row[at[0] : at[0] + 1]) for n, row in enumerate(rows) if n and at
        }
        wells = [cell.rpartition("-")[2] for cell in file.cell_names]
        if set(wells) != set(samples):
            raise InputError("Its samples do not fit the barcodes' suffixes.")
    return Labels.of([samples[well] for well in wells])
