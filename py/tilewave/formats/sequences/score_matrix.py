"""Substitution matrices in NCBI's format: a line of letters, then a row for each."""

from dataclasses import dataclass
from pathlib import PurePath

import numpy as np
from numpy.typing import NDArray

from tilewave.core.errors import InputError
from tilewave.formats.text import decode
from tilewave.host.files import UserFile

_MAX_BYTES = 1 << 20


@dataclass(frozen=True)
class ScoreMatrix:
    """`scores` has a row for the query's letter and a column for the target's."""

    name: str
    letters: str
    scores: NDArray[np.float64]


def read_score_matrix(file: UserFile) -> ScoreMatrix:
    """Return the matrix in a file. Its rows may come in any order."""

    def refusal(cause: str) -> InputError:
        return InputError(
            f"{file.name}: This is not a matrix in NCBI's format: {cause}. It needs a line of "
            "letters, then for each of them a line with that letter and its scores."
        )

    if file.size > _MAX_BYTES:
        raise refusal("it is larger than 1 MB")
    text = decode(file.read(0, file.size)).upper()
    lines = [fields for line in text.splitlines() if (fields := line.partition("#")[0].split())]
    letters, *rows = lines or [[]]
    if not letters or len(set(letters)) < len("".join(letters)):
        raise refusal("its first line is not a list of different letters")
    by_letter = {letter: scores for letter, *scores in rows}
    if len(rows) != len(letters) or set(by_letter) != set(letters):
        raise refusal("its rows do not have the letters of its columns")
    for letter, scores in by_letter.items():
        if len(scores) != len(letters):
            raise refusal(f"row {letter} has {len(scores)} scores for {len(letters)} letters")
    try:
        table = np.array([by_letter[letter] for letter in letters], np.float64)
    except ValueError as error:
        raise refusal("a score is not a number") from error
    return ScoreMatrix(PurePath(file.name).name, "".join(letters), table)
