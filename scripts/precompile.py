"""Replace the sources in an archive with bytecode, and drop what only tests need.

The worker has no disk to keep bytecode on, so it would compile all that it imports at every
start. Bytecode belongs to one version of Python, so precompile.js runs this inside Pyodide itself.
"""

import importlib.util
import marshal
import zipfile
from pathlib import PurePosixPath

UNUSED_FOLDERS = {"tests", "f2py", "include", "_examples", "_pyinstaller"}
UNUSED_SUFFIXES = {".pyi", ".pxd", ".a"}
# Magic number, then the flag for "never check against the source", then an unused source hash.
BYTECODE_HEADER = importlib.util.MAGIC_NUMBER + (1).to_bytes(4, "little") + bytes(8)


def is_needed(path: PurePosixPath) -> bool:
    if path.parts[0].endswith(".dist-info"):
        return True
    return not (
        UNUSED_FOLDERS.intersection(path.parts)
        or path.suffix in UNUSED_SUFFIXES
        or "_tests.cpython-" in path.name
    )


def precompile(source: str, target: str) -> None:
    with zipfile.ZipFile(source) as sources, zipfile.ZipFile(target, "w") as compiled:
        for member in sources.infolist():
            if member.is_dir() or not is_needed(PurePosixPath(member.filename)):
                continue
            name, content = member.filename, sources.read(member)
            if name.endswith(".py"):
                code = compile(content, name, "exec", dont_inherit=True)
                name, content = f"{name}c", BYTECODE_HEADER + marshal.dumps(code)
            compiled.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
