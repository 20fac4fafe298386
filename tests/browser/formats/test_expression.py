"""Every format of expression data in the page's worker, against scanpy."""

import shutil

from support import expression_samples as samples
from support.sample_layouts import LAYOUTS


async def read(files):
    from support.expression_snapshot import read_or_refusal

    return await read_or_refusal(files)


def test_public_files_read_as_in_scanpy(in_worker, shared_data):
    for name in samples.PUBLIC:
        paths, expected = samples.public(shared_data, name)
        assert in_worker(read, files=paths) == expected, name


def test_every_format_is_read_whole_and_refused_when_cut(in_worker, tmp_path_factory):
    for name, write in samples.GENERATED.items():
        paths, expected = write(tmp_path_factory.mktemp("format"))
        assert in_worker(read, files=paths) == expected, name
        paths[-1].write_bytes(paths[-1].read_bytes()[:-25])
        assert in_worker(read, files=paths).startswith(paths[-1].name), name


def test_the_damaged_cases_are_refused_by_name_or_lose_only_the_damaged_part(
    in_worker, shared_case
):
    refusal = in_worker(read, files=[shared_case("markers/damaged/crashes-h5py.h5ad")])
    assert refusal.startswith("crashes-h5py.h5ad: The file is damaged")
    found = in_worker(read, files=[shared_case("markers/damaged/attribute-error.h5ad")])
    assert found["matrices"] and "df" not in found["embeddings"]


def test_a_matrix_in_utf16_is_read_without_its_totals(in_worker, tmp_path):
    frame = samples.FRAME.assign(__no_feature=500).T
    frame.to_csv(path := tmp_path / "counts.txt", sep="\t", encoding="utf-16")
    expected = samples.expect(samples.named(samples.COUNTS, samples.CELLS, samples.IDS))
    assert in_worker(read, files=[path]) == expected


def test_a_workbook_of_labels_is_joined(in_worker, tmp_path):
    async def join(files, cells):
        from support.expression_snapshot import spelled
        from tilewave.formats.tables.label_table import read_label_table

        return spelled(read_label_table(files[0]).join(cells).labels("type"))

    rows = [["Barcode", "type"], *zip(samples.CELLS, samples.TYPES, strict=True)]
    samples.write_xlsx(path := tmp_path / "labels.xlsx", cells=rows)
    assert in_worker(join, files=[path], cells=samples.CELLS) == samples.TYPES


def test_each_layout_of_samples_reads_as_in_scanpy_from_its_archive(in_worker, tmp_path):
    for at, (name, write) in enumerate(LAYOUTS.items()):
        expected = write(folder := tmp_path / f"series{at}")
        archive = shutil.make_archive(folder, ["gztar", "tar", "zip"][at % 3], folder)
        assert in_worker(read, files=[archive]) == expected, name
