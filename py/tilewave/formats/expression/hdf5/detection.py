"""Tells the formats that are built on HDF5 apart, by their groups."""

from collections.abc import Sequence
from contextlib import ExitStack

from tilewave.core.errors import InputError
from tilewave.formats.expression.file import ExpressionFile
from tilewave.formats.expression.hdf5.h5ad import H5adFile
from tilewave.formats.expression.hdf5.h5mu import MuDataFile
from tilewave.formats.expression.hdf5.loom import LoomFile
from tilewave.formats.expression.tenx.h5 import matrix_groups, open_tenx_h5
from tilewave.host.files import UserFile, naming_file
from tilewave.host.hdf5 import is_hdf5, open_hdf5

SAVE_AS_H5AD = "Load the data in scanpy and save it with adata.write_h5ad()."


async def open_hdf5_matrix(files: Sequence[UserFile]) -> ExpressionFile | None:
    [file] = files
    if not is_hdf5(file):
        return None
    hdf5 = await open_hdf5(file)
    opened: ExpressionFile
    with ExitStack() as on_failure, naming_file(file.name):
        on_failure.callback(hdf5.close)
        contents = hdf5.children("")
        if "mod" in contents:
            opened = MuDataFile(hdf5)
        elif "obs" in contents:
            opened = H5adFile(hdf5)
        elif "col_attrs" in contents:
            opened = LoomFile(hdf5)
        elif groups := matrix_groups(hdf5):
            opened = open_tenx_h5(hdf5, groups)
        else:
            raise InputError(f"This HDF5 file is not .h5ad, Loom or a 10x matrix. {SAVE_AS_H5AD}")
        on_failure.pop_all()
    return opened
