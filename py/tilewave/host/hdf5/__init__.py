"""Read-only HDF5: one contract, bound to h5py on CPython and to h5wasm in the browser."""

from tilewave.host.files import BrowserFile, UserFile
from tilewave.host.hdf5.contract import Hdf5Array, Hdf5File

__all__ = ["SIGNATURE", "Hdf5Array", "Hdf5File", "is_hdf5", "open_hdf5"]

SIGNATURE = b"\x89HDF\r\n\x1a\n"


def is_hdf5(file: UserFile) -> bool:
    """The signature may follow a block of the writer's own, of 512 bytes times a power of 2."""
    starts = (0, *(1 << power for power in range(9, file.size.bit_length())))
    return any(file.read(start, len(SIGNATURE)) == SIGNATURE for start in starts)


async def open_hdf5(file: UserFile) -> Hdf5File:
    """Open a file for reading. The library that reads it is loaded on first use."""
    if isinstance(file, BrowserFile):
        from tilewave.host.hdf5.browser import BrowserHdf5File

        return await BrowserHdf5File.open(file)
    from tilewave.host.hdf5.native import NativeHdf5File

    return NativeHdf5File(file)
