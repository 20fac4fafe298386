import random

import pandas as pd
import pysam
import pytest
from Bio import Align
from Bio.Align import substitution_matrices
from Bio.Seq import reverse_complement
from playwright.sync_api import expect

from support.align_tab import AlignTab
from support.changes import substituted
from support.traces import abif_bytes, snapgene_bytes
from tilewave.runtime.backends import TITLES

DNA = {"match_score": 2, "mismatch_score": -3, "open_gap_score": -7, "extend_gap_score": -2}
PROTEIN = {
    "substitution_matrix": substitution_matrices.load("BLOSUM62"),
    "open_gap_score": -12,
    "extend_gap_score": -1,
}
# The canvas's colour, at shares of its width and height.
COLOUR_AT = """(canvas, [x, y]) =>
  [...canvas.getContext("2d").getImageData(x * canvas.width, y * canvas.height, 1, 1).data]"""
FIELDS = ("Alignments per pair", "Top targets", "Match", "Mismatch", "Gap open", "Gap extend")


@pytest.fixture
def tab(cpu_app):
    """The tab on the shared page, which is left as it was found."""
    tab = AlignTab(cpu_app)
    yield tab
    tab.unfold("Scoring")
    tab.unfold("Advanced")
    for label in (*FIELDS, "Highest E-value"):
        tab.field(label).evaluate("(input) => { input.value = '' }")
    for label in ("Mode", "Strand (DNA)", "Matrix", "Topology"):
        tab.field(label).select_option(index=0)
    cpu_app.get_by_role("tab", name="Markers").click()


def invented(length, seed, letters="ACGT"):
    return "".join(random.Random(seed).choices(letters, k=length))


def best_score(query, target, scoring, mode="local"):
    return Align.PairwiseAligner(mode=mode, **scoring).score(target, query)


def number(text):
    return float(text.replace(",", ""))


def test_pasted_dna_is_aligned_shown_and_exported(app, backend):
    tab = AlignTab(app)
    target = invented(60, seed=1)
    query = target[:20] + target[23:]
    tab.paste(f">read\n{query.lower()}", target)
    expect(tab.side("Query")).to_contain_text("read, 57 letters")
    tab.run()
    expect(tab.panel).to_contain_text(f"Ran on {TITLES[backend]}")
    [hit] = tab.hits()
    assert number(hit["Score"]) == best_score(query, target, DNA)
    assert (hit["Gaps"], hit["Coverage"], hit["Target span"]) == ("3", "100.0%", "1–60")
    expect(tab.alignment).to_contain_text("---")
    assert [row[1] for row in tab.rows(tab.differences)] == ["deletion"]
    assert pd.read_csv(tab.save("Download CSV"))["score"].tolist() == [number(hit["Score"])]
    assert Align.read(tab.export("EMBOSS pair"), "emboss").length == 60
    with pysam.AlignmentFile(tab.export("SAM")) as sam:
        assert [read.query_sequence for read in sam] == [query]
    app.get_by_role("tab", name="Markers").click()


