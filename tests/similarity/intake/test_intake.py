import asyncio
import contextlib
import gzip
import json
import os
import random
import tarfile
import zipfile

import pytest

from support.packing import as_bytes, docx, tarred, zipped
from tilewave.core.errors import InputError
from tilewave.formats import archives
from tilewave.host.files import from_path
from tilewave.runtime.blocking import wait
from tilewave.similarity.intake import reader
from tilewave.similarity.intake.layout_names import LAYOUTS
from tilewave.similarity.intake.upload import read_paths, read_upload

PACKERS = {
    "zip": zipped,
    "tar": tarred,
    "tar.gz": lambda files: tarred(files, "gz"),
    "tar.bz2": lambda files: tarred(files, "bz2"),
    "tar.xz": lambda files: tarred(files, "xz"),
}


def write(root, files):
    for path, content in files.items():
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_bytes(as_bytes(content))
    return root


def read(*paths):
    return wait(read_paths(paths))


def distinct(*paths):
    return {path: f"print({path!r})\n" for path in paths}


def grouping(upload, layout=None):
    return {each.name: [file.path for file in each.files] for each in upload.group(layout)}


@pytest.fixture(params=["disk", "dropped", "zip", "tar.gz"])
def given(request, tmp_path):
    """Reads the same files in each of the ways that a teacher can give them."""

    def read_files(files):
        if request.param in PACKERS:
            name = f"class.{request.param}"
            return read(write(tmp_path, {name: PACKERS[request.param](files)}) / name)
        root = write(tmp_path / "class", files)
        if request.param == "disk":
            return read(root)
        return wait(read_upload([(f"class/{p}", from_path(root / p)) for p in files]))

    return read_files


LAYOUT_CASES = {
    "canvas": {
        "leeann_LATE_123_456_main-1.py": ("leeann (123)", "main-1.py"),
        "leeann_123_400_main.py": ("leeann (123)", "main.py"),
        "leeann_124_457_lab_1_2_a.py": ("leeann (124)", "lab_1_2_a.py"),
        "o'neil-bo_125_text.html": ("o'neil-bo", "text.html"),
        "LATE_anon_aB3x9_458_main.py": ("anon_aB3x9", "main.py"),
        "wucy126_question_77_459_main.py": ("wucy", "main.py"),
        "by email/main.py": ("by email", "main.py"),
    },
    "moodle": {
        "Ann Lee_11_assignsubmission_file_/src/main.py": ("Ann Lee (11)", "src/main.py"),
        "Ann Lee_11_assignsubmission_onlinetext_/text.html": ("Ann Lee (11)", "text.html"),
        "Ann Lee_12_assignsubmission_file/main.py": ("Ann Lee (12)", "main.py"),
        "李 明_13_assignsubmission_file_my_main.py": ("李 明", "my_main.py"),
    },
    "blackboard": {
        "HW_1_501_Versuch_2026-02-20-00-30-07_a.py": ("501", "2026-02-20-00-30-07/a.py"),
        "HW_1_501_Versuch_2026-02-21-00-30-07_a.py": ("501", "2026-02-21-00-30-07/a.py"),
        "HW_1_502_Versuch_2026-02-20-00-31-07_a_b.py": ("502", "2026-02-20-00-31-07/a_b.py"),
    },
    "brightspace": {
        "1-9 - Al Li-Wu - Sep 1, 2026 159 PM - a - b.py": (
            "Al Li-Wu",
            "Sep 1, 2026 159 PM/a - b.py",
        ),
        "2-9 - Bo - 1 mai 2026 1159/a.py": ("Bo (2)", "1 mai 2026 1159/a.py"),
        "3-9 - Bo - 2026-05-01 1159/a.py": ("Bo (3)", "2026-05-01 1159/a.py"),
    },
    "sections": {
        "morning/ann/a.py": ("ann", "a.py"),
        "evening/bob/a.py": ("bob", "a.py"),
        "evening/late/cy/a.py": ("cy", "a.py"),
        "late/ann/b.py": ("ann", "b.py"),
    },
    "exercises": {
        "ex1/ann.java": ("ann", "ex1/ann.java"),
        "ex1/bob/A.java": ("bob", "ex1/A.java"),
        "ex2/Ann.R": ("ann", "ex2/Ann.R"),
        "ex2/bob_ex2.R": ("bob", "ex2/bob_ex2.R"),
    },
    "classroom": {
        "lab-1-submissions/late/lab-1-cy/main.py": ("cy", "main.py"),
        "lab-1-submissions/lab-1-ann/main.py": ("ann", "main.py"),
        "lab-1-submissions/lab-1-al-b/src/main.py": ("al-b", "src/main.py"),
    },
    "attempts": {
        "ann/main.py": ("ann", "main.py"),
        "ann_attempt2/main.py": ("ann", "attempt2/main.py"),
        "bob_attempt_2025-01-31-10-00-00_a.py": ("bob", "attempt_2025-01-31-10-00-00_a.py"),
    },
    "children": {
        "fall/hw/ann/attempt1/main.py": ("ann", "attempt1/main.py"),
        "fall/hw/ann/attempt2/main.py": ("ann", "attempt2/main.py"),
        "fall/hw/Late/ann.py": ("ann", "ann.py"),
        "fall/hw/Late/di/main.py": ("di", "main.py"),
        "fall/hw/flo_ex1.py": ("flo", "flo_ex1.py"),
        "fall/hw/flo_ex2.py": ("flo", "flo_ex2.py"),
        "fall/hw/lee.c/main.py": ("lee.c", "main.py"),
        "fall/hw/lee.r/main.py": ("lee.r", "main.py"),
        "fall/hw/ed.c": ("ed", "ed.c"),
        "fall/hw/ed.h": ("ed", "ed.h"),
        "fall/hw/bin/main.py": ("bin", "main.py"),
        "fall/hw/cy.py": ("cy.py", "cy.py"),
    },
}


