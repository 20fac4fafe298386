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
