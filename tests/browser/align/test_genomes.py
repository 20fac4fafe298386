import random

from Bio.Seq import reverse_complement
from playwright.sync_api import expect

from support.align_tab import AlignTab

# Where an element's middle lies in the plot, as shares of its width and height.
SHARES = """(element) => {
  const own = element.getBoundingClientRect();
  const plot = element.closest(".plot-area").getBoundingClientRect();
  const [x, y] = [own.x + own.width / 2 - plot.x, own.y + own.height / 2 - plot.y];
  return [x / plot.width, y / plot.height];
}"""


def fasta(**records):
    return "".join(f">{name}\n{letters}\n" for name, letters in records.items())


def test_contigs_share_one_plot_that_keeps_its_zoom(cpu_app):
    tab, rng = AlignTab(cpu_app), random.Random(1)
    genome, field = "".join(rng.choices("ACGT", k=20_000)), tab.field("Alignments per pair")
    tab.paste(genome, genome)
    expect(field).to_have_attribute("placeholder", "Auto")

    first, second, third = genome[:400], genome[400:800], genome[800:1200]
    changed = third[:300] + ("A" if third[300] != "A" else "C") + third[301:]
    tab.paste(
        fasta(late=changed, stray=genome[-400:], early=first + reverse_complement(second)),
        fasta(chromosome=first + second, plasmid=third),
    )
    expect(field).to_have_attribute("placeholder", "1")
    field.fill("All")
    try:
        tab.run()
    finally:
        field.fill("")
    expect(tab.plot.locator("path")).to_have_count(3)
    assert tab.plot.bounding_box()["y"] < min(400, tab.table.bounding_box()["y"])
    expect(tab.plot.locator("path.minus")).to_have_count(1)
    expect(tab.results).to_contain_text("Aligned: 75.0% of the query, 100.0% of the target.")
    names = ["chromosome", "plasmid", "early", "late", "stray"]
    assert tab.plot.locator(".contigs text").all_text_contents() == names

    def place(selector):
        return [round(share, 1) for share in tab.plot.locator(selector).evaluate(SHARES)]

    assert place("path.chosen") == [0.8, 0.6]
    for _ in range(3):
        tab.plot.press("+")
    tab.rows(tab.differences)
    tab.differences.locator("tbody tr").first.click()
    expect(tab.alignment.locator("mark")).to_be_visible()
    # The difference is in the middle, and the hit's middle 100 letters before it.
    assert place("path.chosen") == [-0.2, 0]
    for leave, back in (("Enlarge", "Shrink"), ("Markers", "Align")):
        role = "button" if leave == "Enlarge" else "tab"
        for name in (leave, back):
            cpu_app.get_by_role(role, name=name).click()
            cpu_app.evaluate("new Promise((r) => requestAnimationFrame(() => setTimeout(r)))")
            assert name == "Markers" or place("path.chosen") == [-0.2, 0]
    cpu_app.get_by_role("tab", name="Markers").click()


def test_a_peptide_is_found_in_dna_once_the_page_is_told(cpu_app):
    tab, flag = AlignTab(cpu_app), "GACTACAAAGACGATGACGACAAG"
    tab.paste("DYKDDDDK", "ACGT" * 10 + reverse_complement(flag) + "C")
    tab.button("One of each").click()
    expect(tab.field("Genetic code")).to_be_visible()
    tab.run()
    [hit] = tab.hits()
    assert (hit["Frame"], hit["Target span"]) == ("−2", "41–64")
    expect(tab.alignment).to_contain_text("Target 64 DYKDDDDK")
    expect(tab.plot.locator("path.minus")).to_have_count(1)
    cpu_app.get_by_role("tab", name="Markers").click()