def test_the_example_is_explored_by_plot_and_differences(tab):
    tab.load_example()
    expect(tab.side("Query")).to_contain_text("Simulated example")
    tab.run()
    assert sorted(hit["Strand"] for hit in tab.hits()) == ["+", "+", "+", "−"]
    expect(tab.plot.locator("path")).to_have_count(4)
    canvas = tab.plot.locator("canvas")
    on_diagonal, on_inversion, elsewhere = (
        max(
            (canvas.evaluate(COLOUR_AT, [x, y + step / 200]) for step in range(-4, 5)),
            key=lambda colour: colour[3],
        )
        for x, y in [(0.2, 0.174), (0.4, 0.62), (0.9, 0.1)]
    )
    assert on_diagonal[2] > on_diagonal[0]
    assert on_inversion[0] > on_inversion[2]
    assert elsewhere[3] < min(on_diagonal[3], on_inversion[3]) / 2

    whole = tab.plot.locator("path").first.get_attribute("d")
    tab.plot.press("+")
    expect(tab.plot.locator("path").first).not_to_have_attribute("d", whole)
    tab.button("Fit the whole matrix").click()
    expect(tab.plot.locator("path").first).to_have_attribute("d", whole)

    tab.rows(tab.differences)
    tab.field("Search changes").last.fill("deletion")
    tab.rows(tab.differences)
    tab.differences.locator("tbody tr").last.click()
    expect(tab.alignment.locator("mark").first).to_be_in_viewport()
    # It lies beyond the inversion, in another hit.
    expect(tab.table.locator("tr[aria-current]")).to_contain_text("–1,800")

    tab.paste(invented(40, 9), invented(40, 9))
    expect(tab.field("Alignments per pair")).to_have_attribute("placeholder", "1")
    expect(tab.field("Alignments per pair")).to_have_value("")


def test_a_database_search_is_sorted_searched_and_chosen_from(tab, tmp_path):
    amino_acids = "ACDEFGHIKLMNPQRSTVWY"
    query = invented(90, 2, amino_acids)
    targets = {f"<b>p{n}</b>": invented(30, n + 10, amino_acids) + query[: 9 * n] for n in range(9)}
    (tmp_path / "one.fa").write_text(f">bait\n{query}\n")
    (tmp_path / "db.fa").write_text(
        "".join(f">{name} Kinase {name[4]}a\n{each}\n" for name, each in targets.items())
    )
    tab.choose(tmp_path / "one.fa", tmp_path / "one.fa")
    tab.drop(tmp_path / "db.fa", tab.file_input("Target"))
    expect(tab.side("Target")).to_contain_text("9 sequences")
    expect(tab.panel).to_contain_text("BLOSUM62")
    tab.field("Top targets").fill("4")
    tab.run()
    scores = {name: best_score(query, each, PROTEIN) for name, each in targets.items()}
    best = sorted(scores.items(), key=lambda item: -item[1])[:4]
    assert [(hit["Target"], number(hit["Score"])) for hit in tab.hits()] == best
    expect(tab.panel.get_by_text("Tile score", exact=True).last).to_be_visible()

    tab.panel.get_by_role("group", name="Rows").first.press("ArrowDown")
    expect(tab.panel.get_by_role("heading", name=f"bait against {best[1][0]}")).to_be_visible()
    tab.table.get_by_role("button", name="Target", exact=True).click()
    assert [hit["Target"] for hit in tab.hits()] == sorted(name for name, _ in best)
    tab.field("Search hits").fill("p7")
    assert [hit["Target"] for hit in tab.hits()] == ["<b>p7</b>"]
    tab.field("Search hits").fill("8A kinase")
    assert [hit["Description"] for hit in tab.hits()] == ["Kinase 8a"]
    expect(tab.panel.get_by_role("button", name="SAM", include_hidden=True)).to_be_disabled()


def test_a_database_of_many_records_is_searched_as_its_text(tab, tmp_path):
    query = invented(20, 2, "DEFHIKLMPQRSVWY")
    entries = [f">p{n}\nmk\n{query[n % 7]}L-E\n" for n in range(10_000)]
    entries[9_000] = f">p7 circular=true\n{query[:9]}\n{query[9:]}\n"
    (tmp_path / "one.fa").write_text(f">bait\n{query}\n")
    (tmp_path / "db.fa").write_text("".join(entries))
    tab.choose(tmp_path / "one.fa", tmp_path / "db.fa")
    expect(tab.side("Target")).to_contain_text(
        "10,000 sequences, 50,015 letters in all, 1 circular"
    )
    tab.field("Top targets").fill("1")
    tab.run()
    [hit] = tab.hits()
    assert (hit["Target"], number(hit["Score"])) == ("p7", best_score(query, query, PROTEIN))
    expect(tab.panel).to_contain_text("Several target records share a name: 'p7'")


