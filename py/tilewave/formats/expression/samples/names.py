"""What a file's path says: its sample, and its part in a pipeline's output.

The pipelines are Cell Ranger, STARsolo, Parse's split-pipe, kb-python and alevin.
"""

import re
from collections.abc import Collection, Iterable, Sequence
from itertools import groupby, takewhile
from posixpath import basename, dirname

from tilewave.formats.expression.market.parts import MATRIX

ARCHIVE = re.compile(r"\.(zip|tar|tgz|tar\.(gz|bz2|xz))(?=/|$)", re.IGNORECASE)
TENX_H5 = re.compile(r"\.(h5|hdf5)(\.gz)?$", re.IGNORECASE)
OBJECT = re.compile(r"\.(h5ad|h5mu|loom|rds|rda|rdata|robj)(\.gz)?$", re.IGNORECASE)
TABLE = re.compile(r"\.((csv|tsv|txt|tab)(\.gz)?|xlsx)$", re.IGNORECASE)
R_TABLE = re.compile(r"\.rds(\.gz)?$", re.IGNORECASE)
PEAKS = re.compile(r"_peak_bc_matrix")
# Parse writes each sample's cells, and then all of them again.
ALL_OF_PARSE = ("all-sample", "all-well")
GEO_SAMPLE = re.compile(r"GSM\d+")

# What pipelines write beside their results. None of it is ever read.
_BY_PRODUCT = re.compile(
    r"(^|/)(\.|__MACOSX/|~\$|(diffexp|vdj_\w+|SC_\w+_CS)/|(t2g|transcripts|filelist)\.txt$"
    r"|(multiplexing|crispr|antibody|antigen)_analysis/|(config|[sS]ummary)\.csv$|analysis\.h5$)"
    r"|analysis[^/]*/(pca|lsa|enrichment|deconvolution)/"
    r"|_tf_bc_matrix|(fragments\.tsv|_series_matrix|whitelist\.txt|\.zarr\.zip|transcripts\.csv"
    r"|_boundaries\.csv)[^/]*$"
    r"|(molecule_info|metrics_summary|feature_reference|probe_set|raw_probe_bc|per_barcode_metrics"
    r"|sample_filtered_barcodes|(contig|consensus)_annotations|clonotypes|UMIperCell|\.mri\.tgz"
    r"|tscp_assignment|(pca|lsa)_(projection|components|variance|dispersion))[^/]*$"
)
_CELL_RANGER = r"(filtered|raw|^sample)_(feature|gene)_bc_matri(x|ces)(_h5|_mex)?"
# Folders that stand for no sample. Before version 3, Cell Ranger made one for the genome.
_INNER_FOLDERS = re.compile(
    r"(?<=_bc_matrices/)[^/]+/|(?<=_bc_matrices_mex/)[^/]+/"
    r"|(?<![^/])(Gene(Full\w*)?|Velocyto|SJ)/(?=raw/|filtered/)"
    r"|(?<![^/])(outs|count|multi|per_sample_outs|filtered|raw|cellranger|alevin|\.)/(?!outs/)"
)
_PIPELINES_WORDS = re.compile(
    rf"(^sample_)?{_CELL_RANGER}|Solo\.out|(DGE|counts)_(un)?filtered|cells_x_genes.*|quants_mat"
    r"|cell_feature_matrix|[_.-]matrix$"
    r"|^GSE\d+_RAW$|^UniqueAndMult.*|^((un)?spliced|ambiguous|adata|X)$"
)
_MATRIX_WORDS = re.compile(
    r"[_. -]?matrix|(^|[_. -])(counts?|sparse|umis?|dge|expression|data|(log)?norm(ali[sz]ed)?"
    r"|(un)?filtered|(?-i:raw))(?=$|[_. -])",
    re.IGNORECASE,
)
# These may be a sample's own after all: P1_norm beside P1_tumor.
_DOUBTFUL_WORDS = re.compile(
    r"(?<![^_. -])(norm|raw)(?=[_. -])(?!_(?:feature|gene)_bc)", re.IGNORECASE
)
_FILTER = re.compile(
    r"(?P<raw>raw_(feature|gene)_bc|unfiltered|(?<![^/_.-])raw(?=[_.-][^/]*$|/[^/]*$))"
    r"|(?P<filtered>filtered(?=_(feature|gene)_bc|[^/]*(/[^/]*)?$)|sample_feature_bc)"
)
# Counts of a part of each gene's reads, the least wanted first.
_PARTS = (
    re.compile(r"/SJ/\w+/[^/]*$|(unspliced|ambiguous|nascent|nucleus|UniqueAndMult[^/]*)\.mtx"),
    re.compile(r"Velocyto/\w+/[^/]*$|(spliced|mature|\.cell)\.mtx"),
)
_SECOND_CHOICE = re.compile(r"(GeneFull\w*/\w+/|cellranger/|norm)[^/]*$")
FILTERED, UNSAID, RAW = range(3)

