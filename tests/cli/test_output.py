import os

import numpy as np
import pandas as pd
import pytest

from tilewave.cli.output import Output
from tilewave.core.errors import InputError


def test_a_failure_halfway_leaves_the_old_file(tmp_path):
    def chunks():
        yield "half"
        raise KeyboardInterrupt

    target = tmp_path / "out.csv"
    target.write_text("old")
    with pytest.raises(KeyboardInterrupt):
        Output(str(target), inputs=[]).write(chunks())
    assert [(path, path.read_text()) for path in tmp_path.iterdir()] == [(target, "old")]


def test_a_replaced_file_keeps_its_links_and_permissions(tmp_path):
    target, link = tmp_path / "out.csv", tmp_path / "link.csv"
    target.touch(0o600)
    link.symlink_to(target)
    Output(str(link), inputs=[]).write(["β", "\n"])
    assert (target.read_bytes(), target.stat().st_mode & 0o777) == ("β\n".encode(), 0o600)


def test_a_pipe_is_written_to_and_not_replaced(tmp_path):
    pipe = tmp_path / "pipe"
    os.mkfifo(pipe)
    with open(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        Output(str(pipe), inputs=[]).write(["row\n"])
        assert reader.read() == b"row\n"


@pytest.mark.parametrize(
    ("name", "cause"),
    [("", "is a folder"), ("absent/out.csv", "cannot be written"), ("link", "replace the input")],
)
def test_a_bad_target_is_refused_before_any_writing(tmp_path, name, cause):
    source = tmp_path / "input"
    source.touch()
    (tmp_path / "link").symlink_to(source)
    with pytest.raises(InputError, match=cause):
        Output(str(tmp_path / name), inputs=[str(source)])


def test_a_file_in_an_input_folder_is_an_input_unless_it_is_ours(tmp_path):
    (folder := tmp_path / "class/ann").mkdir(parents=True)
    (work := folder / "main.py").write_text("work")
    (outside := tmp_path / "bob.py").write_text("work")
    (folder / "bob.py").symlink_to(outside)
    (elsewhere := tmp_path / "cy").mkdir()
    (elsewhere / "main.py").write_text("work")
    (folder / "cy").symlink_to(elsewhere)
    for target in (work, outside, folder / "cy/main.py"):
        with pytest.raises(InputError, match="replace the input"):
            Output(str(target), inputs=[folder.parent])
    Output(str(folder / "new.csv"), inputs=[folder.parent]).write(["one"])
    Output(str(folder / "new.csv"), inputs=[folder], may_replace=lambda _: True).write(["two"])
    assert (folder / "new.csv").read_text() == "two"


@pytest.mark.parametrize("name", ["out.xlsx", "OUT.XLS", "reads.bam", "out.h5ad", "out.tar.gz"])
def test_a_name_that_promises_more_than_text_is_refused(tmp_path, name):
    with pytest.raises(InputError, match="writes text, not"):
        Output(str(tmp_path / name), inputs=[])


@pytest.mark.parametrize("name", ["out.csv", "out.tsv", "out.csv.gz", "out.TSV.gz"])
def test_a_table_is_what_its_name_says(tmp_path, name):
    Output(str(tmp_path / name), inputs=[]).write_table(
        [{"a": np.array(['x,\t"y"']), "b": np.array([1])}]
    )
    table = pd.read_csv(tmp_path / name, sep="\t" if "tsv" in name.lower() else ",")
    assert table.to_dict("list") == {"a": ['x,\t"y"'], "b": [1]}
