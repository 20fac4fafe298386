"""Names the formats that cannot be opened, each with the way to export it."""

import re
from collections.abc import Sequence

from tilewave.core.errors import InputError
from tilewave.formats.streams import ReadableFile

# The name that a message gives, which for a store of many files is its folder's.
_BY_NAME = {
    r".*?\.zarr(?=/|\.zip|$)|.*?(?=/(\.zgroup|\.zattrs|zarr\.json)$)": (
        "This is a Zarr store, which cannot be read here. In Python, save it as one file with "
        "anndata.read_zarr(folder).write_h5ad('cells.h5ad')."
    ),
    r".*\.(qs2?|qdata)$": (
        "This is an R object saved with qs, which cannot be read here. In R, load it with "
        "qs::qread() or qs2::qs_read(), and save it with saveRDS()."
    ),
    r".*\.h5seurat$": (
        "This is SeuratDisk's format, which cannot be read here. In R, load it with "
        "SeuratDisk::LoadH5Seurat(), and save it with saveRDS()."
    ),
    r".*\.cloupe$": (
        "This is a Loupe Browser file, which only Loupe reads. Choose the outs folder that it came "
        "from, or its filtered_feature_bc_matrix.h5. Clusters that you made in Loupe can be "
        "exported there as CSV, and added as a label table."
    ),
    r".*molecule_info\.h5$": (
        "This file lists Cell Ranger's molecules, and holds no matrix. Choose the outs folder "
        "that it came from, or its filtered_feature_bc_matrix.h5."
    ),
    r".*\.(bam|cram|f(ast)?q(\.gz)?)$": (
        "This file holds reads, which are not yet counted. Run Cell Ranger, STARsolo or the like, "
        "and choose the folder of its results."
    ),
}


def is_foreign_object(name: str) -> bool:
    return name.lower().endswith((".qs", ".qs2", ".qdata", ".h5seurat"))


def refuse_foreign(files: Sequence[ReadableFile]) -> None:
    for pattern, cause in _BY_NAME.items():
        for file in files:
            if match := re.match(pattern, file.name, re.IGNORECASE):
                raise InputError(f"{match[0]}: {cause}")
