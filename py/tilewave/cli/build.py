"""`tilewave build`: the app as a static site."""

import argparse
import json
import os
from contextlib import suppress
from pathlib import Path

from tilewave.cli.packages import fetch_packages
from tilewave.cli.release import lay_out
from tilewave.cli.site import site_folder
from tilewave.core.errors import InputError
from tilewave.formats.wheels import read_wheel
from tilewave.host.files import from_path

# Lists what a build wrote, which is all that a later build may replace or remove.
RECEIPT = ".tilewave-files"


def add_parser(subparsers: "argparse._SubParsersAction[argparse.ArgumentParser]") -> None:
    summary = "write the app as a static site"
    parser = subparsers.add_parser("build", help=summary, description=summary)
    parser.add_argument(
        "folder", type=Path, metavar="DIR", help="an earlier build is updated; other files are kept"
    )
    parser.add_argument(
        "--wheel",
        type=Path,
        nargs="+",
        action="extend",
        default=[],
        metavar="FILE",
        help="wheels that the Console can install",
    )
    parser.add_argument(
        "--package",
        nargs="+",
        action="extend",
        default=[],
        metavar="NAME",
        help="packages of Pyodide's distribution for the Console, such as scipy and pandas",
    )
    parser.add_argument(
        "--package-url", metavar="URL", help="a copy of that distribution to fetch them from"
    )
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> None:
    folder: Path = arguments.folder
    wheels = {path.name: read_wheel(from_path(path), path.name) for path in arguments.wheel}
    listed = wheels | {"index.json": json.dumps(sorted(wheels)).encode()}
    bundled = {f"bundled/{name}": content for name, content in listed.items()}
    with site_folder() as site:
        files = {name: (site / name).read_bytes() for name in _file_names(site)}
    packages = {}
    if arguments.package:
        packages = fetch_packages(files, arguments.package, arguments.package_url)
    try:
        _write_site(lay_out(files | bundled | packages, packages.keys() - files.keys()), folder)
    except OSError as error:
        raise InputError(
            f"Cannot write the site to {folder}: {error.strerror}. Choose another folder."
        ) from error
    print(f"Wrote the site to {folder}. Any static web host can serve it, at any path.")


def _write_site(files: dict[str, bytes], folder: Path) -> None:
    names = set(files)
    receipt = folder / RECEIPT
    earlier = _file_names(folder) & set(
        receipt.read_text().splitlines() if receipt.exists() else []
    )
    for name in sorted(names - earlier):
        if (folder / name).exists():
            raise InputError(
                f"{folder / name} is not from a Tilewave build, and would be overwritten. "
                "Move it, or choose another folder."
            )
    folder.mkdir(parents=True, exist_ok=True)
    # Written before the files, so that a build that is interrupted can be repeated.
    _write_receipt(receipt, names | earlier)
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    for name in earlier - names:
        (folder / name).unlink()
        # This stops at the first folder that still holds something.
        with suppress(OSError):
            os.removedirs((folder / name).parent)
    _write_receipt(receipt, names)


def _write_receipt(receipt: Path, names: set[str]) -> None:
    receipt.write_text("".join(f"{name}\n" for name in sorted(names)))


def _file_names(folder: Path) -> set[str]:
    return {
        path.relative_to(folder).as_posix()
        for path in folder.rglob("*")
        # pip compiles every .py file that it installs, the site's too.
        if path.is_file() and path.parent.name != "__pycache__"
    }
