"""Fetch the site's pinned third-party files with npm and pip, once for each set of pins."""

import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from cache import CHECKOUT, cached

NPM_MANIFESTS = [CHECKOUT / "package.json", CHECKOUT / "package-lock.json"]
PRECOMPILER = CHECKOUT / "scripts" / "precompile.js"
RECIPE = [*NPM_MANIFESTS, Path(__file__), PRECOMPILER, PRECOMPILER.with_suffix(".py")]

# Folder under vendor/: the package (package.json pins it), its folder to copy from, and the files.
NPM_ASSETS = {
    "pyodide": ("pyodide", ".", ["pyodide*.mjs", "*.wasm", "pyodide-lock.json", "*.zip"]),
    "pyscript": ("@pyscript/core", "dist", ["core.js", "core-*.js", "error-*.js"]),
    "fflate": ("fflate", "esm", ["browser.js"]),
    "h5wasm": ("h5wasm", "dist/esm", ["hdf5_util.js"]),
    "h5wasm-plugins": ("h5wasm-plugins", "plugins", ["libH5Zlzf.so"]),
    "virtual-core": ("@tanstack/virtual-core", "dist/esm", ["*.js"]),
    "d3": ("d3", "dist", ["d3.min.js"]),
    "plot": ("@observablehq/plot", "dist", ["plot.umd.min.js"]),
    "regl": ("regl", "dist", ["regl.min.js"]),
    "regl-scatterplot": ("regl-scatterplot", "dist", ["regl-scatterplot.min.js"]),
    "pub-sub-es": ("pub-sub-es", "dist", ["index.js"]),
}
PYODIDE_PYTHON = "3.14"
# By platform. Those for any platform are pure Python, which can be imported while still zipped.
WHEELS = {
    "pyemscripten_2026_0_wasm32": ["numpy==2.6.0rc1"],
    "any": [
        "charset-normalizer==3.5.3",
        "et-xmlfile==2.0.0",
        "micropip==0.11.1",
        "openpyxl==3.1.5",
        "pygments==2.21.1",
    ],
}
# What is changed in the copies: a pattern for the file's name, one for the code, and the new code.
# Each is what makes the page start somewhere, and package.json pins the versions that they fit.
PATCHES = [
    # Packages leave this for a bundler to fill in, and the site has none.
    ("*.js", rb"process\.env\.NODE_ENV", b'"production"'),
    # Many hosts know no media type for .mjs, and browsers then refuse it. The copies end in .js.
    ("pyodide*.mjs", rb"pyodide\.asm\.mjs", b"pyodide.asm.js"),
    # Where IndexedDB is blocked, PyScript's package cache would keep the page from starting.
    (
        "core-*.js",
        rb"new \w+\(`\$\{\w+\}@\$\{\w+\}`\)",
        b"Object.assign(new Map,{sync(){},close(){}})",
    ),
]


def cached_assets() -> Path:
    """Return a folder that holds vendor/ and wheels/."""
    return cached("assets", b"".join(path.read_bytes() for path in RECIPE), _fetch)


def precompile(assets: Path, *archives: Path) -> None:
    """Rewrite each archive with bytecode for the Pyodide among `assets`."""
    _run("node", PRECOMPILER, assets / "vendor/pyodide", *archives)


def _fetch(assets: Path) -> None:
    print("Fetching the browser's runtime with npm and pip (once)...", file=sys.stderr)
    with tempfile.TemporaryDirectory() as scratch:
        _copy_npm_assets(_install_npm_packages(Path(scratch)), assets / "vendor")
    _patch(assets / "vendor")
    _download_wheels(assets / "wheels")
    precompile(assets, assets / "vendor/pyodide/python_stdlib.zip", *assets.glob("wheels/*.whl"))


def _install_npm_packages(folder: Path) -> Path:
    npm = shutil.which("npm")
    if npm is None:
        raise SystemExit("Building Tilewave needs npm, which comes with Node.js. Install it first.")
    for manifest in NPM_MANIFESTS:
        shutil.copy(manifest, folder)
    _run(npm, "ci", "--omit=dev", "--ignore-scripts", "--no-audit", "--no-fund", cwd=folder)
    return folder / "node_modules"


def _copy_npm_assets(node_modules: Path, vendor: Path) -> None:
    for name, (package, folder, patterns) in NPM_ASSETS.items():
        root = node_modules / package
        for pattern in patterns:
            sources = list((root / folder).glob(pattern))
            if not sources:
                raise SystemExit(f"The npm package {package} has no {folder}/{pattern}.")
            for source in sources:
                target = vendor / name / source.relative_to(root / folder)
                target.parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(source, target)
        for licence in [*root.glob("LICENSE*"), *root.glob("COPYING*")]:
            shutil.copyfile(licence, vendor / name / licence.name)


def _patch(vendor: Path) -> None:
    for name, code, replacement in PATCHES:
        n_changes = 0
        for path in vendor.rglob(name):
            content, count = re.subn(code, replacement, path.read_bytes())
            path.write_bytes(content)
            n_changes += count
        if not n_changes:
            raise SystemExit(f"No {name} holds {code!r} any more. Update PATCHES in {__file__}.")
    for path in list(vendor.rglob("*.mjs")):
        path.rename(path.with_suffix(".js"))


def _download_wheels(folder: Path) -> None:
    options = ["--quiet", "--no-deps", "--only-binary", ":all:", "--dest", folder]
    for platform, pins in WHEELS.items():
        target = ["--platform", platform, "--python-version", PYODIDE_PYTHON]
        _run(sys.executable, "-m", "pip", "download", *options, *target, *pins)


def _run(*command: str | Path, cwd: Path | None = None) -> None:
    done = subprocess.run(command, cwd=cwd, capture_output=True, text=True, check=False)
    if done.returncode:
        raise SystemExit(f"{' '.join(map(str, command))} failed:\n{done.stdout}{done.stderr}")
