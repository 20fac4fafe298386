"""Write the checkout's site into a new folder: python scripts/build_site.py FOLDER."""

import json
import runpy
import shutil
import sys
import zipfile
from pathlib import Path

from cache import CHECKOUT, cached
from site_assets import cached_assets, precompile

PACKAGE = CHECKOUT / "py" / "tilewave"


def build_site(site: Path) -> None:
    shutil.copytree(CHECKOUT / "web", site, ignore=shutil.ignore_patterns(".*", "__pycache__"))
    assets = cached_assets()
    shutil.copytree(assets, site, dirs_exist_ok=True)
    shutil.copytree(_cached_wheel(assets), site / "wheels", dirs_exist_ok=True)
    shutil.copyfile(CHECKOUT / "LICENSE", site / "LICENSE")
    _write_boot_manifest(site)


def _cached_wheel(assets: Path) -> Path:
    """Return a folder with the package's wheel for the browser: with shaders, without the site."""
    version = runpy.run_path(str(PACKAGE / "core" / "version.py"))["__version__"]
    info = f"tilewave-{version}.dist-info"
    members = {
        **_read_tree(PACKAGE, "tilewave"),
        **_read_tree(CHECKOUT / "shaders", "tilewave/shaders"),
        f"{info}/licenses/LICENSE": (CHECKOUT / "LICENSE").read_bytes(),
        f"{info}/METADATA": f"Metadata-Version: 2.1\nName: tilewave\nVersion: {version}\n".encode(),
    }

    def write(folder: Path) -> None:
        path = folder / f"tilewave-{version}-py3-none-any.whl"
        with zipfile.ZipFile(path, "w") as wheel:
            for name, content in members.items():
                wheel.writestr(name, content)
        precompile(assets, path)

    return cached("wheels", repr((assets.name, members)).encode(), write)


def _read_tree(folder: Path, prefix: str) -> dict[str, bytes]:
    return {
        f"{prefix}/{path.relative_to(folder).as_posix()}": path.read_bytes()
        for path in sorted(folder.rglob("[!.]*"))
        if path.is_file() and path.parent.name != "__pycache__"
    }


def _write_boot_manifest(site: Path) -> None:
    """List what Python needs to start, with sizes, so that the page can fetch it all at once."""
    patterns = ["worker.py", "vendor/pyodide/py*", "wheels/*.whl"]
    paths = [path for pattern in patterns for path in sorted(site.glob(pattern))]
    sizes = {path.relative_to(site).as_posix(): path.stat().st_size for path in paths}
    (site / "boot.json").write_text(json.dumps(sizes, indent=2) + "\n")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        raise SystemExit(__doc__)
    build_site(Path(sys.argv[1]))
