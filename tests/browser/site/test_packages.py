"""`tilewave build --package`, from a copy of the distribution to an import in the Console."""

import hashlib
import json
import shutil
from contextlib import nullcontext

from playwright.sync_api import expect

from support.hosting import build_release, plain_host
from support.job_tab import JobTab
from support.wheels import real_wheels
from tilewave.cli import build
from tilewave.cli.packages import LOCK
from tilewave.cli.site import site_folder

DEPENDS = {"iniconfig": ["pluggy", "numpy"], "pluggy": [], "packaging": []}


def site_that_lists(wheels, folder):
    """Return a site whose lock file has these wheels in place of Pyodide's own builds of them."""
    with site_folder() as site:
        shutil.copytree(site, folder)
    lock = json.loads((folder / LOCK).read_text())
    for name, depends in DEPENDS.items():
        lock["packages"][name] |= {
            "file_name": wheels[name].name,
            "version": wheels[name].name.split("-")[1],
            "sha256": hashlib.sha256(wheels[name].read_bytes()).hexdigest(),
            "depends": depends,
        }
    (folder / LOCK).write_text(json.dumps(lock))
    return folder


def test_a_package_is_fetched_when_imported_and_then_kept(new_page, tmp_path, monkeypatch):
    wheels = real_wheels()
    source = site_that_lists(wheels, tmp_path / "source")
    monkeypatch.setattr(build, "site_folder", lambda: nullcontext(source))
    with plain_host(wheels["pluggy"].parent) as copy:
        flags = ["--package", "iniconfig", "packaging", "--package-url", copy.url]
        release = build_release(tmp_path / "www", *flags)
    assert {path[1:] for _, path, _ in copy.seen} == {wheels[name].name for name in DEPENDS}

    def enter(code):
        console.field("Python code").fill(code)
        console.button("Run").click()
        expect(console.button("Cancel")).to_be_disabled()
        return console.panel.locator("article").last.locator("pre:not(.source)").last.inner_text()

    def fetched():
        return {name for name in DEPENDS for _, path, _ in host.seen if wheels[name].name in path}

    with plain_host(tmp_path / "www") as host:
        page = new_page(origin=host.url)
        page.goto(f"{host.url}?backend=cpu")
        expect(page.get_by_text("Works offline.")).to_be_visible()
        console = JobTab(page, "Console", None)
        expect(console.panel).to_contain_text("iniconfig, packaging, pluggy")
        numpy_version = enter("np.__version__")
        assert "No module named 'scipy'" in enter("import scipy")
        assert not fetched()
        reading = "import iniconfig\niniconfig.IniConfig('', '[a]\\nb = c')['a']['b']"
        assert enter(reading).strip() == "'c'"
        assert fetched() == {"iniconfig", "pluggy"}
        assert enter("import numpy, pluggy\nnumpy.__version__") == numpy_version
        address = f"{host.url}{release.name}/vendor/pyodide/{wheels['iniconfig'].name}"
        assert page.evaluate("async (url) => (await caches.match(url)).ok", address)
    assert "Check the connection to this site" in enter("import packaging")
    with plain_host(tmp_path / "www", host.server_port):
        installing = "await micropip.install('packaging')\n__import__('packaging').__version__"
        assert enter(installing).strip(" '\n") in wheels["packaging"].name
