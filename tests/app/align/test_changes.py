import pytest
from Bio.Seq import reverse_complement

import tilewave
from support.changes import invented, substituted
from support.traces import abif_bytes
from tilewave.alignment.result import changes_of, clone_of
from tilewave.app.align.changes import ChangeView, columns_of
from tilewave.app.align.target_map import describe_map
from tilewave.app.align.traces import describe_base
from tilewave.app.table import Query
from tilewave.core.hits import HitColumns

PARTS = [invented(40, seed) for seed in range(4)]
# Letters unlike their neighbours leave each gap only one place.
TARGET = "{}A{}CC{}CGGGGGGGC{}".format(*PARTS)
QUERY = "{}C{}CTTC{}CC{}".format(*PARTS)


@pytest.mark.parametrize("turn", [str, reverse_complement])
def test_changes_are_listed_found_and_located(turn):
    result = tilewave.align(turn(QUERY), TARGET + invented(30, 5), backend="cpu")
    view = ChangeView.of_hits(changes_of(result), [0], True)
    assert view.table.page(Query(0, 9))["rows"] == [
        ["41", "substitution", "A→C", ""],
        ["82", "insertion", "+TT", ""],
        ["125", "deletion", "−7", ""],
        ["173", "unknown", "30 letters", "not covered"],
    ]
    found = [at for at in range(173) if view.table.page(Query(0, 9, search=str(at)))["n_rows"]]
    assert found == [41, 82, *range(125, 132)]
    spans = [columns_of(change, result[0]) for change in view.changes[:3]]
    shown = [HitColumns(result[0]).rows(span.start, span.stop).operations for span in spans]
    assert shown == ["X", "II", "D" * 7]
    [read] = describe_map(view, [0, 100])["reads"]
    assert read["marks"] == [("change", 0.4, 0.41), ("change", 0.82, 0.83)]


@pytest.mark.parametrize("turn", [str, reverse_complement])
def test_a_trace_peaks_under_each_of_its_letters_in_step_with_the_target(tmp_path, turn):
    read = substituted(TARGET, 120)[:124] + TARGET[131:]
    (tmp_path / "read.ab1").write_bytes(abif_bytes(turn(read), noisy_ends=20))
    found = describe_base(
        clone_of(tilewave.align(tmp_path / "read.ab1", TARGET, backend="cpu")), 124
    )
    [row] = found["reads"]
    letters = sorted(row["letters"], key=lambda each: each[1])
    assert "".join(each[0] for each in letters) == read[110:124] + "–" * 7 + read[124:132]
    assert [each[1] for each in letters] == [each[1] for each in found["target"]["letters"]]
    curves = row["curves"]
    for letter, share, _ in letters:
        at = round(share * (len(curves["A"]) - 1))
        assert letter in ("–", max(curves, key=lambda base: curves[base][at]))
