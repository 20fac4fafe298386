"""The classic kernels in Chromium against a scalar oracle, and the scheme in the Align tab."""

from playwright.sync_api import expect

from support.align_tab import AlignTab


async def check_kernels(backend):
    from support import classic_cases as cases

    await cases.check_worked_cells(backend)
    await cases.check_batch(backend, [(1, 1), (0, 2), (9, 4), (3, 11)], 4)
    return [
        await cases.check_tiles(backend, seed, shape, tiles)
        for seed, shape, tiles in [(0, (11, 13), [None, 3, 8]), (2, (5, 6), [1]), (3, (9, 8), [5])]
    ]


async def check_with_small_textures():
    from support import classic_cases as cases
    from support.webgl2 import texture_limit

    async with texture_limit(5):
        await cases.check_batch("webgl2", [(7, 6), (6, 7), (2, 9)], 2)
        return await cases.check_tiles("webgl2", 1, (11, 13), [None])


def test_tiled_equals_whole_and_the_worked_cells_hold(in_worker, backend):
    assert min(in_worker(check_kernels, backend=backend)) > 0


def test_a_low_texture_limit_changes_nothing(in_worker):
    assert in_worker(check_with_small_textures) > 0


def test_the_align_tab_offers_only_what_classic_honours(cpu_app):
    tab = AlignTab(cpu_app)
    tab.paste("A", "AAAAA")
    tab.unfold("Scoring")
    tab.field("Mode").select_option("global")
    tab.field("Scheme").select_option("classic")
    try:
        expect(tab.field("Mode")).to_be_disabled()
        for label in ("Matrix", "Gap open"):
            expect(tab.field(label)).to_be_hidden()
        expect(tab.field("Terminus")).to_have_attribute("placeholder", "5")
        tab.field("Skip").fill("0")
        tab.run()
        [hit] = tab.hits()
        assert hit["Score"] == "10"
        assert "E-value" not in hit
        results = tab.panel.get_by_role("region", name="Results")
        expect(results).to_contain_text("classic scheme (not Smith-Waterman), +2/-1, skip 0")
        expect(tab.panel.get_by_role("button", name="tile scores")).to_be_hidden()
    finally:
        tab.field("Scheme").select_option("exact")
    expect(tab.field("Mode")).to_be_enabled()
    expect(tab.field("Skip")).to_be_hidden()
    cpu_app.get_by_role("tab", name="Markers").click()
