import asyncio

import anndata
import h5py
import pytest

from support import h5mu_samples as samples
from support.expression_samples import damaged
from support.expression_snapshot import read_or_refusal
from support.h5ad_snapshot import digest
from tilewave.formats.expression.opening import open_expression
from tilewave.host.files import from_path
from tilewave.markers.input.matrix_choice import choose_matrix
from tilewave.markers.options import MarkerOptions


@pytest.fixture
def path(tmp_path):
    return tmp_path / "cite.h5mu"


def read(path):
    return asyncio.run(read_or_refusal([from_path(path)]))


def test_every_modality_is_matched_to_the_rnas_cells(path):
    expected = samples.write(path)
    assert read(path) == expected


def test_the_public_file_reads_as_in_anndata(shared_data):
    with h5py.File(public := shared_data("expression/h5ad/tiny.h5mu")) as file:
        rna = anndata.io.read_elem(file["mod/rna"])
    assert read(public)["matrices"] == [[list(rna.var_names), digest(rna.X)]]


def test_the_rna_is_tested_though_only_the_proteins_are_normalised(path):
    samples.write(path)
    with asyncio.run(open_expression([from_path(path)])) as file:
        assert asyncio.run(choose_matrix(file, MarkerOptions())).info.name == "X"
        assert file.matrix_info("prot").n_genes == 5
        assert file.labels("rna:leiden").names == ("a", "b")
        assert "Left out the modality 'atac'. It lacks some of the cells" in " ".join(file.notes)


def test_damage_gives_a_message_or_goes_unnoticed(path):
    samples.write(path)
    whole = path.read_bytes()
    for seed in range(8):
        path.write_bytes(damaged(whole, seed))
        outcome = read(path)
        assert outcome.startswith(f"{path}: ") if isinstance(outcome, str) else not seed % 2