@pytest.mark.parametrize("layout", LAYOUT_CASES)
def test_layouts_are_recognised(given, layout):
    case = LAYOUT_CASES[layout]
    upload = given(distinct(*case))
    assert upload.layout == layout
    found = {f.text: (each.name, f.path) for each in upload.group() for f in each.files}
    assert found == {text: case[path] for path, text in distinct(*case).items()}
    assert all(each.files for each in upload.group())
    for other in LAYOUTS:
        assert sum(len(each.files) for each in upload.group(other)) == len(case)


@pytest.mark.parametrize(
    "paths",
    [
        ("hw_2024_1_ann.py", "hw_2024_1_bob.py"),
        ("ann/lab_1_2_a.py", "ann/lab_1_3_b.py", "bob/lab_1_2_a.py"),
        ("CS_101_1_ann.py", "CS_101_2_bob.py"),
        ("ann/ex1/a.py", "ann/ex2/a.py", "bob/ex1/a.py", "bob/ex2/a.py"),
        ("q1/main.py", "q1/util.py", "q2/main.py", "q2/util.py"),
        ("case-01/a.py", "case-02/a.py"),
        ("student-ann/a.py", "student-bob/a.py"),
        ("ann/a.py",),
    ],
)
def test_names_that_only_resemble_a_layout_are_plain_children(given, paths):
    assert set(grouping(given(distinct(*paths)))) == {path.split("/")[0] for path in paths}


def test_the_teacher_can_choose_another_layout(given):
    upload = given(distinct("am/ann/a.py", "am/ann/b.py", "am/bob/a.py", "pm/ann/src/a.py"))
    assert list(grouping(upload, "children")) == ["am", "pm"]
    assert [name.split("/")[-2:] for name in grouping(upload, "sections")] == [
        ["bob"],
        ["am", "ann"],
        ["pm", "ann"],
    ]
    assert list(grouping(upload, "innermost")) == ["am/ann", "am/bob", "pm/ann/src"]
    assert len(upload.group("files")) == len(upload.files) == 4
    with pytest.raises(InputError, match="Unknown layout"):
        upload.group("other")


def test_several_paths_are_pooled(tmp_path):
    write(tmp_path, distinct("am/ann/a.py", "am/bob.py", "pm/ann/a.py", "pm/ann/b.py", "x.py"))
    write(tmp_path, {"late.zip": zipped(distinct("late/cy/a.py", "late/di/a.py"))})
    upload = read(*(tmp_path / name for name in ("am", "pm", "x.py", "late.zip", "am")))
    assert list(grouping(upload)) == ["am/ann", "bob.py", "cy", "di", "pm/ann", "x.py"]
    upload = read(tmp_path / "am/ann/a.py", tmp_path / "pm/ann/a.py")
    assert list(grouping(upload)) == ["am/ann/a.py", "pm/ann/a.py"]


