import io
import random

import pandas as pd
import pysam
import pysam.bcftools
import pytest
from Bio.Seq import reverse_complement

import tilewave
from support.changes import applied, changes, invented, other_base, substituted
from tilewave.cli.main import main

TARGET = invented(900, 1)
CIRCLE = f">plasmid circular=true\n{TARGET}"


def brief(rows):
    return [(row.position, row.effect or row.kind) for row in rows]


def mutant(target, seed):
    chance, letters = random.Random(seed), target
    for at in sorted(chance.sample(range(30, len(target) - 30), 12), reverse=True):
        size = chance.choice([1, 1, 2, 3, 7])
        edits = [(1, other_base(letters[at])), (size, ""), (0, letters[at : at + size]), (0, "GT")]
        lost, added = chance.choice(edits)
        letters = letters[:at] + added + letters[at + lost :]
    return letters


def test_changes_rebuild_each_query_and_bcftools_finds_nothing_to_normalise(tmp_path):
    chance = random.Random(2)
    repeats = (invented(chance.choice([1, 2, 3]), n) * chance.choice([1, 1, 4]) for n in range(70))
    target = TARGET[:60] + "".join(repeats) + TARGET[60:120]
    queries = {f"q{seed}": mutant(target, seed) for seed in range(40)}
    given = {n: reverse_complement(q) if n[-1] in "13579" else q for n, q in queries.items()}
    result = tilewave.align(given, {"ref": target}, backend="cpu")
    table = pd.read_csv(io.StringIO("".join(result.text_chunks("changes"))), sep="\t")
    assert table.fillna("").values.tolist() == result.changes().values.tolist()
    for name, rows in table.groupby("query"):
        assert applied(list(rows.itertuples()), target) == queries[name]

    vcf, fasta = tmp_path / "all.vcf", tmp_path / "ref.fa"
    vcf.write_text("".join(result.text_chunks("vcf")))
    fasta.write_text(f">ref\n{target}\n")
    normal = pysam.bcftools.norm("--check-ref", "e", "-f", str(fasta), str(vcf))
    records = [
        [line for line in t.splitlines() if line[0] != "#"] for t in (normal, vcf.read_text())
    ]
    assert records[0] == records[1]
    with pysam.VariantFile(vcf) as file:
        records = list(file)
    for name, letters in queries.items():
        rebuilt = target
        for record in reversed(records):
            if record.samples[name]["GT"] == (1,):
                rebuilt = rebuilt[: record.start] + record.alts[0] + rebuilt[record.stop :]
        assert rebuilt == letters


@pytest.mark.parametrize(("turn", "alignments"), [(reverse_complement, 1), (str, "all")])
def test_large_events_hide_nothing(turn, alignments):
    base, extra = substituted(TARGET, 40, 860), invented(500, 3)
    queries = {
        "deletion": base[:120] + base[780:],
        "insertion": base[:150] + extra + base[150:],
        "replacement": base[:400] + extra[:130] + base[480:],
        "duplication": base[:500] + base[200:],
    }
    found = changes({n: turn(q) for n, q in queries.items()}, TARGET, alignments=alignments)
    for name, letters in queries.items():
        rows = [row for row in found if row.query == name]
        assert applied(rows, TARGET) == letters
        middle = "deletion" if name == "deletion" else "insertion"
        assert [row.kind for row in rows] == ["substitution", middle, "substitution"]


@pytest.mark.parametrize(
    ("start", "stop", "alignments"), [(100, 800, 1), (400, 500, "all"), (430, 470, 1)]
)
def test_an_inversion_is_one_row_beside_the_changes_in_it(start, stop, alignments):
    base = substituted(TARGET, 40, 450, 860)
    query = base[:start] + reverse_complement(base[start:stop]) + base[stop:]
    result = tilewave.align(query, TARGET, alignments=alignments, backend="cpu")
    first, turned, *rest = result.changes().itertuples()
    assert brief([first, *rest]) == [(at, "substitution") for at in (40, 450, 860)]
    assert turned.effect == "inversion"
    assert (
        applied([turned], TARGET)
        == TARGET[:start] + reverse_complement(TARGET[start:stop]) + TARGET[stop:]
    )
    assert "<INV>" in "".join(result.text_chunks("vcf"))


