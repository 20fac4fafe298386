import asyncio

import h5py
import numpy as np
import pytest

from support import expression_samples as samples
from support.expression_snapshot import read_or_refusal
from support.h5ad_snapshot import densify
from tilewave.core.errors import InputError
from tilewave.formats import streams
from tilewave.formats.expression.file import AmbiguousOrientationError
from tilewave.formats.expression.opening import files_at, open_expression
from tilewave.formats.expression.text import matrix as text_matrix


def read(*paths):
    return asyncio.run(read_or_refusal(files_at(list(map(str, paths)))))


def opened(path, **options):
    return asyncio.run(open_expression(files_at([str(path)]), **options))


@pytest.mark.parametrize("name", samples.PUBLIC)
def test_public_files_read_as_in_scanpy(shared_data, name):
    paths, expected = samples.public(shared_data, name)
    assert read(*paths) == expected


@pytest.mark.parametrize("name", samples.GENERATED)
def test_every_format_reads_as_in_scanpy_across_seams(tmp_path, monkeypatch, name):
    monkeypatch.setattr(streams, "CHUNK_BYTES", 100)
    monkeypatch.setattr(text_matrix, "_CHARACTERS_PER_BATCH", 300)
    paths, expected = samples.GENERATED[name](tmp_path)
    assert read(*paths) == expected


@pytest.mark.parametrize("name", samples.GENERATED)
def test_damage_gives_a_message_or_goes_unnoticed_but_never_crashes(tmp_path, name):
    paths, _ = samples.GENERATED[name](tmp_path)
    for path in paths:
        whole = path.read_bytes()
        outcomes = []
        for seed in range(30):
            path.write_bytes(samples.damaged(whole, seed))
            outcomes.append(read(*paths))
        path.write_bytes(whole)
        refusals = [outcome for outcome in outcomes if isinstance(outcome, str)]
        assert len(refusals) >= 15
        assert all(refusal.startswith(str(tmp_path)) for refusal in refusals)


def test_the_damaged_cases_are_refused_by_name_or_lose_only_the_damaged_part(shared_case):
    path = shared_case("markers/damaged/crashes-h5py.h5ad")
    assert read(path).startswith(f"{path}: The file is damaged")
    with opened(shared_case("markers/damaged/attribute-error.h5ad")) as file:
        assert "Left out the embedding 'df'. The file is damaged" in file.notes[-1]


def test_a_folder_its_parent_or_its_matrix_stands_for_the_three_files(tmp_path):
    paths, expected = samples.tenx_folder(tmp_path)
    assert read(paths[0].parent) == read(tmp_path) == read(paths[2]) == expected
    assert "barcodes.tsv is missing" in read(*paths[1:])
    paths[0].rename(paths[0].with_name("a_barcodes.tsv.gz"))
    paths[0].with_name("b_barcodes.tsv").touch()
    assert "several barcodes files" in read(paths[0].parent)


def test_genomes_with_different_cells_are_refused(tmp_path):
    [path], _ = samples.tenx_two_genomes(tmp_path)
    with h5py.File(path, "r+") as file:
        file["mm10/barcodes"][0] = b"AAAA"
    assert "hold different cells" in read(path)


def test_symbols_are_the_default_and_umap_comes_first(tmp_path):
    [path], _ = samples.h5ad_with_ensembl_index(tmp_path)
    with opened(path) as file:
        info, _ = file.matrices
        assert file.embeddings[0] == "X_umap"
        assert file.gene_name_columns(info) == ("feature_name", "index")
        assert file.expression(info, "index").gene_names == samples.IDS[:2] + samples.IDS[3:7]
        with pytest.raises(InputError, match=r"'symbol'. Choose from 'index', 'feature_name'"):
            file.expression(info, "symbol")


def test_orientation_is_asked_for_unless_something_settles_it(tmp_path):
    (path := tmp_path / "m.csv").write_text(",a,b,c\nx,1,0,2\ny,0,3,0\n")
    with pytest.raises(AmbiguousOrientationError, match="--orientation") as question:
        opened(path)
    assert question.value.row_names == ["x", "y"]
    assert opened(path, orientation="cells-in-rows").cell_names == ["x", "y"]
    file = opened(path, barcodes=["b", "c"])
    assert file.cell_names == ["a", "b", "c"]
    assert "genes in rows, because the columns are named by the label table" in file.notes[0]
    with pytest.raises(AmbiguousOrientationError):
        opened(path, barcodes=["a", "x"])


