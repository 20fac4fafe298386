"""Opens the samples in a folder, an archive or several files, as one data set."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from functools import partial
from os.path import abspath
from pathlib import Path

from tilewave.core.errors import InputError
from tilewave.formats.expression.file import ExpressionFile
from tilewave.formats.expression.market.matrix import count_entries, open_market_matrix
from tilewave.formats.expression.one_file import TextHints, open_one_file
from tilewave.formats.expression.progress import ReportShare
from tilewave.formats.expression.r.reader import open_r_file
from tilewave.formats.expression.samples import names
from tilewave.formats.expression.samples.held import Holder, require_room_to_join
from tilewave.formats.expression.samples.joining import join_samples
from tilewave.formats.expression.samples.layout import SampleFiles, sort_into_samples
from tilewave.formats.expression.samples.listing import Unpacker
from tilewave.formats.expression.samples.tables import add_tables, readable_tables
from tilewave.formats.expression.text.matrix import open_text_matrix
from tilewave.formats.streams import CHUNK_BYTES, ReadableFile, UnpackedFile, open_source
from tilewave.host.files import DiskFile, UserFile, naming_file
from tilewave.host.unpacked import temporary_file

MAX_COPIED_BYTES = 2 << 30
# The share of a sample's time that copying it into memory takes, roughly.
_COPYING = 0.3


async def open_samples(
    files: Sequence[UserFile], hints: TextHints, report: ReportShare
) -> ExpressionFile:
    folder = names.common_folder([file.name for file in files]).rstrip("/")
    origin = folder if folder and len(files) > 1 else files[0].name
    layout = sort_into_samples(await Unpacker(report).expand(files), origin)
    samples, paths = layout.samples, [sample.matrix.name for sample in layout.samples]
    if len(samples) == 1:
        file = await _open_sample(samples[0], hints, report)
        # The name of a saved object or a table says more than its folder's.
        if samples[0].parts or names.TENX_H5.search(file.name):
            file.name = name_data_set(files, paths)
    else:
        n_promised = sum(count_entries(sample.matrix) for sample in samples if sample.parts)
        with naming_file(origin):
            require_room_to_join(n_promised)
        held, holder = [], Holder()
        for at, name in enumerate(names.name_samples(paths)):
            span = partial(_part_of, report, at, len(samples))
            with await _open_sample(samples[at], hints, span(0, 1 - _COPYING)) as opened:
                held.append(await holder.hold(opened, name, span(1 - _COPYING, 1)))
            # Its matrix is freed before the next one is read.
            del opened
        file = join_samples(name_data_set(files, paths), held)
        await add_tables(file, layout.tables, None, report)
    file.notes = (*layout.notes, *file.notes)
    return file


def name_data_set(files: Sequence[UserFile], matrices: Sequence[str]) -> str:
    """A path such as `outs` or `.` leaves out the folder that bears the sample's name."""
    is_on_disk = isinstance(files[0], DiskFile)
    return names.name_data_set([Path(abspath(m)).as_posix() if is_on_disk else m for m in matrices])


def _part_of(report: ReportShare, at: int, count: int, start: float, stop: float) -> ReportShare:
    return lambda share: report((at + start + share * (stop - start)) / count)


async def _open_sample(
    sample: SampleFiles, hints: TextHints, report: ReportShare
) -> ExpressionFile:
    source = sample.matrix
    with ExitStack() as closing:
        if sample.parts:
            file = await open_market_matrix(sample.parts, report)
        elif names.TABLE.search(source.name):
            tables = readable_tables(sample.tables)
            barcodes = [*hints.barcodes, *(cell for table in tables for cell in table.barcodes)]
            headings = [*hints.label_names, *(name for table in tables for name in table.columns)]
            file = await open_text_matrix(source, hints.orientation, barcodes, headings)
        elif of_r := await open_r_file([source], report):
            file = of_r
        else:
            # HDF5 is read from a real file, and GEO gzips even those.
            if isinstance(source, UnpackedFile) or source.name.lower().endswith(".gz"):
                source = closing.enter_context(temporary_file(source.name, _unpacked(source)))
            file = await open_one_file(source, hints, report)
        closing.callback(file.close)
        await add_tables(file, sample.tables, sample.parts.cells if sample.parts else None, report)
        file.close = closing.pop_all().close
    return file


def _unpacked(source: ReadableFile) -> Iterator[bytes]:
    with open_source(source) as stream:
        while piece := stream.read(CHUNK_BYTES):
            if stream.tell() > MAX_COPIED_BYTES:
                raise InputError(
                    f"It unpacks to more than {MAX_COPIED_BYTES >> 30} GB, the limit. Unpack it, "
                    "and choose the file itself."
                )
            yield piece