def test_a_moved_block_is_named():
    base = substituted(TARGET, 100)
    substitution, moved = changes(base[300:] + base[100 - 20 : 300], TARGET + invented(99, 7))[1:3]
    assert (substitution.position, moved.position) == (100, 900)
    assert (moved.kind, moved.alt, moved.effect) == ("insertion", "81..300", "moved")


@pytest.mark.parametrize("n_unread", [600, 100, 640])
def test_a_run_of_n_is_unknown_whatever_its_length(n_unread):
    base = substituted(TARGET, 60, 840)
    rows = changes("N" * 20 + base[20:150] + "N" * n_unread + base[750:880], TARGET)
    assert brief(rows) == [
        (1, "unread"),
        (60, "substitution"),
        (151, "unread"),
        (840, "substitution"),
        (881, "not covered"),
    ]
    assert [len(row.ref) for row in rows] == [20, 1, 600, 1, 20]


@pytest.mark.parametrize("target", [TARGET, CIRCLE])
def test_an_origin_or_an_end_hides_nothing(target):
    positions = (1, 300, 301, 899)
    base = substituted(TARGET, *positions)
    turned = base[300:] + base[:300]
    lost = TARGET[300:890] + TARGET[12:300]
    found = changes(f">a\n{base}\n>b\n{turned}\n>c circular=true\n{turned}\n>d\n{lost}", target)
    assert brief(found[:12]) == [(at, "substitution") for at in positions] * 3
    assert applied(found[12:], TARGET) == TARGET[12:890]


def test_a_gap_that_is_too_near_an_end_to_pay_for_itself_is_one_change():
    target, extra = TARGET[:300], invented(100, 9)
    whole = {
        "short": target[:4] + target[7:290] + target[295:],
        "added": target[:6] + extra[:3] + target[6:294] + extra[:10] + target[294:],
        "long": target[:14] + target[100:285] + extra + target[285:],
    }
    part = target[20:200] + target[240:252]
    queries = whole | {f"{name}_rc": reverse_complement(q) for name, q in whole.items()}
    found = changes(queries | {"part": part, "foreign": target[:200] + extra[:12]}, target)
    for name in queries:
        rows = [row for row in found if row.query == name]
        assert [row.kind in ("insertion", "deletion") for row in rows] == [True, True]
        assert applied(rows, target) == whole[name.removesuffix("_rc")]
    assert applied([row for row in found if row.query == "part"], target) == part
    assert {row.kind for row in found if row.query == "foreign"} == {"unknown"}


def test_an_inversion_is_the_same_wherever_a_query_starts_and_ends():
    whole = TARGET[:300] + reverse_complement(TARGET[300:600]) + TARGET[600:]
    opened = whole[450:] + whole[:450]
    queries = [whole, opened, whole[250:650], whole[250:500], reverse_complement(whole[550:])]
    text = "".join(f">q{at}\n{letters}\n" for at, letters in enumerate(queries))
    rows = changes(f"{text}>stated circular=true\n{opened}", CIRCLE)
    known = [row for row in rows if row.kind != "unknown"]
    assert [applied([row], TARGET) for row in known] == [whole] * 6
    assert len({row[2:] for row in known}) == 1