@pytest.mark.parametrize(
    "content",
    [
        '\ufeff"",a,b\r\n"x",1.5,0\r\n"y","0",2\r\n',
        "Counts,,\n\ngene,a,b\nx,1.5,0\n,,\ny,0,2",
        "gene , a , b,\n x , 1.5 , 0,\n y , 0 , 2,\n",
        "```\ngene,a,b\n,-,-\nx,1.5,0\ngene,a,b\ny,0,2\nMade on Monday\n```",
        "sep=;\n;a;b\nx;1,5;0\ny;0;2\n",
        "id\tsymbol\ta\tb\nENSG00000001\tx\t15e-1\t0\nENSG00000002\ty\t0\t2\n",
    ],
)
def test_a_matrix_as_spreadsheets_save_it(tmp_path, content):
    (path := tmp_path / "m.csv").write_bytes(content.encode())
    file = opened(path, orientation="genes-in-rows")
    expression = file.expression(file.matrices[0])
    assert (file.cell_names, expression.gene_names) == (["a", "b"], ["x", "y"])
    np.testing.assert_array_equal(asyncio.run(densify(expression.matrix)), [[1.5, 0], [0, 2]])


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"], ids=repr)
def test_every_encoding_is_read_across_seams(tmp_path, monkeypatch, encoding, newline):
    # In UTF-16, half of each Ċ and ਊ is the byte of a line feed.
    genes = [f"gène{n}{'' if encoding == 'cp1252' else 'Ċਊ𝛃'}" for n in range(8)]
    frame = samples.FRAME.set_axis(genes, axis=1).T
    text = ("" if encoding == "cp1252" else "\ufeff") + frame.to_csv(lineterminator=newline)
    (path := tmp_path / "m.csv").write_bytes(text.encode(encoding))
    for size in (1, 7, 100):
        monkeypatch.setattr(streams, "CHUNK_BYTES", size)
        assert read(path) == samples.expect(samples.named(samples.COUNTS, samples.CELLS, genes))


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_10x_lists_as_windows_saves_them(tmp_path, encoding):
    paths, _ = samples.tenx_folder(tmp_path)
    [features] = [path for path in paths if "features" in path.name]
    features.write_bytes("".join(f"id{n}\tgène{n}\r\n" for n in range(8)).encode(encoding))
    assert read(*paths)["matrices"][0][0] == [f"gène{n}" for n in range(8)]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b",a,b\nx,1,2\n\ny,NA,2\n", "Line 4 has 'NA' under 'a'"),
        (b",a,b\nx,1,2\ny,,2\n", "Line 3 has nothing under 'a'"),
        (b",a,b\nx,1,2\ny,1\n", "Line 3 has 1 values"),
        (b',a,b\nx,1,"2\ny,1,2\n', "Line 2 opens a quote"),
        (b',a,b\nx,"1","2"\ny,"1","2', "Line 3 opens a quote"),
        (b",a,b\nx,1,2\ny,1," + b"9" * 20, "Line 3 has a number that is too long"),
        (b"\ta\tb\nx\t1,234\t2\ny\t1\t2\n", "'1,234'"),
        (b";a;b\nx;1.234;2\ny;15;2\n", "'1.234' could"),
        (b",a,b\nx,1,2\ny,1,2\nz", "Line 4 has 0 values"),
        (b",a,b\nx,1,2\ny,ND,2\nz,1,2", "Line 3 has 'ND' under 'a'"),
        (b"Barcode,Cluster\nAAACCTGAGAAGGCCT-1,1\nAAACCTGAGACAGACC-1,2", "a table of labels"),
        (b"a,b,c\n0,1,2\n0,1,2\n", "no first column"),
        (b"x,0,0\ny,1,2\n", "no header"),
        (b",a,b\nx,1,2\n\0\0", "not a matrix"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_text_is_refused_with_its_cause(tmp_path, content, cause):
    (path := tmp_path / "m.csv").write_bytes(content)
    assert cause in read(path)


@pytest.mark.parametrize("name", ["10x folder", "csv"])
def test_text_past_the_limit_is_refused(tmp_path, monkeypatch, name):
    monkeypatch.setattr(streams, "MAX_STORED", 10)
    assert "over 10 non-zero values" in read(*samples.GENERATED[name](tmp_path)[0])
