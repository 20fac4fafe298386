import os
import subprocess
import sys

import pytest

from tilewave.cli import serve
from tilewave.cli.main import main
from tilewave.core.errors import BackendError, InputError
from tilewave.core.version import __version__


def test_version(capsys):
    with pytest.raises(SystemExit):
        main(["--version"])
    assert capsys.readouterr().out == f"tilewave {__version__}\n"


def test_help_loads_no_heavy_library():
    command = [sys.executable, "-X", "importtime", "-m", "tilewave", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "serve" in done.stdout
    assert not imported & {"h5py", "pandas", "scipy", "wgpu"}


@pytest.mark.parametrize(("argv", "port"), [([], None), (["--port", "9000"], 9000)])
def test_serve_is_the_default_command(monkeypatch, argv, port):
    ports = []
    monkeypatch.setattr(serve, "run", lambda arguments: ports.append(arguments.port))
    assert (main(argv), ports) == (0, [port])


@pytest.mark.parametrize(
    ("error", "status", "message"),
    [
        (InputError("Choose a file."), 2, "tilewave: Choose a file.\n"),
        (BackendError("No GPU."), 1, "tilewave: No GPU.\n"),
        (KeyboardInterrupt(), 130, ""),
    ],
)
def test_a_failure_becomes_a_status_and_one_message(monkeypatch, capsys, error, status, message):
    def fail(arguments):
        raise error

    monkeypatch.setattr(serve, "run", fail)
    assert (main([]), capsys.readouterr().err) == (status, message)


def test_a_closed_pipe_ends_quietly(tmp_path):
    reader, writer = os.pipe()
    os.close(reader)
    command = [sys.executable, "-m", "tilewave", "build", tmp_path]
    done = subprocess.run(command, stdout=writer, stderr=subprocess.PIPE, text=True)
    os.close(writer)
    assert done.returncode == 141
    assert "BrokenPipeError" not in done.stderr


def test_a_file_name_that_is_not_utf8_is_spelled_out(tmp_path, capsys):
    path = tmp_path / os.fsdecode(b"caf\xe9.txt")
    path.write_text("GATTACAGATTACAGGCT")
    assert main(["align", str(path), str(path), "--format", "tsv", "--backend", "cpu"]) == 0
    assert capsys.readouterr().out.splitlines()[1].startswith("caf\\xe9\tcaf\\xe9\t+\t36")
