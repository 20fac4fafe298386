import random
import re

import pytest
from Bio import SeqIO
from Bio.Data.CodonTable import unambiguous_dna_by_id
from Bio.Seq import Seq, reverse_complement
from Bio.SeqFeature import Location, SeqFeature
from Bio.SeqRecord import SeqRecord

from support.changes import changes, invented
from tilewave.alignment.changes.annotation import Annotation
from tilewave.alignment.changes.records import Change, Side
from tilewave.formats.sequences.records import read_sequences
from tilewave.host.files import from_path

REGIONS = {
    "plain": ("31..120", {}),
    "overlap": ("complement(101..190)", {"transl_table": ["2"]}),
    "spliced": ("complement(join(201..231,261..319))", {"transl_table": ["11"]}),
    "slipped": ("join(331..360,360..419)", {}),
    "partial": ("<431..492", {"codon_start": ["3"], "transl_table": ["6"]}),
    "origin": ("join(561..600,1..20)", {}),
}


def annotated(letters, regions):
    record = SeqRecord(Seq(letters), "made", annotations={"molecule_type": "DNA"})
    for name, (place, qualifiers) in regions.items():
        location = Location.fromstring(place, len(letters))
        record.features.append(
            SeqFeature(location, "CDS", qualifiers={"gene": [name]} | qualifiers)
        )
    return record


