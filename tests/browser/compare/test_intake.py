import pytest
from playwright.sync_api import expect

from support.compare_tab import fresh_tab
from support.packing import docx, tarred, zipped


def test_every_kind_of_archive_opens_in_the_page(in_worker, tmp_path):
    async def texts(files):
        from tilewave.similarity.intake.upload import read_upload

        upload = await read_upload([(file.name, file) for file in files])
        return {each.name: [file.text for file in each.files] for each in upload.group()}

    kinds = ("gz", "bz2", "xz")
    work = {f"{kind}.tar.{kind}": tarred({"a.py": kind}, kind) for kind in kinds}
    work |= {"cut.zip": b"PK\3\4", "word/a.docx": docx("<w:p><w:t>word</w:t></w:p>")}
    path = tmp_path / "class.zip"
    path.write_bytes(zipped(work))
    expected = {"cut": []} | {name: [name] for name in (*kinds, "word")}
    assert in_worker(texts, files=[path]) == expected


@pytest.fixture
def tab(cpu_app):
    yield from fresh_tab(cpu_app)


def test_layouts_shared_files_and_past_years_are_corrected_in_the_page(tab, tmp_path):
    library = "def draw(shape):\n    print(shape)\n" * 5
    work = {f"{x}/a.py": f"print({x!r})" for x in ("li/ann", "li/bob", "wu/cy", "wu/能登")}
    work |= {"li/ann/lib.py": library, "wu/cy/lib.py": library}
    # As Windows in Japanese writes it: four bytes, of which one is a backslash.
    packed = zipped({path.replace("能登", "####"): text for path, text in work.items()})
    (tmp_path / "class.zip").write_bytes(packed.replace(b"####", "能登".encode("cp932")))
    (tmp_path / "old.zip").write_bytes(zipped({"ann.py": "x = 1", "di.py": "y = 2"}))
    tab.panel.get_by_label("Choose or drop submissions").set_input_files(tmp_path / "class.zip")
    tab.button("Sections, with students inside (4)").click()
    expect(tab.panel.get_by_label("Name of 能登")).to_be_visible()
    tab.says("Held by 'ann', 'cy'")
    tab.button("Set aside lib.py").click()
    expect(tab.button("Bring back lib.py")).to_be_visible()
    tab.panel.get_by_label("Choose or drop past years").set_input_files(tmp_path / "old.zip")
    tab.says("Also in a past year")
    tab.panel.get_by_label("Year", exact=True).select_option(index=1)
    tab.says("Also in this class")
    tab.panel.get_by_label("Include di.py").uncheck()
    tab.says("old.zip: 1 submission")
