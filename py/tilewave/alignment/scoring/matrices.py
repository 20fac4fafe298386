"""The built-in substitution matrices."""

import os
from functools import cache
from importlib.resources import files

import numpy as np

from tilewave.core.errors import InputError
from tilewave.formats.sequences.score_matrix import ScoreMatrix
from tilewave.host.files import UserFile, from_path


def matrix_names() -> list[str]:
    """Return EDNAFULL, then the BLOSUM and PAM families in order."""
    return list(_lines())


def name_or_file(matrix: str | os.PathLike[str] | None) -> str | UserFile | None:
    """Return the file that `matrix` stands for, if any. A built-in name comes before a file's."""
    if matrix is None or (isinstance(matrix, str) and _own_name(matrix)):
        return matrix
    if not isinstance(matrix, str | os.PathLike):
        raise InputError("The matrix must be a name, or the path of a file in NCBI's format.")
    return matrix if isinstance(matrix, str) and not os.path.exists(matrix) else from_path(matrix)


def built_in_matrix(name: str) -> ScoreMatrix:
    own_name = _own_name(name)
    if own_name is None:
        raise InputError(
            f"Unknown matrix {name!r}. Choose EDNAFULL, BLOSUM62, BLOSUM30 to BLOSUM90 in fives, "
            "BLOSUM100, PAM10 to PAM500 in tens, or a file in NCBI's format."
        )
    letters, *triangle = _lines()[own_name].split()
    scores = np.zeros((len(letters), len(letters)))
    rows, columns = np.tril_indices(len(letters))
    scores[rows, columns] = scores[columns, rows] = np.array(triangle, np.float64)
    return ScoreMatrix(own_name, letters, scores)


def _own_name(name: str) -> str | None:
    """Return a matrix's own name, given it in any letter case or as EMBOSS or NCBI spell it."""
    name = name.upper()
    if name in ("NUC.4.4", "NUC44", "DNAFULL"):
        return "EDNAFULL"
    return next((each for each in (name, name.removeprefix("E")) if each in _lines()), None)


@cache
def _lines() -> dict[str, str]:
    lines = files(__package__).joinpath("matrices.txt").read_text("utf-8").splitlines()
    return dict(line.split(" ", 1) for line in lines if not line.startswith("#"))
