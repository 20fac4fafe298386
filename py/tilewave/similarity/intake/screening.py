"""Decides what is a student's own writing, and turns that into text."""

import re
from collections.abc import Collection
from pathlib import PurePosixPath

from tilewave.core.errors import InputError
from tilewave.core.submissions import SourceFile
from tilewave.formats.archives import ARCHIVE_SUFFIX, FOREIGN_ARCHIVE
from tilewave.formats.submissions import chunks
from tilewave.formats.submissions.notebooks import read_notebook
from tilewave.formats.submissions.word import read_docx
from tilewave.formats.text import decode
from tilewave.similarity.intake.course_sites import GRADESCOPE_INDEX
from tilewave.similarity.reading.languages import language_of

_MAX_SOURCE_KB = 1024
# Notebooks and documents are mostly pictures. Long files of the other kinds are data.
_MAX_KB = {".ipynb": 128 << 10, ".docx": 128 << 10, ".txt": 256, ".json": 64, ".xml": 64}

_TOOLING = "Made by an editor, a build tool or the system."
_LIBRARIES = "Installed libraries."
_ENVIRONMENT = "A virtual environment."
_BINARY = "A binary file. If it is text, save it as UTF-8."

_FOLDERS = {
    **dict.fromkeys(("venv", ".venv", "virtualenv"), _ENVIRONMENT),
    **dict.fromkeys(("node_modules", "bower_components", "site-packages"), _LIBRARIES),
    **dict.fromkeys(("__macosx", "__pycache__", "cmakefiles", "nbproject"), _TOOLING),
    ".git": "Version control's own records.",
}
_TOOL_FOLDER = re.compile(r"^\.(?!\.$)|^cmake-build-|\.(egg-info|dsym|xcodeproj|xcworkspace)$")
# A student may be called Bin, so these names count only beside the file that explains them.
_BUILD_FOLDERS = {"build", "dist", "target", "out", "obj", "coverage", "vendor"}
_BUILD_FILES = (
    *("package.json", "composer.json", "pom.xml", "build.xml", ".gradle", ".gradle.kts", ".iml"),
    *("Cargo.toml", "go.mod", "CMakeLists.txt", "setup.py", "pyproject.toml", ".csproj"),
)
_ENVIRONMENT_FOLDERS = {"bin", "scripts", "lib", "lib64", "include", "share", "etc"}

_TOOL_FILE = re.compile(
    r"^(\.|~\$|#.*#$)|(~|\.(swp|bak|orig|tmp|iml|sln|csproj|vcxproj|ctxt|bluej))$"
    r"|^(thumbs\.db|desktop\.ini|pyvenv\.cfg|(gradlew|mvnw)(\.bat|\.cmd)?)$"
)
_GENERATED_FILE = re.compile(
    r"(\.lock|-lock\.json|-lock\.yaml|go\.sum|\.min\.js|\.min\.css|\.map|\.designer\.cs)$"
)
_SUFFIXES = {
    f".{suffix}": reason
    for reason, suffixes in {
        FOREIGN_ARCHIVE: "rar 7z zst",
        "The text of such a document is not read. Save it as .docx or .txt.": (
            "pdf doc odt rtf pages"
        ),
        "Data, not code or prose.": "csv tsv jsonl log dat svg",
        "A binary file.": (
            "png jpg jpeg gif bmp ico webp heic mp3 wav mp4 mov ttf otf woff woff2 xls xlsx ppt "
            "pptx class jar war pyc o a so dll exe dylib pdb db sqlite npy npz pkl h5 pt"
        ),
    }.items()
    for suffix in suffixes.split()
}


def folder_litter(name: str, siblings: Collection[str]) -> str | None:
    """Return why a folder is nobody's work, going by its name."""
    name = name.lower()
    if name in _FOLDERS:
        return _FOLDERS[name]
    if name in _ENVIRONMENT_FOLDERS and "pyvenv.cfg" in siblings:
        return _ENVIRONMENT
    is_built = name in _BUILD_FOLDERS and any(other.endswith(_BUILD_FILES) for other in siblings)
    return _TOOLING if is_built or _TOOL_FOLDER.search(name) else None


def contents_litter(names: Collection[str]) -> str | None:
    """Return why a folder is nobody's work, going by what lies directly in it."""
    # `python -m venv .` puts an environment around the student's own files.
    if any(name.endswith((".py", ".ipynb")) for name in names):
        return None
    if "pyvenv.cfg" in names or "conda-meta" in names:
        return _ENVIRONMENT
    return _TOOLING if "CMakeCache.txt" in names and "CMakeLists.txt" not in names else None


def file_litter(name: str) -> str | None:
    """Return why a file is nobody's work."""
    if _GENERATED_FILE.search(name.lower()):
        return "A lock file, or other generated code."
    return _TOOLING if _TOOL_FILE.search(name.lower()) else None


def may_be_work(name: str) -> bool:
    """Return whether a file of this name would be missed, as a picture or a data set would not."""
    suffix = _suffix(name)
    if suffix in _SUFFIXES:
        return _SUFFIXES[suffix] == FOREIGN_ARCHIVE
    return suffix in (".ipynb", ".docx") or bool(ARCHIVE_SUFFIX.search(name) or language_of(name))


def require_readable(path: str, size: int) -> None:
    """Refuse a file by its name and size, before any of it is unpacked."""
    suffix = _suffix(path)
    if suffix in _SUFFIXES:
        raise InputError(_SUFFIXES[suffix])
    _require_size(size, _MAX_KB.get(suffix, _most_text_kb(path)))


def source_file(path: str, data: bytes) -> SourceFile:
    language = None
    if _suffix(path) == ".ipynb":
        text, language = read_notebook(data)
    elif _suffix(path) == ".docx":
        text, language = read_docx(data), "text"
    elif "\0" in (text := decode(data))[:8000]:
        raise InputError(_BINARY)
    _require_size(len(text), _most_text_kb(path))
    return text_file(path, text, language)


def text_file(path: str, text: str, language: str | None = None) -> SourceFile:
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    if path.lower().removesuffix(".txt").endswith(chunks.SUFFIXES):
        text, language = chunks.read_chunks(text)
    return SourceFile(path, text, language)


def _most_text_kb(path: str) -> int:
    # Gradescope's list of the class holds all of the autograder's output too.
    return 64 << 10 if path.endswith(GRADESCOPE_INDEX) else _MAX_SOURCE_KB


def _require_size(size: int, most_kb: int) -> None:
    if size > most_kb << 10:
        raise InputError(
            f"Over the limit of {most_kb:,} KB for such a file, so taken for data or generated "
            "code. If it is neither, split it."
        )


def _suffix(path: str) -> str:
    return PurePosixPath(path).suffix.lower()
