"""Notices a bgzip file that was cut between two blocks, which gzip alone takes for whole."""

from tilewave.core.errors import InputError
from tilewave.formats.archives import ReadSlice

# The empty block that ends every whole file. All blocks start alike, but for time and system.
_END_MARKER = bytes.fromhex("1f8b08040000000000ff0600424302001b0003000000000000000000")


def require_bgzip_end(read: ReadSlice, size: int) -> None:
    """Refuse a bgzip file that lacks its end marker. Any other file passes."""
    n_bytes = len(_END_MARKER)
    head = read(0, min(size, n_bytes))
    is_bgzip = head[:4] == _END_MARKER[:4] and head[12:16] == _END_MARKER[12:16]
    if is_bgzip and (size < n_bytes or read(size - n_bytes, n_bytes) != _END_MARKER):
        raise InputError(
            "The compressed file is incomplete: bgzip's end marker is missing. Download or copy "
            "it again."
        )