def test_options_reach_the_run(tab, tmp_path):
    query, target = invented(40, 3), invented(50, 4)
    tab.paste(query, target)
    tab.unfold("Scoring")
    expect(tab.field("Gap open")).to_have_attribute("placeholder", "7")
    tab.field("Mode").select_option("global")
    tab.field("Strand (DNA)").select_option("plus")
    for label, value in zip(FIELDS[2:], ["5", "-4", "10", "0.5"], strict=True):
        tab.field(label).fill(value)
    tab.run()
    scoring = dict(zip(DNA, [5, -4, -10, -0.5], strict=True))
    assert number(tab.hits()[0]["Score"]) == best_score(query, target, scoring, "global")
    expect(tab.panel.locator(".hit-facts")).to_contain_text("E-value")

    rows = [f"{a} " + " ".join("9" if a == b else "-1" for b in "ACGT") for a in "ACGT"]
    (tmp_path / "nine.mat").write_text("\n".join(["  A C G T", *rows]))
    tab.field("Matrix file (NCBI format)").set_input_files(tmp_path / "nine.mat")
    expect(tab.field("Match")).to_be_hidden()
    tab.run()
    scoring |= {"match_score": 9, "mismatch_score": -1}
    assert number(tab.hits()[0]["Score"]) == best_score(query, target, scoring, "global")


def test_bad_input_and_cancelling_lose_nothing(tab, tmp_path):
    tab.paste("AAAAAAAA", "CCCCCCCC")
    tab.run()
    expect(tab.panel.get_by_role("heading", name="Nothing in common")).to_be_visible()
    expect(tab.button("Download CSV")).to_be_disabled()

    tab.paste("ACGTACGTAC", "ACGTACGTAC")
    tab.run()
    before = tab.hits()
    (tmp_path / "empty.fa").touch()
    tab.file_input("Query").set_input_files(tmp_path / "empty.fa")
    expect(tab.error).to_contain_text("empty.fa")
    tab.paste("ACGT?ACGT", "ACGTACGTAC")
    tab.button("Run").click()
    expect(tab.error).to_contain_text("'?'")
    expect(tab.field("Query text")).to_have_value("ACGT?ACGT")

    (tmp_path / "long.fa").write_text(f">long\n{invented(40_000, 5)}\n")
    tab.choose(tmp_path / "long.fa", tmp_path / "long.fa")
    tab.button("Run").click()
    expect(tab.panel.get_by_role("img", name="Tile scores so far")).to_be_visible()
    tab.button("Cancel").click()
    expect(tab.panel).to_contain_text("Cancelled.")
    assert tab.hits() == before
    expect(tab.out_of_date).to_be_visible()
    expect(tab.button("Download CSV")).to_be_disabled()


def test_a_result_fits_a_narrow_screen(tab):
    size = tab.page.viewport_size
    tab.paste(invented(200, 6), invented(200, 6))
    tab.run()
    tab.page.set_viewport_size({"width": 360, "height": 740})
    try:
        expect(tab.alignment.locator(".block")).to_have_count(7)
        assert tab.page.evaluate("document.documentElement.scrollWidth") == 360
    finally:
        tab.page.set_viewport_size(size)


