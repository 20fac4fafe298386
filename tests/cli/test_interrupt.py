"""Ctrl-C and other signals in the middle of a command."""

import os
import pty
import signal
import subprocess
import sys
import time
from contextlib import suppress

import anndata
import numpy as np
import pandas as pd
import pytest

from support import tour


def long_run(job, folder):
    """Return the arguments of a run that takes seconds, given little memory."""
    files, random = tour.write_files(folder), np.random.default_rng(0)
    if job == "markers":
        tour.write_cells(files.cells, random.random((2000, 3000), np.float32))
        return [files.cells, "--groupby", "kind"]
    if job == "align":
        files.query.write_text(">long\n" + "".join(random.choice(list("ACGT"), 40_000)))
        return [files.query, files.query]
    (folder / "class").mkdir()
    for number in range(60):
        lines = random.permutation(tour.CODE.splitlines() * 8)
        (folder / f"class/{number}.py").write_text("\n".join(lines))
    return [folder / "class"]


@pytest.mark.parametrize("job", ["markers", "align", "compare"])
def test_ctrl_c_ends_a_job_quietly_and_writes_nothing(job, tmp_path):
    (out := tmp_path / "out").mkdir()
    command = [sys.executable, "-m", "tilewave", job, *long_run(job, tmp_path)]
    # On a terminal the command shows its progress, which tells when it is under way.
    screen, terminal = pty.openpty()
    with subprocess.Popen(
        [*command, "--backend", "cpu", "--max-memory-mb", "16", "-o", out / "result.csv"],
        stderr=terminal,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        os.close(terminal)
        shown = b""
        while b"%" not in shown:
            shown += os.read(screen, 4096)
        process.send_signal(signal.SIGINT)
        with suppress(OSError):
            while more := os.read(screen, 4096):
                shown += more
    os.close(screen)
    assert process.returncode == 130
    assert b"Traceback" not in shown and b"Warning" not in shown
    assert not list(out.iterdir())


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_while_a_table_is_written_keeps_the_old_one(stop, tmp_path):
    (out := tmp_path / "out").mkdir()
    (old := out / "result.csv").write_text("old")
    # 100 groups of 10,000 genes are a million rows, which take seconds to write.
    cells = anndata.AnnData(np.random.default_rng(0).random((200, 10_000), np.float32))
    cells.obs["kind"] = pd.Categorical(np.arange(200) // 2)
    cells.write_h5ad(tmp_path / "cells.h5ad")
    command = [sys.executable, "-m", "tilewave", "markers", tmp_path / "cells.h5ad"]
    with subprocess.Popen(
        [*command, "--groupby", "kind", "--backend", "cpu", "-o", old],
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(stop, signal.SIG_DFL),
    ) as process:
        assert any(b"Ran on" in line for line in process.stderr)
        while len(list(out.iterdir())) == 1 and process.poll() is None:
            time.sleep(0.01)
        process.send_signal(stop)
        assert b"Traceback" not in process.stderr.read()
    assert process.returncode == 128 + stop
    assert [(path, path.read_text()) for path in out.iterdir()] == [(old, "old")]
