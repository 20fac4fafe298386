"""R's files, against what R itself reads from them and what Seurat finds in them."""

import asyncio
import bz2
import gzip
import lzma
import struct
import tracemalloc

import numpy as np
import pandas as pd
import pytest

from support import r_samples as samples
from support.expression_snapshot import read_or_refusal
from tilewave.cli.main import main
from tilewave.formats.expression.opening import open_expression, sort_dropped
from tilewave.formats.expression.progress import share_reporter
from tilewave.formats.expression.r import numbers, parser
from tilewave.host.files import from_path
from tilewave.markers.input.matrix_choice import choose_matrix
from tilewave.markers.options import MarkerOptions

FOLDER = samples.FOLDER
HEADER = b"X\n" + struct.pack(">3i", 2, 0x40202, 0x20300)


def read(path):
    return asyncio.run(read_or_refusal([from_path(path)]))


def opened(path, **options):
    return asyncio.run(open_expression([from_path(path)], **options))


def unpacked(name):
    packed = (FOLDER / name).read_bytes()
    return {0x1F: gzip, ord("B"): bz2, 0xFD: lzma}[packed[0]].decompress(packed)


def markers(tmp_path, path, *flags):
    assert not main(["markers", str(path), *flags, "--backend", "cpu", "-o", f"{tmp_path}/m.csv"])
    return pd.read_csv(tmp_path / "m.csv", dtype={"group": str})


@pytest.mark.parametrize("name", samples.READ_BY_R)
def test_every_object_reads_as_in_r_across_seams(monkeypatch, name):
    assert read(FOLDER / name) == samples.expected(name)
    monkeypatch.setattr(parser, "_VALUES_PER_PIECE", 100)
    monkeypatch.setattr(numbers, "_LONGEST_UNROUNDED", 64)
    assert read(FOLDER / name) == samples.expected(name)


@pytest.mark.parametrize("pack", [bytes, gzip.compress, bz2.compress, lzma.compress])
def test_any_packing_is_read_under_any_name_and_gzipped_again(tmp_path, pack):
    for content in (once := pack(unpacked("listed.rds")), gzip.compress(once)):
        (path := tmp_path / "download").write_bytes(content)
        assert read(path) == samples.expected("listed.rds")


@pytest.mark.parametrize("name", [k for k, v in samples.READ_BY_R.items() if v["markers"]])
def test_the_preset_gives_what_findmarkers_does(tmp_path, name):
    found = markers(tmp_path, FOLDER / name, "--preset", "seurat").query("group == 'B'")
    expected = pd.DataFrame(samples.READ_BY_R[name]["markers"]).set_index("_row")
    found = found.set_index("names").loc[expected.index]
    np.testing.assert_allclose(found["pvals"], expected["p_val"], rtol=1e-6)
    np.testing.assert_allclose(found["pvals_adj"], expected["p_val_adj"], rtol=1e-6)
    if name != "integrated.rds":
        np.testing.assert_allclose(found["logfoldchanges"], expected["avg_log2FC"], atol=1e-5)


@pytest.mark.parametrize("name", ["pbmc_small_v3assay.rds", "pbmc_small_assay5_split.rds"])
def test_the_public_objects_give_seurats_table(tmp_path, shared_data, name):
    found = markers(tmp_path, shared_data(f"expression/r/{name}"), "--preset", "seurat")
    table = shared_data("expression/r/seurat551_FindAllMarkers_unfiltered.csv")
    expected = pd.read_csv(table, dtype={"cluster": str})
    both = expected.merge(found, left_on=["cluster", "gene"], right_on=["group", "names"])
    assert len(both) == len(expected)
    np.testing.assert_allclose(both["pvals"], both["p_val"], rtol=1e-6)
    np.testing.assert_allclose(both["logfoldchanges"], both["avg_log2FC"], atol=1e-5)


def test_the_public_pipeline_is_grouped_by_its_identities(tmp_path, shared_data):
    found = markers(tmp_path, shared_data("expression/r/pipeline.rds"), "--preset", "seurat")
    best = found.query("group == 'T cells'").set_index("names").loc["TYMP"]
    # From FindAllMarkers of Seurat 5.5.1.
    assert (best["pvals"], best["logfoldchanges"]) == pytest.approx(
        (5.5711871e-16, 4.8066384), rel=1e-6, abs=0
    )


@pytest.mark.parametrize(
    ("name", "normalize", "matrix", "normalizes", "base", "grouping"),
    [
        ("split.rds", None, "RNA/data", False, None, "active.ident"),
        ("split.rds", True, "RNA/counts", True, None, "active.ident"),
        ("counts_only.rds", None, "RNA/counts", True, None, "active.ident"),
        ("sct.rds", None, "SCT/data", False, None, "active.ident"),
        ("sct_unequal.rds", None, "RNA/counts", True, None, "active.ident"),
        ("experiment.rda", None, "logcounts", False, 2, "label"),
        ("sparse.rds", None, "X", True, None, None),
    ],
)
def test_the_defaults_are_the_objects_own(name, normalize, matrix, normalizes, base, grouping):
    file = opened(FOLDER / name)
    chosen = asyncio.run(choose_matrix(file, MarkerOptions(normalize=normalize)))
    assert (chosen.info.name, chosen.treatment.normalizes) == (matrix, normalizes)
    assert (chosen.treatment.log_base, file.default_grouping) == (base, grouping)


def test_layers_go_by_short_names_and_levels_keep_their_order():
    file = opened(FOLDER / "sct.rds")
    asked = (None, "counts", "RNA", "RNA/counts")
    found = [file.matrix_info(layer).name for layer in asked]
    assert found == ["SCT/data", "SCT/counts", "RNA/data", "RNA/counts"]
    assert opened(FOLDER / "experiment.rda").labels("type").names == ("T", "unused", "NK", "B")