def test_a_result_says_what_it_came_from_and_when_that_has_changed(tab, tmp_path):
    query, target = tmp_path / "my reads.fa", tmp_path / "genome.fa"
    query.write_text(f">read\n{invented(50, 7)}")
    target.write_text(f">genome\n{invented(90, 7)}")
    tab.choose(query, target)
    tab.field("Strand (DNA)").select_option("plus")
    tab.run()
    expect(tab.results).to_contain_text(
        "my reads.fa against genome.fa · DNA, local, +2/-3, gap open 7, extend 2, plus strand"
    )
    name = "my_reads_vs_genome_dna_local_+2-3_gaps7-2_plus.csv"
    assert tab.download_name("Download CSV") == name
    expect(tab.out_of_date).to_be_hidden()

    tab.field("Mode").select_option("global")
    expect(tab.out_of_date).to_be_visible()
    expect(tab.panel).not_to_contain_text("Finished.")
    expect(tab.button("Download CSV")).to_be_disabled()
    tab.field("Mode").select_option("local")
    expect(tab.out_of_date).to_be_hidden()
    assert tab.download_name("Download CSV") == name

    tab.field("Top targets").fill("1")
    tab.unfold("Scoring")
    tab.field("Gap open").fill("1")
    tab.button("Run").click()
    expect(tab.error).to_contain_text("less than gap extend")
    expect(tab.out_of_date).to_be_visible()
    tab.field("Gap open").fill("9")
    tab.run()
    expect(tab.out_of_date).to_be_hidden()
    assert tab.download_name("Download CSV").endswith("gaps9-2_plus_top1.csv")
    tab.drop(target, tab.file_input("Query"))
    expect(tab.out_of_date).to_be_visible()


def test_a_drop_never_destroys_work(tab, tmp_path):
    letters = invented(60, 8)
    tab.paste(letters, letters)
    tab.run()
    before = tab.hits()
    files = {
        "clusters.csv": "barcode,cluster\nAAACCTGAGAAGGCCT-1,B cells",
        "quote.md": "> To be,\nor not to be?",
        "titles.fa": ">a\n>b",
        "a.fa": f">a\n{letters[:40]}",
        "b.txt": f"b\t{letters[10:]}\nc\t{letters[30:]}",
    }
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    for names in (["clusters.csv"], ["quote.md"], ["a.fa", "titles.fa"]):
        tab.drop_several([tmp_path / name for name in names], tab.field("Query text"))
        expect(tab.error).to_contain_text(names[-1])
        expect(tab.field("Query text")).to_be_visible()
        expect(tab.out_of_date).to_be_hidden()
        assert tab.hits() == before

    tab.drop_several([tmp_path / "a.fa", tmp_path / "b.txt"], tab.field("Query text"))
    expect(tab.side("Query")).to_contain_text("a.fa and b.txt")
    tab.run()
    assert {hit["Query"]: hit["Score"] for hit in tab.hits()} == {"a": "80", "b": "100", "c": "60"}
    tab.side("Query").get_by_role("button", name="Paste text").click()
    expect(tab.field("Query text")).to_have_value(letters)


def test_an_unclear_alphabet_is_asked_for_once_for_each_input(tab):
    question = tab.panel.get_by_role("group", name="DNA or protein?")
    tab.paste("CASSGTGGNTGY", "CASSGTGGNAGY")
    expect(question).to_be_visible()
    tab.button("Run").click()
    expect(tab.error).to_contain_text("could be protein")
    tab.button("Both protein").click()
    expect(question).to_be_hidden()
    tab.run()
    assert tab.hits()[0]["Score"] == "63"
    tab.paste(invented(40, 9), invented(40, 9))
    tab.run()
    assert tab.hits()[0]["Score"] == "80"


def test_unread_bases_are_no_differences_and_positions_are_found(tab):
    target = invented(1300, 10)
    changed = "A" if target[1233] != "A" else "C"
    tab.paste(target[1000:1100] + "N" * 20 + target[1120:1233] + changed + target[1234:], target)
    tab.run()
    assert tab.facts()["Identity"] == "279 of 280 (99.6%)"
    expect(tab.caveats).to_have_text("20 unread, not counted")
    expect(tab.alignment.locator(".unread").first).to_contain_text("N")
    row = ["1,234", "substitution", f"{target[1233]}→{changed}", ""]
    for typed, rows in [("substitution", [row]), ("1234", [row]), ("1,235", []), ("1,234", [row])]:
        tab.field("Search changes").last.fill(typed)
        assert tab.rows(tab.differences) == rows