def residues(feature, letters, first_is_start):
    table = int(feature.qualifiers.get("transl_table", [1])[0])
    bases = feature.extract(Seq(letters))[int(feature.qualifiers.get("codon_start", [1])[0]) - 1 :]
    found = str(bases[: len(bases) // 3 * 3].translate(table))
    return ("M" + found[1:]) if first_is_start and is_start(bases[:3], table) else found


def is_start(codon, table):
    return str(codon) in unambiguous_dna_by_id[table].start_codons


def expected_changes(record, mutant):
    """Return each gene's changed residues, by Biopython's translation of the whole mutant."""
    found = set()
    for feature in (each for each in record.features if each.type == "CDS"):
        notes = feature.qualifiers
        has_start = notes.get("transl_table") == ["11"]
        has_start = has_start and is_start(feature.extract(record.seq)[:3], 11)
        pair = (residues(feature, str(letters), has_start) for letters in (record.seq, mutant))
        name = (notes.get("gene") or notes["locus_tag"])[0]
        found |= {
            (name, f"{a}{at}{b}") for at, (a, b) in enumerate(zip(*pair, strict=True), 1) if a != b
        }
    return found


def listed_changes(rows):
    found = set()
    for row in rows:
        for gene, name, effect in zip(
            *(text.split(";") for text in (row.gene, row.protein_change, row.effect)), strict=True
        ):
            if parts := re.fullmatch(r"(\D)\d+(\D)", name):
                usual = (
                    "stop" if parts[2] == "*" else "stop lost" if parts[1] == "*" else "missense"
                )
                assert effect in (("silent",) if parts[1] == parts[2] else (usual, "start lost"))
                found |= {(gene, name)} if effect != "silent" else set()
            elif name:
                # A base that the ribosome reads twice changes two residues.
                a, first, b, second, c, d = re.fullmatch(
                    r"(\D)(\d+)_(\D)(\d+)delins(.)(.)", name
                ).groups()
                found |= {(gene, a + first + c), (gene, b + second + d)}
    return found


def mutated(letters, count, seed):
    chance, changed = random.Random(seed), list(letters)
    for at in chance.sample(range(len(letters) - 2), count):
        for place in (at, at + chance.randrange(3)):
            changed[place] = chance.choice("ACGT")
    return "".join(changed)


def described(path, mutants):
    """The search is left out, so that thousands of changes are cheap."""
    [record] = read_sequences(from_path(path))
    annotation = Annotation(Side(record, "dna", True), None)
    for mutant in mutants:
        pairs = enumerate(zip(record.letters, mutant, strict=True))
        yield annotation.describe(
            [Change(i, i + 1, "substitution", a, b) for i, (a, b) in pairs if a != b]
        )


@pytest.mark.parametrize("format", ["genbank", "embl"])
def test_mutants_of_a_made_up_record_agree_with_biopython(tmp_path, format):
    record = annotated(invented(600, 7), REGIONS)
    SeqIO.write(record, tmp_path / "made", format)
    mutants = [mutated(str(record.seq), 12, seed) for seed in range(60)]
    for mutant, rows in zip(mutants, described(tmp_path / "made", mutants), strict=True):
        assert listed_changes(rows) == expected_changes(record, mutant)
    for target in (record, tmp_path / "made"):
        rows = changes(reverse_complement(mutants[0]), target)
        assert listed_changes(rows) == expected_changes(record, mutants[0])


def test_mutants_of_a_real_plasmid_agree_with_biopython(shared_data):
    path = shared_data("sequences/NC_005816.gb")
    record = SeqIO.read(path, "genbank")
    mutants = [mutated(str(record.seq), 150, seed) for seed in range(20)]
    for mutant, rows in zip(mutants, described(path, mutants), strict=True):
        assert listed_changes(rows) == expected_changes(record, mutant)


#       M   K   D   H   V   W   E   F   *
GENE = "ATG AAA GAT CAT GTC TGG GAG TTC TAA"


@pytest.mark.parametrize("strand", [1, -1])
def test_each_effect_is_named(strand):
    cases = {
        "ATG AAA GAT GTC TGG GAG TTC TAA": ("H4del", "in-frame"),
        "ATG AAA GAT CAC TGG GAG TTC TAA": ("V5del", "in-frame"),
        "ATG AAA GAT CAT CCC GTC TGG GAG TTC TAA": ("H4_V5insP", "in-frame"),
        "ATG AAA GAT CGG GAG TTC TAA": ("H4_W6delinsR", "in-frame"),
        "ATG AAA GAT CAT TAG GTC TGG GAG TTC TAA": ("V5*", "stop"),
        "ATG AAA AGA TCA TGT CTG GGA GTT CTA A": ("D3fs", "frameshift"),
        "ATG AAA GAT CAT GTC TGA GAG TTC TAA": ("W6*", "stop"),
        "ATG AAA GAT CAT GTC TGG GAG TTC CAA": ("*9Q", "stop lost"),
        "CTG AAA GAT CAT GTC TGG GAG TTC TAA": ("M1L", "start lost"),
        "ATG AAA GRT CAT GTC TGG GAG TTC TAA": ("D3G", "missense"),
        "ATG AAA CNT CAT GTC TGG GAG TTC TAA": ("D3X", "unknown"),
        "ATG AAA GAT CAT GTA TGG GAG TTC TAA": ("V5V", "silent"),
        # One A fewer in the run that holds the stop codon's, or the start codon's, harms neither.
        "ATG AAA GAT CAT GTC TGG GAG TTC TA": ("", ""),
        "TG AAA GAT CAT GTC TGG GAG TTC TAA": ("", ""),
        "": ("", "gene lost"),
    }
    turn = str if strand > 0 else reverse_complement
    before, after = invented(98, 8) + "CA", "AC" + invented(98, 9)

    def whole(gene):
        return turn(before + gene.replace(" ", "") + after)

    place = "101..127" if strand > 0 else "complement(101..127)"
    queries = {gene or "none": whole(gene) for gene in cases}
    queries["none"] = turn(before[:-9] + after[9:])
    rows = changes(queries, annotated(whole(GENE), {"g": (place, {})}))
    found = [(row.protein_change, row.effect) for row in rows if row.kind != "unknown"]
    assert found == list(cases.values())


def test_the_chosen_code_yields_to_a_regions_own_and_exceptions_hold():
    letters = invented(30, 10) + "ATGTGGTGAAAATAA" + invented(30, 11)
    query = letters.replace("ATGTGGTGA", "ATGTGATGT")
    regions = {
        "bare": ("31..45", {"transl_except": ["(pos:37..39,aa:Sec)"]}),
        "own": ("31..45", {"transl_table": ["11"]}),
        "split": ("join(31..35,43..45)", {"transl_table": ["11"]}),
    }
    rows = changes(query, annotated(letters, regions), genetic_code=4)
    assert [(row.protein_change, row.effect) for row in rows] == [
        ("W2W;W2*;", "silent;stop;splice site"),
        ("U3C;*3C", "missense;stop lost"),
    ]
