import json
import re
import zipfile
from pathlib import Path

import pytest

from support.hosting import build_release, plain_host
from support.wheels import real_wheels
from tilewave.cli import packages
from tilewave.cli.build import RECEIPT
from tilewave.cli.main import main
from tilewave.cli.site import site_folder

SHADERS = Path(__file__).resolve().parents[2] / "shaders"


def test_the_site_holds_its_runtime_shaders_and_licences(tmp_path):
    site = build_release(tmp_path / "new" / "site")
    sizes = json.loads((site / "boot.json").read_text())
    assert "vendor/pyodide/pyodide.asm.wasm" in sizes
    assert sizes == {name: (site / name).stat().st_size for name in sizes}
    for name in re.findall(r'href="(.*?)"', (site.parent / "index.html").read_text()):
        assert (site.parent / name).is_file()
    [wheel_path] = site.glob("wheels/tilewave-*.whl")
    with zipfile.ZipFile(wheel_path) as wheel:
        names = set(wheel.namelist())
    shaders = {path.relative_to(SHADERS).as_posix() for path in SHADERS.rglob("*.wgsl")}
    assert shaders
    assert {f"tilewave/shaders/{name}" for name in shaders} <= names
    for package in (site / "vendor").iterdir():
        assert list(package.glob("LICENSE*")) or (site / f"licenses/{package.name}.txt").exists()


def test_a_second_build_replaces_only_what_the_first_wrote(tmp_path):
    (tmp_path / "CNAME").write_text("mine")
    (tmp_path / "old.js").write_text("from an earlier version")
    (tmp_path / "index.html").write_text("from an earlier version")
    (tmp_path / RECEIPT).write_text("old.js\nindex.html\n")
    assert main(["build", str(tmp_path)]) == 0
    assert main(["build", str(tmp_path)]) == 0
    assert (tmp_path / "CNAME").read_text() == "mine"
    assert not (tmp_path / "old.js").exists()
    assert "Content-Security-Policy" in (tmp_path / "index.html").read_text()


def test_a_users_file_is_never_overwritten(tmp_path, capsys):
    (tmp_path / "index.html").write_text("mine")
    assert main(["build", str(tmp_path)]) == 2
    assert "index.html is not from a Tilewave build" in capsys.readouterr().err
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"index.html": "mine"}


def test_a_file_in_place_of_the_folder_is_bad_input(tmp_path, capsys):
    (tmp_path / "notes").write_text("mine")
    assert main(["build", str(tmp_path / "notes")]) == 2
    assert "Cannot write the site" in capsys.readouterr().err


def test_wheels_are_bundled_apart_from_start_up_until_a_build_leaves_them_out(tmp_path):
    wheel = real_wheels()["pluggy"]
    site = build_release(tmp_path, "--wheel", str(wheel))
    assert json.loads((site / "bundled/index.json").read_text()) == [wheel.name]
    assert (site / "bundled" / wheel.name).read_bytes() == wheel.read_bytes()
    assert "pluggy" not in (site / "boot.json").read_text()
    later = build_release(tmp_path)
    assert not site.exists()
    assert (later / "bundled/index.json").read_text() == "[]"
    assert not list(later.glob("bundled/*.whl"))


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("six-1.17.0.tar.gz", "not a wheel's name"),
        ("six-1.17.0-py3-none-any (1).whl", "not a wheel's name"),
        ("scipy-1.17.1-cp314-cp314-win_amd64.whl", "cannot run in a browser"),
        ("six-1.17.0-py2.py3-none-any.whl", "damaged"),
    ],
)
def test_a_bad_wheel_is_refused_before_anything_is_written(name, message, tmp_path, capsys):
    (tmp_path / name).write_text("not an archive")
    assert main(["build", str(tmp_path / "site"), "--wheel", str(tmp_path / name)]) == 2
    assert message in capsys.readouterr().err
    assert not (tmp_path / "site").exists()


def test_packages_come_with_their_dependencies_but_for_the_sites_own(monkeypatch):
    with site_folder() as folder:
        paths = [*folder.glob("vendor/pyodide/pyodide[.-][jl]*"), *folder.glob("wheels/*")]
        site = {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}
    monkeypatch.setattr(packages, "_fetch", lambda address, _: address.encode())
    files = packages.fetch_packages(site, ["SciPy", "pandas"], None)
    listing = json.loads(files.pop(packages.LISTING))
    assert {"scipy", "pandas", "python-dateutil", "six"} <= set(listing["bundled"])
    assert listing["installed"] == ["numpy"]
    assert len(files) == len(listing["bundled"])
    version = json.loads((SHADERS.parent / "package.json").read_text())["dependencies"]["pyodide"]
    [address] = set(files.values())
    assert re.fullmatch(rf"https://[\w.]+/pyodide/v{version}/full/", address.decode())


@pytest.mark.parametrize(
    ("name", "status", "message"),
    [
        ("six", 1, "its hash differs"),
        ("pytz", 1, "could not be fetched (HTTP Error 404"),
        ("sklearn", 2, "Did you mean 'scikit-learn'"),
    ],
)
def test_a_bad_package_is_refused_before_anything_is_written(
    name, status, message, tmp_path, capsys
):
    (tmp_path / "six-1.17.0-py2.py3-none-any.whl").write_bytes(real_wheels()["pluggy"].read_bytes())
    with plain_host(tmp_path) as host:
        flags = ["--package", name, "--package-url", host.url]
        assert main(["build", str(tmp_path / "site"), *flags]) == status
    assert message in capsys.readouterr().err
    assert not (tmp_path / "site").exists()