def test_dropped_files_of_one_name_stay_apart(tmp_path):
    write(tmp_path, distinct("a/main.py", "b/main.py"))
    files = [("main.py", from_path(tmp_path / folder / "main.py")) for folder in "ab"]
    assert list(grouping(wait(read_upload(files)))) == ["main (2).py", "main.py"]


def test_litter_is_listed_and_a_folder_of_it_is_one_line(given, monkeypatch):
    monkeypatch.setattr(reader, "MAX_FILES", 15)
    folders = ["__MACOSX/", "ann/.git/", "ann/node_modules/", "ann/e/", "ann/dist/", "bob/lib/"]
    files = [".DS_Store", "ann/package-lock.json", "ann/a.min.js", "ann/a.py~", "bob/pyvenv.cfg"]
    kept = ["ann/package.json", "ann/src/bin/a.rs", "bob/a.py", "bob/build/b.py"]
    inside = [f"{folder}deep/{number}.py" for folder in folders for number in range(20)]
    odd = {"ann/a.out": b"\x7fELF\0", "ann/words.txt": "word\n" * 60_000, "ann/a.csv": "1,2"}
    upload = given(distinct(*files, *kept, *inside, "ann/e/pyvenv.cfg") | odd)
    assert {e.path.partition("/")[2] for e in upload.skipped} == {*folders, *files, *odd}
    assert [file.path.partition("/")[2] for file in upload.files] == kept
    assert list(grouping(upload)) == ["ann", "bob"]


def test_a_student_with_nothing_readable_is_reported_and_harms_nobody(given):
    locked = bytearray(zipped(distinct("a.py")))
    locked[locked.index(b"PK\1\2") + 8] |= 1
    faults = {
        "bob.zip": (zipped(distinct("a.py"))[:50], "cut short"),
        "cy.zip": (bytes(locked), "password"),
        "di.rar": (b"Rar!", "ask for a zip"),
        "ed.zip": (b"7z\xbc\xaf", "ask for a zip"),
        "flo/essay.pdf": (b"%PDF", "Save it as .docx"),
        "gus/.DS_Store": (b"", "Made by"),
        "hal/a.ipynb": (b'{"cells": [', "notebook is cut short"),
        "ivy/a.docx": (b"PK", "document is damaged"),
    }
    good = {"ann.zip": zipped({"work.tar-1.gz": tarred(distinct("a.py"), "gz")})}
    upload = given(good | {path: content for path, (content, _) in faults.items()})
    empty = ["bob", "cy", "di.rar", "ed", "flo", "gus", "hal", "ivy"]
    assert grouping(upload) == {"ann": ["work.tar-1.gz/a.py"]} | {name: [] for name in empty}
    for entry, (_, reason) in zip(upload.skipped, faults.values(), strict=True):
        assert reason in entry.reason


def test_texts(tmp_path):
    def notebook(output):
        cells = [
            {"cell_type": "markdown", "source": ["# Title"]},
            {"cell_type": "code", "source": ["a <- 1\n", "a"], "outputs": [output]},
            {"cell_type": "code", "source": "b", "outputs": []},
        ]
        return json.dumps({"cells": cells, "metadata": {"kernelspec": {"language": "R"}}})

    runs = "<w:t>Hel</w:t><w:delText>no</w:delText><w:t>lo</w:t>"
    files = {
        "a.ipynb": notebook("small"),
        "b.ipynb": notebook("x" * 2_000_000),
        "c.docx": docx(f"<w:p><w:r>{runs}</w:r></w:p><w:p><w:r><w:t>you</w:t></w:r></w:p>"),
        "d.py": b"a = '\xe9'\r\nb\r",
        "e.py": " ",
    }
    assert [(file.text, file.language) for file in read(write(tmp_path, files)).files] == [
        ("a <- 1\na\n\nb", "r"),
        ("a <- 1\na\n\nb", "r"),
        ("Hello\nyou", "text"),
        ("a = 'é'\nb\n", None),
        (" ", None),
    ]


def test_links_and_pipes_on_disk(tmp_path):
    root = write(tmp_path, distinct("class/ann/a.py", "elsewhere/a.py")) / "class"
    (root / "bob").symlink_to(tmp_path / "elsewhere")
    (root / "loop").symlink_to(root)
    (root / "ann/up").symlink_to(root)
    (root / "cy").mkdir()
    os.mkfifo(root / "ann/pipe")
    upload = read(root)
    assert grouping(upload) == {"ann": ["a.py"], "bob": ["a.py"], "cy": [], "loop": []}
    assert [e.path for e in upload.skipped] == ["class/ann/pipe", "class/ann/up", "class/loop"]