# The folders and the start of a file's name, less the words that every sample's have.
SampleKey = tuple[str, ...]


def common_folder(names: Sequence[str]) -> str:
    """Return the folder that holds all these files, with its closing slash."""
    shared = _shared_start([name.split("/")[:-1] for name in names])
    return "".join(f"{folder}/" for folder in shared)


def _shared_start(paths: Sequence[Sequence[str]]) -> list[str]:
    levels = zip(*paths, strict=False)
    return [level[0] for level in takewhile(lambda level: len(set(level)) == 1, levels)]


def is_by_product(path: str) -> bool:
    """`path` starts within what the user chose, so the folders above that do not count."""
    return _BY_PRODUCT.search(path) is not None


def folder_key(path: str) -> SampleKey:
    folders = _INNER_FOLDERS.sub("", ARCHIVE.sub("", dirname(path)) + "/").split("/")
    return _without_echoes(map(_own_words, folders))


def sample_key(path: str, kept_words: Collection[str] = ()) -> SampleKey:
    stem = basename(path)
    for suffix in (MATRIX, TENX_H5, OBJECT, TABLE):
        stem = suffix.sub("", stem)
    own = _MATRIX_WORDS.sub(lambda word: word[0] * (word[2] in kept_words), _own_words(stem))
    return _without_echoes([*folder_key(path), own.strip("_.- ")])


def _without_echoes(levels: Iterable[str]) -> SampleKey:
    """An archive often holds a folder of its own name, and a folder files of its name."""
    return tuple(name for name, _ in groupby(filter(None, levels)))


def filtering(path: str) -> int:
    """Return whether the path says that empty droplets were left out. The last word counts."""
    *_, last = None, *_FILTER.finditer(path)
    return UNSAID if last is None else RAW if last["raw"] else FILTERED


def preference(path: str) -> tuple[int, ...]:
    """Order the matrices of one sample, the one to read first."""
    formats = (TENX_H5, MATRIX, OBJECT, TABLE)
    return (
        *(bool(part.search(path)) for part in _PARTS),
        filtering(path),
        bool(_SECOND_CHOICE.search(path)),
        next(at for at, suffix in enumerate(formats) if suffix.search(path)),
        len(ARCHIVE.findall(path)),
        path.endswith(".gz"),
    )


def name_samples(paths: Sequence[str]) -> list[str]:
    """Return a short name for the sample of each of several matrices, all different."""
    doubtful = [set(_DOUBTFUL_WORDS.findall(basename(path))) for path in paths]
    kept = set.union(*doubtful) - set.intersection(*doubtful)
    keys = [sample_key(path, kept) for path in paths]
    n_shared = len(_shared_start(keys))
    own = [key[n_shared:] or key[-1:] or ("sample",) for key in keys]
    choices = ([key[-1] for key in own], [key[0] for key in own], ["_".join(key) for key in own])
    # On GEO, the outer name has the accession.
    if all(GEO_SAMPLE.match(name) for name in choices[1]):
        choices = choices[1], choices[0], choices[2]
    numbered = [f"{name}_{number}" for number, name in enumerate(choices[2], 1)]
    return next((names for names in choices if len(set(names)) == len(names)), numbered)


def name_data_set(paths: Sequence[str]) -> str:
    """Name the data in these matrices by its sample, or else by its folder or archive."""
    folder = common_folder(paths)
    key = sample_key(paths[0]) if len(paths) == 1 else folder_key(folder)
    key = tuple(level for level in key if level not in ALL_OF_PARSE)
    plain = basename(ARCHIVE.sub("", folder.rstrip("/")))
    if len(paths) > 1 and plain.startswith("GSE"):
        return plain
    unnamed = basename(paths[0]) if len(paths) == 1 else f"{len(paths)} samples"
    return next((name for name in (*key[-1:], plain) if name.strip(".")), unnamed)


def _own_words(name: str) -> str:
    return _PIPELINES_WORDS.sub("", name).strip("_.- ")