def test_a_hit_across_the_origin_is_two_rows_and_one_picture(tab):
    circle = invented(300, 11)
    changed = "A" if circle[49] != "A" else "C"
    tab.paste(circle[100:] + circle[:49] + changed + circle[50:100], f">p circular=true\n{circle}")
    expect(tab.side("Target")).to_contain_text("circular")
    tab.run()
    assert [(hit["Note"], hit["Target span"]) for hit in tab.hits()] == [
        ("Part 1 of 2", "101–300"),
        ("Part 2 of 2", "1–100"),
    ]
    facts = tab.facts()
    assert (facts["Identity"], facts["Query coverage"]) == ("299 of 300 (99.7%)", "100.0%")
    expect(tab.plot.locator("path.chosen")).to_have_count(2)
    assert [row[:2] for row in tab.rows(tab.differences)] == [["50", "substitution"]]
    tab.differences.locator("tbody tr").click()
    expect(tab.alignment.locator("mark")).to_be_in_viewport()

    tab.unfold("Advanced")
    tab.field("Topology").select_option("linear")
    tab.run()
    assert [hit["Target span"] for hit in tab.hits()] == ["101–300"]
    expect(tab.caveats).to_contain_text("66.7% of the query, leaving out 100 letters")


def test_a_chance_hit_does_not_look_like_a_finding(tab):
    tab.paste(invented(200, 12), invented(500, 13))
    tab.run()
    assert [hit["Note"] for hit in tab.hits()] == ["Chance?"]
    expect(tab.results).to_contain_text("No significant hit")
    expect(tab.caveats).to_contain_text("may be chance")
    tab.unfold("Advanced")
    tab.field("Highest E-value").fill("0.00001")
    tab.run()
    expect(tab.table).to_be_hidden()
    expect(tab.results.locator(".placeholder")).to_contain_text("E-value")


def test_traces_of_an_annotated_plasmid_get_a_verdict(tab, tmp_path):
    plan = invented(100, 14) + "ATGAAAGATCATTAA" + invented(185, 15)
    clone = substituted(plan, 108)
    reads = {"fwd.ab1": clone[20:200], "rev.ab1": reverse_complement(clone[60:280])}
    for name, letters in reads.items():
        (tmp_path / name).write_bytes(abif_bytes(letters, noisy_ends=20))
    gene = '<Feature name="&lt;b&gt;tag" type="CDS"><Segment range="101-115"/></Feature>'
    (tmp_path / "plan.dna").write_bytes(snapgene_bytes(plan, gene))
    tab.file_input("Query").set_input_files([tmp_path / name for name in reads])
    tab.file_input("Target").set_input_files(tmp_path / "plan.dna")
    expect(tab.field("Genetic code")).to_be_visible()
    tab.run()
    expect(tab.results.get_by_role("heading", name="differs from plan at 1 place")).to_be_visible()
    rows = tab.rows(tab.panel.get_by_role("table", name="Changes in the clone"))
    assert rows[0] == ["108", "substitution", "A→C", "<b>tag", "D3A", "missense", "2 of 2 reads"]
    expect(tab.panel.get_by_role("img", name="Map of the target")).to_contain_text("<b>tag")
    traces = tab.panel.get_by_role("img", name="Reads at the chosen base")
    expect(traces.locator("polyline")).to_have_count(8)
    tab.field("Reads at base").fill("250")
    expect(traces).not_to_contain_text("fwd")
    with pysam.VariantFile(tab.save("Download VCF")) as vcf:
        assert [(each.pos, each.info["PROTEIN"]) for each in vcf] == [(108, ("D3A",))]
    saved = [line.split("\t") for line in tab.save("Download changes").read_text().splitlines()]
    assert [saved[2][at] for at in (0, 2, -2, -1)] == ["fwd,rev", "108", "2", "2"]
    expect(tab.table).to_be_hidden()
    tab.button("Each read’s alignment").click()
    assert [hit["Query"] for hit in tab.hits()] == ["fwd", "rev"]
