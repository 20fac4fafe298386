import asyncio

import h5py
import numpy as np
import pytest

from support import h5ad_samples as samples
from support.h5ad_snapshot import snapshot, snapshot_or_refusal
from tilewave.core.errors import InputError
from tilewave.formats.expression.opening import open_expression
from tilewave.host.files import from_path


@pytest.fixture
def path(tmp_path):
    return tmp_path / "cells.h5ad"


def open_written(path, write=samples.write_current):
    write(path)
    return asyncio.run(open_expression([from_path(path)]))


@pytest.mark.parametrize("name", samples.PUBLIC)
def test_public_files_read_as_in_anndata(shared_data, name):
    public = shared_data(name)
    assert asyncio.run(snapshot(from_path(public))) == samples.read_with_anndata(public)


@pytest.mark.parametrize("layout", samples.SOUND)
def test_every_layout_reads_as_in_anndata(path, layout):
    samples.SOUND[layout](path)
    assert asyncio.run(snapshot(from_path(path))) == samples.read_with_anndata(path)


@pytest.mark.parametrize("fault", samples.BROKEN)
def test_a_broken_file_is_refused_by_name_and_closed(path, fault):
    write, cause = samples.BROKEN[fault]
    write(path)
    open_before = h5py.h5f.get_obj_count(types=h5py.h5f.OBJ_FILE)
    with pytest.raises(InputError, match=cause) as refusal:
        asyncio.run(snapshot(from_path(path)))
    assert str(refusal.value).startswith(f"{path}: ")
    assert h5py.h5f.get_obj_count(types=h5py.h5f.OBJ_FILE) <= open_before


def test_a_lost_sector_is_read_past_or_refused(path):
    samples.write_with_records(path, "S8")
    whole = path.read_bytes()
    outcomes = set()
    for start in range(0, len(whole), 512):
        path.write_bytes((whole[:start] + bytes(512) + whole[start + 512 :])[: len(whole)])
        outcomes.add(type(asyncio.run(snapshot_or_refusal(from_path(path)))))
    assert outcomes == {dict, str}


@pytest.mark.parametrize("flaw", samples.FLAWED)
def test_an_unreadable_optional_part_is_left_out_with_a_warning(path, flaw):
    write, part = samples.FLAWED[flaw]
    with open_written(path, write) as file:
        offered = [each.name for each in (*file.label_columns, *file.matrices)]
        assert "X" in offered
        assert part.split()[-1].strip("'") not in offered
        assert any(note.startswith(f"Warning: Left out {part}. ") for note in file.notes)


def test_the_seuratdisk_case_reads_as_in_anndata(shared_case):
    case = shared_case("markers/seuratdisk-raw/sd.h5ad")
    expected = samples.read_with_anndata(case)
    # anndata only numbers raw's genes, whose names are there.
    expected["matrices"]["raw"]["genes"] = ["ACTB", "GAPDH", "CD3E", "MS4A1", "LYZ", "NKG7"]
    assert asyncio.run(snapshot(from_path(case))) == expected


def test_raw_is_the_default_and_a_layer_overrides_it(path):
    with open_written(path) as file:
        assert file.matrix_info() == file.matrices[0]
        assert (file.matrix_info().is_raw, file.matrix_info().n_genes) == (True, 15)
        assert file.matrix_info(use_raw=False).name == "X"
        assert file.matrix_info("half").layer == "half"
        with pytest.raises(InputError, match=r"no layer 'count'.*'by gene'.*'half'"):
            file.matrix_info("count")


def test_a_file_without_x_asks_for_a_layer(path):
    with (
        open_written(path, samples.write_without_x) as file,
        pytest.raises(InputError, match=r"no X matrix.*'counts'"),
    ):
        file.matrix_info()


@pytest.mark.parametrize(
    ("column", "cause"),
    [("celltype", "no label column"), ("depth", "measurements"), ("barcode", "No two cells")],
)
def test_a_wrong_column_lists_the_choices(path, column, cause):
    with (
        open_written(path) as file,
        pytest.raises(InputError, match=f"{cause}.*Choose from 'cell type', 'numbered'"),
    ):
        file.labels(column)


def test_a_huge_file_is_outlined_without_reading_its_matrix_or_barcodes(path):
    n_cells = 1_000_000

    def write(path):
        samples.write_with_references(path)
        with h5py.File(path, "r+") as file:
            del file["obs/kind"]
            file["obs/kind"] = (np.arange(n_cells) % 7).astype(np.int8)
            for name, shape in (("X", (n_cells, samples.N_GENES)), ("obs/_index", (n_cells,))):
                del file[name]
                # Its bytes lie in a file that does not exist, so any read of it fails.
                absent = [(path.with_name("absent"), 0, h5py.h5f.UNLIMITED)]
                file.create_dataset(name, shape, "f4", external=absent)

    with open_written(path, write) as file:
        assert [(column.name, column.n_groups) for column in file.label_columns] == [("kind", 7)]
        expression = file.expression(file.matrix_info())
        assert expression.matrix.n_cells == len(expression.cell_names) == n_cells
        with pytest.raises(InputError, match="'X' cannot be read"):
            asyncio.run(expression.matrix.read(range(1)))