@pytest.mark.parametrize(
    ("name", "note"),
    [
        ("workspace.RData", "only the largest is used: 'old'. For 'small'"),
        ("versions.rds", "only the largest is used: 'all'. For 'part'"),
        ("sketch.rds", "holds 27 of the object's 36 cells"),
        ("split.rds", "Left out: 'few/counts'. It lacks some of the cells."),
        ("experiment.rda", "Left out: 'delayed'."),
        ("integrated.rds", "batch-corrected"),
        ("sct_unequal.rds", "so 'RNA' is used. To test it, run PrepSCTFindMarkers()"),
    ],
)
def test_what_is_left_out_or_doubtful_is_said(name, note):
    assert note in " ".join(opened(FOLDER / name).notes)


def test_a_list_of_samples_is_joined():
    found, whole = read(FOLDER / "samples.rds"), samples.expected("listed.rds")
    assert (found["cells"], found["matrices"]) == (whole["cells"], whole["matrices"])
    assert found["labels"]["sample"] == ["first"] * 20 + ["second"] * 16
    assert found["labels"]["active.ident"] == whole["labels"]["active.ident"]


def test_a_data_frame_in_a_file_of_its_own_is_a_label_table(tmp_path):
    files = [from_path(FOLDER / name) for name in ("sparse.rds", "about.rds")]
    assert (
        asyncio.run(read_or_refusal(files))["labels"] == samples.expected("loose.RData")["labels"]
    )
    files.append(from_path(FOLDER / "frame.rds"))
    assert [sort_dropped([file], ()) for file in files] == [["data"], ["labels"], ["data"]]
    flags = "--labels", str(FOLDER / "about.rds"), "--groupby", "day"
    found = markers(tmp_path, FOLDER / "sparse.rds", *flags)
    assert set(found["group"]) == {"2024-03-01", "2024-03-02"}


def test_what_cannot_be_opened_is_named(tmp_path):
    assert "lie in another file, which BPCells reads" in read(FOLDER / "on_disk.rds")
    assert "What it holds is of class 'data.frame'" in read(FOLDER / "table.rds")
    for content, cause in ((b"A\n3\n262658\n", "ascii = TRUE"), (b"\x28\xb5\x2f\xfd", "zstd")):
        (path := tmp_path / "cells.rds").write_bytes(content)
        assert cause in read(path)


def test_scaled_data_is_never_held_and_values_are_narrow_and_held_once(monkeypatch):
    monkeypatch.setattr(parser, "_VALUES_PER_PIECE", 200)
    monkeypatch.setattr(numbers, "_LONGEST_UNROUNDED", 64)
    top = asyncio.run(parser.read_r_value(from_path(FOLDER / "split.rds"), share_reporter()))
    layers = top["assays"].item("RNA")["layers"].named()
    assert not layers["scale.data"].numbers
    counts, data = layers["counts.α"], layers["data.α"]
    assert counts["i"].numbers.pieces[0] is data["i"].numbers.pieces[0]
    kinds = [layer["x"].numbers.pieces[0].dtype for layer in (counts, data)]
    assert kinds == [np.uint8, np.float32]


def test_an_object_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(numbers, "MAX_HELD_BYTES", 10_000)
    assert "the limit here for an R file" in read(FOLDER / "split.rds")


def test_opening_reports_its_progress(monkeypatch):
    monkeypatch.setattr(parser, "_SECONDS_PER_REPORT", 0)
    heard = []
    opened(FOLDER / "sparse.rds", progress=heard.append)
    assert heard[-1].fraction == 1


@pytest.mark.parametrize(
    "name",
    [
        "merged.rds",
        "counts_only.rds",
        "experiment.rda",
        "workspace.RData",
        "sparse.rds",
        "loose.RData",
        "about.rds",
    ],
)
def test_cut_or_corrupt_files_give_a_message_or_open(tmp_path, name):
    random, path = np.random.default_rng(0), tmp_path / name
    packed, plain = (FOLDER / name).read_bytes(), unpacked(name)
    for whole in (packed, plain):
        for at in random.integers(1, len(whole), 3):
            path.write_bytes(whole[:at])
            assert read(path).startswith(f"{path}: ")
    words = [struct.pack(">i", n) for n in (0, 1, 2, 13, 16, 19, 254, -1, 2**31 - 1, -(2**31))]
    for whole in [packed] * 4 + [plain] * (6 if name == "workspace.RData" else 20):
        at, word = random.integers(len(whole) - 4), words[random.integers(len(words))]
        path.write_bytes(whole[:at] + word + whole[at + 4 :])
        outcome = read(path)
        assert isinstance(outcome, dict) or outcome.startswith(f"{path}: ")


@pytest.mark.parametrize("kind", [13, 14, 16, 19, 24])
def test_a_false_length_takes_no_memory(tmp_path, kind):
    (path := tmp_path / "a.rds").write_bytes(HEADER + struct.pack(">4i", kind, -1, 1 << 10, 0))
    tracemalloc.start()
    try:
        assert "damaged" in read(path)
        assert tracemalloc.get_traced_memory()[1] < 20 << 20
    finally:
        tracemalloc.stop()


def test_a_file_that_is_still_being_written_is_incomplete(tmp_path):
    whole = (FOLDER / "sparse.rds").read_bytes()
    (path := tmp_path / "a.rds").write_bytes(whole[:-100])
    file = from_path(path)
    path.write_bytes(whole)
    assert "incomplete" in asyncio.run(read_or_refusal([file]))


def test_endless_nesting_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(parser, "_MAX_DEPTH", 5000)
    (path := tmp_path / "a.rds").write_bytes(HEADER + struct.pack(">2i", 19, 1) * 6000)
    assert "nest without end" in read(path)