def test_a_missing_or_empty_path_is_named(tmp_path):
    with pytest.raises(InputError, match="absent: No such file"):
        read(tmp_path / "absent")
    with pytest.raises(InputError, match="There are no files"):
        read(tmp_path)


@pytest.mark.parametrize(
    ("limit", "value", "message"),
    [
        ("MAX_FILES", 3, "limit of 3 files"),
        ("MAX_TEXT_BYTES", 1 << 20, "limit of 1 MB of text"),
        ("MAX_READ_BYTES", 1 << 20, "GB to unpack"),
    ],
)
def test_limits_of_count_and_size(given, monkeypatch, limit, value, message):
    monkeypatch.setattr(reader, limit, value)
    with pytest.raises(InputError, match=message):
        given({f"{number}.py": "a\n" * 200_000 for number in range(4)})


def test_limit_of_depth(tmp_path):
    data = zipped(distinct("a.py"))
    for _ in range(reader.MAX_DEPTH - 1):
        data = zipped({"a.zip": data})
    write(tmp_path, {"deep.zip": data, "deeper.zip": zipped({"a.zip": data})})
    assert len(read(tmp_path / "deep.zip").files) == 1
    with pytest.raises(InputError, match=r"^deeper.zip(/a.zip){5}: .* more than 5 deep"):
        read(tmp_path / "deeper.zip")


def test_bombs_are_refused_by_what_they_declare(tmp_path):
    with zipfile.ZipFile(tmp_path / "bomb.zip", "w") as archive:
        archive.writestr("a.py", "")
        archive.infolist()[0].file_size = 1 << 30
    info = tarfile.TarInfo("a.py")
    info.size = 1 << 30
    write(tmp_path, {"bomb.tgz": gzip.compress(info.tobuf())})
    for name in ("bomb.zip", "bomb.tgz"):
        with pytest.raises(InputError, match=f"^{name}: .*archive bombs"):
            read(tmp_path / name)


def test_many_harmless_archives_can_add_up_to_a_refusal(tmp_path, monkeypatch):
    inner = zipped({"a.bin": bytes(500_000)})
    write(tmp_path, {"fan.zip": zipped({f"{number}.zip": inner for number in range(9)})})
    monkeypatch.setattr(archives, "BOMB_BYTES", 2 << 20)
    with pytest.raises(InputError, match="archive bombs"):
        read(tmp_path / "fan.zip")
    monkeypatch.setattr(reader, "MAX_ARCHIVES", 2)
    with pytest.raises(InputError, match="limit of 2 archives"):
        read(tmp_path / "fan.zip")


@pytest.mark.parametrize("kind", PACKERS)
def test_a_damaged_archive_gives_true_text_or_a_message(tmp_path, kind):
    files = distinct("ann/a.py", "bob/a.py", "cy/a.py")
    data = PACKERS[kind](files)
    path = write(tmp_path, {f"class.{kind}": data}) / f"class.{kind}"
    assert {file.text for file in read(path).files} == set(files.values())
    used = len(data.rstrip(b"\0"))
    generator = random.Random(1)
    for _ in range(60):
        path.write_bytes(data[: generator.randrange(used)])
        with pytest.raises(InputError, match=f"^class.{kind}: .*cut short"):
            read(path)
    for _ in range(300):
        damaged = bytearray(data)
        for _ in range(generator.randint(1, 3)):
            damaged[generator.randrange(used)] = generator.randrange(256)
        path.write_bytes(damaged)
        with contextlib.suppress(InputError):
            texts = {file.text for each in read(path).group() for file in each.files}
            # A plain tar has no checksum over its contents.
            assert kind == "tar" or texts <= {*files.values(), ""}


def test_reading_can_be_cancelled(tmp_path):
    async def cancelled():
        task = asyncio.ensure_future(read_paths([write(tmp_path, distinct("a.py"))]))
        await asyncio.sleep(0)
        task.cancel()
        await asyncio.wait([task])
        return task.cancelled()

    assert wait(cancelled())


def test_a_public_data_set(shared_data):
    upload = read(shared_data("submissions/ir-plag-cases-01-03.zip"))
    assert (len(upload.group()), len(upload.group("innermost")), upload.skipped) == (3, 194, ())