def test_a_query_in_many_pieces_keeps_them_all():
    target = invented(2000, 10)
    starts = range(0, 2000, 250)
    # Each piece scores less than the one before, so it takes a round of its own to find.
    query = "".join(target[at : at + 60 - at // 125] for at in starts)
    kinds = [row.kind for row in changes(query, target, strand="plus")]
    assert kinds == ["deletion"] * 7 + ["unknown"]


def test_a_long_query_has_all_its_changes_with_no_option(tmp_path, monkeypatch):
    monkeypatch.setattr("tilewave.alignment.leftovers.MAX_QUERY_LETTERS", 500)
    base = substituted(TARGET[:300], 50, 250)
    query = base[:150] + invented(500, 11) + base[150:]
    result = tilewave.align({"q": query}, {"t": TARGET[:300]}, strand="plus", backend="cpu")
    assert len(result) == 1
    assert applied(list(result.changes().itertuples()), TARGET[:300]) == query
    paths = [tmp_path / name for name in ("q.fa", "t.fa", "changes.vcf")]
    paths[0].write_text(f">q\n{query}")
    paths[1].write_text(f">t\n{TARGET[:300]}")
    assert main(["align", *map(str, paths[:2]), "--backend", "cpu", "-o", str(paths[2])]) == 0
    assert paths[2].read_text() == "".join(result.text_chunks("vcf"))


def test_a_circle_that_lacks_a_stretch_at_its_own_origin_has_a_deletion():
    [row] = changes(f">q circular=true\n{TARGET[500:]}{TARGET[:300]}", CIRCLE)
    assert (row.kind, len(row.ref)) == ("deletion", 200)
    [row] = changes(TARGET[500:] + TARGET[:300], CIRCLE)
    assert (row.position, row.effect, len(row.ref)) == (301, "not covered", 200)


def test_an_insertion_that_a_circles_own_origin_cuts_is_one_change():
    added = invented(30, 8)
    rows = changes(
        f">q circular=true\n{added[20:]}{TARGET[300:]}{TARGET[:300]}{added[:20]}", CIRCLE
    )
    assert len(rows) == 1
    assert applied(rows, TARGET) == TARGET[:300] + added + TARGET[300:]


def test_mixed_bases_foreign_ends_and_genotypes(tmp_path):
    code = {"A": "R", "G": "R", "C": "Y", "T": "Y"}[TARGET[99]]
    queries = {
        "a b": TARGET[:99] + code + TARGET[100:],
        "c": substituted(TARGET, 700),
        "d": TARGET[:600]
        + invented(80, 4).replace(TARGET[600], "A" if TARGET[600] != "A" else "C"),
    }
    result = tilewave.align(queries, {"chr,1": TARGET}, backend="cpu")
    assert brief(result.changes().itertuples()) == [
        (100, "mixed"),
        (700, "substitution"),
        (600, "not aligned"),
        (601, "not covered"),
    ]
    (tmp_path / "a.vcf").write_text("".join(result.text_chunks("vcf")))
    with pysam.VariantFile(tmp_path / "a.vcf") as file:
        assert 'Query="d",Target="chr_1",Start=601,End=900,Reason="not covered"' in str(file.header)
        calls = [[sample["GT"] for sample in record.samples.values()] for record in file]
    assert calls == [[(0, 1), (0,), (0,)], [(0,), (1,), (None,)]]


def test_contigs_share_what_is_not_covered_and_a_repeat_in_a_plasmid_lists_nothing():
    plasmid = invented(300, 5) + substituted(TARGET[100:180], 40)
    queries = {"left": TARGET[:350], "right": TARGET[500:], "stray": invented(100, 6)}
    with pytest.warns(tilewave.TilewaveWarning, match="'stray'"):
        rows = changes(queries, {"chromosome": TARGET, "plasmid": plasmid})
    assert [row[:6] for row in rows] == [
        ("*", "chromosome", 351, "unknown", TARGET[350:500], "-"),
        ("*", "plasmid", 1, "unknown", plasmid, "-"),
        ("stray", "*", 0, "unknown", "-", queries["stray"]),
    ]


def test_global_ends_proteins_and_refusals():
    rows = changes(TARGET[5:100] + "G", TARGET[:100], mode="global")
    assert applied(rows, TARGET[:100]) == TARGET[5:100] + "G"
    protein = "MKWVTFISLLFLFSSAYSRGVFRRDAHKSEVAHRFKDLGEENFK"
    result = tilewave.align("D" + protein[1:].replace("RGV", "RWV"), protein, backend="cpu")
    assert result.changes()["protein_change"].tolist() == ["M1D", "G20W"]
    with pytest.raises(tilewave.InputError, match="VCF holds only DNA"):
        result.text_chunks("vcf")


def test_a_virus_genome_has_its_eight_substitutions(shared_data, tmp_path):
    folder, path = shared_data("sequences/annotated"), tmp_path / "changes.tsv"
    inputs = [str(folder / "UT-00536.fa"), str(folder / "ncov_reference_seq.gb")]
    assert main(["align", *inputs, "--strand", "plus", "--format", "changes", "-o", str(path)]) == 0
    table = pd.read_csv(path, sep="\t", keep_default_na=False)
    known = table[table.kind != "unknown"]
    assert " ".join(known.ref + known.position.astype(str) + known.alt) == (
        "C241T C1059T C3037T C11919T C14408T C21998T A23403G G25563T"
    )
    assert known.iloc[6, 6:].tolist() == ["S", "D614G", "missense"]
    assert table[table.kind == "unknown"].alt.str.count("N").sum() == 2168
