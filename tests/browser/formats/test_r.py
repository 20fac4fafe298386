"""R's files and MuData in the page's worker."""

from support import h5mu_samples
from support import r_samples as samples


async def read(files):
    from support.expression_snapshot import read_or_refusal

    return [await read_or_refusal([file]) for file in files]


def test_every_object_and_packing_reads_as_in_r(in_worker, tmp_path):
    paths = [samples.FOLDER / name for name in samples.READ_BY_R]
    (cut := tmp_path / "cut.rds").write_bytes((samples.FOLDER / "merged.rds").read_bytes()[:-25])
    *found, refusal = in_worker(read, files=[*paths, cut])
    assert found == list(map(samples.expected, samples.READ_BY_R))
    assert refusal.startswith("cut.rds: The R file is damaged")


def test_a_data_frame_beside_a_matrix_labels_its_cells(in_worker):
    async def read_together(files):
        from support.expression_snapshot import read_or_refusal

        return (await read_or_refusal(files))["labels"]

    paths = [samples.FOLDER / name for name in ("sparse.rds", "about.rds")]
    assert in_worker(read_together, files=paths) == samples.expected("loose.RData")["labels"]


def test_mudata_is_read_past_its_user_block(in_worker, tmp_path):
    expected = h5mu_samples.write(path := tmp_path / "cite.h5mu")
    assert in_worker(read, files=[path]) == [expected]
