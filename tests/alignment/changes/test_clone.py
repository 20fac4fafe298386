import random

import pytest
from Bio import SeqIO
from Bio.Data.IUPACData import ambiguous_dna_values
from Bio.Seq import reverse_complement

import tilewave
from support.changes import applied, changes, invented, other_base, substituted
from support.traces import abif_bytes
from tilewave.cli.main import main

TARGET = invented(600, 20)


@pytest.fixture
def traces(tmp_path):
    def write(*reads, **options):
        paths = [tmp_path / f"read{number}.ab1" for number in range(len(reads))]
        for path, letters in zip(paths, reads, strict=True):
            path.write_bytes(abif_bytes(letters, noisy_ends=30, **options))
        return paths

    return write


def verdict(reads, target=TARGET):
    return tilewave.align(
        reads, {"plan": target} if target is TARGET else target, backend="cpu"
    ).verdict


def test_the_command_gives_a_verdict_with_no_flags(traces, tmp_path, capsys):
    clone = substituted(TARGET, 300)
    paths = traces(clone[50:400], reverse_complement(clone[250:550]))
    (tmp_path / "plan.fa").write_text(f">plan\n{TARGET}")
    assert main(["align", *map(str, paths), str(tmp_path / "plan.fa"), "--backend", "cpu"]) == 0
    said = capsys.readouterr().err
    assert "Trimmed 2 traces by quality, to 650 of 770 bases." in said
    assert "The clone differs from plan at 1 place." in said
    assert f"{TARGET[299]}→{clone[299]} at 300 (2 of 2 reads)" in said
    assert "2 reads cover 500 of 600 bases. Not covered: 1–50, 551–600." in said
    # The released command allowed options between its two files.
    assert main(["align", str(paths[0]), "--backend", "cpu", str(tmp_path / "plan.fa")]) == 0


def test_only_full_agreement_is_called_a_match(traces):
    assert "from end to end" in verdict(traces(TARGET[:400], TARGET[300:]))
    assert "not everywhere" in verdict(traces(TARGET[:200], TARGET[300:]))
    disputed = verdict(traces(substituted(TARGET, 350)[:400], TARGET[300:]))
    assert "do not settle" in disputed
    assert "at 350 (1 of 2 reads)" in disputed
    wrong_insert = verdict(traces(TARGET[:200] + invented(200, 21), TARGET[:150]))
    assert "do not settle" in wrong_insert
    assert "another insert would give, are in 'read0'" in wrong_insert
    assert "from elsewhere: 'read1'" in verdict(traces(TARGET, invented(200, 22)))


def test_a_poor_base_neither_shows_nor_denies_a_change(traces):
    clone = substituted(TARGET, 351)
    [row] = changes(traces(clone, poor=[350]), TARGET)
    assert (row.position, row.kind, row.effect) == (351, "unknown", "low quality")
    assert "Not covered: 351." in verdict(traces(clone, poor=[350]))
    assert "Not covered: 351." in verdict(traces(reverse_complement(TARGET), poor=[249]))
    assert "at 351 (1 of 1 read)" in verdict(traces(TARGET, clone[100:], poor=[350]))


@pytest.mark.parametrize("quality", [50, 0])
def test_a_double_peak_is_mixed(traces, quality):
    pair = {TARGET[199], other_base(TARGET[199])}
    code = {"AC": "M", "CG": "S", "GT": "K", "AT": "W"}["".join(sorted(pair))]
    paths = traces(TARGET[:199] + code + TARGET[200:], quality=quality)
    for reads in (paths, SeqIO.read(paths[0], "abi")):
        [row] = [each for each in changes(reads, TARGET) if each.kind != "unknown"]
        assert (row.position, row.kind, row.alt) == (200, "mixed", code)
    assert "Mixed or disputed" in verdict(paths)


def overlaid(first, second):
    codes = {frozenset(bases): code for code, bases in ambiguous_dna_values.items()}
    return "".join(codes[frozenset(pair)] for pair in zip(first, second, strict=False))


@pytest.mark.parametrize(("turn", "quality"), [(str, 50), (reverse_complement, 0)])
def test_peaks_that_turn_double_are_a_mixed_gap_or_else_leave_the_clone_unsettled(
    traces, turn, quality
):
    others = TARGET[:300] + TARGET[304:], TARGET[:300] + "GATTACA" + TARGET[300:]
    reads = [overlaid(turn(TARGET), turn(other)) for other in others]
    result = tilewave.align(traces(*reads, quality=quality), TARGET, backend="cpu")
    rows = result.changes().query("kind != 'unknown'")
    assert [(row.kind, applied([row], TARGET)) for row in rows.itertuples()] == [
        ("mixed", other) for other in others
    ]
    assert "do not settle" in result.verdict
    assert "".join(result.text_chunks("vcf")).count("0/1") == 2
    unrelated = overlaid(turn(TARGET), turn(TARGET)[:300] + invented(300, 24))
    assert "Peaks turn double at" in verdict(traces(unrelated, quality=quality))


def test_noisy_reads_outvote_their_errors():
    clone, chance = substituted(TARGET[:300], 150), random.Random(23)
    reads = [substituted(clone, *chance.sample(range(1, 301), 12)) for _ in range(20)]
    fastq = "".join(f"@r{n}\n{read}\n+\n{'.' * 300}\n" for n, read in enumerate(reads))
    lines = verdict(fastq).splitlines()
    assert lines[0] == "The clone differs from plan at 1 place."
    assert "at least 3 deep. Not covered: 301–600" in lines[-1]


def test_a_read_whose_error_disguises_a_deletion_does_not_deny_it():
    reads = [TARGET[:150] + TARGET[160 + max(n - 10, 0) : 300] for n in range(20)]
    fastq = "".join(f"@r{n}\n{read}\n+\n{'.' * len(read)}\n" for n, read in enumerate(reads))
    assert "Changed: −10 at" in verdict(fastq)


def test_other_input_has_no_verdict():
    assert verdict([TARGET[:200], TARGET[150:400]])
    assert not verdict([TARGET, substituted(TARGET, 9)])
    assert not verdict([TARGET[:25], TARGET[100:125]])
    assert not verdict(TARGET[:200])


def test_real_traces_agree_on_their_change_and_their_noise_is_not_mixed(shared_data):
    folder = shared_data("sequences/sanger")
    result = tilewave.align(
        sorted(folder.glob("sample*.ab1")), folder / "pearl_ref.fa", backend="cpu"
    )
    known = result.changes().query("kind != 'unknown'")
    assert sorted(known.position) == [2325, 2325, 2753, 3117]
    assert "mixed" not in set(known.kind)
    assert "at 2,325 (2 of 2 reads)" in result.verdict
