"""The Compare workload: a simulated class, from its texts to its ranked pairs."""

from math import ceil, sqrt

import numpy as np

from tilewave.bench.timing import Trial, Workload
from tilewave.core.run import RunOptions
from tilewave.core.submissions import SourceFile, Submission
from tilewave.similarity.job import compare_submissions
from tilewave.similarity.limits import count_pairs
from tilewave.similarity.options import CompareOptions

_STUDENTS, _FEWEST_STUDENTS, _STUDENTS_PER_COPY = 300, 3, 10
# Each @ becomes a name, and each # a number.
_IDIOMS = (
    "for @ in range(#):\n        @ += @[@] * #",
    "if @ > # and @ != @:\n        return @",
    "while @ < len(@):\n        @ = @ // #",
    "@ = [@ for @ in @ if @ % #]",
    "@.append((@, @ - #))",
    "@ = max(@, @(@) + #)",
    "print(@, @[#:])",
    "@ = {}",
)
_GIVEN_FUNCTIONS, _OWN_FUNCTIONS, _COPIED_FUNCTIONS, _STATEMENTS = 3, 15, 12, 8


def programs(n_students: int = _STUDENTS, seed: int = 0) -> list[str]:
    """Return Python programs with a common start. The k-th from the end copies the k-th."""
    rng = np.random.default_rng(seed)

    def fill(template: str, mark: str, prefix: str, n_choices: int) -> str:
        first, *rest = template.split(mark)
        return first + "".join(f"{prefix}{rng.integers(n_choices)}{part}" for part in rest)

    def functions(count: int) -> list[str]:
        bodies = ("\n    ".join(rng.choice(_IDIOMS, _STATEMENTS)) for _ in range(count))
        return [fill(f"def @(@, @):\n    {body}\n", "#", "", 20) for body in bodies]

    given = functions(_GIVEN_FUNCTIONS)
    own = [functions(_OWN_FUNCTIONS) for _ in range(n_students)]
    for source, copier in copies(n_students):
        kept = own[copier][: _OWN_FUNCTIONS - _COPIED_FUNCTIONS]
        own[copier] = rng.permutation(own[source][:_COPIED_FUNCTIONS] + kept).tolist()
    return [fill("\n".join(given + each), "@", "v", 50) for each in own]


def copies(n_students: int) -> list[tuple[int, int]]:
    n_copies = max(n_students // _STUDENTS_PER_COPY, 1)
    return [(source, n_students - 1 - source) for source in range(n_copies)]


def classroom(scale: float) -> Workload:
    n_students = max(ceil(_STUDENTS * sqrt(scale)), _FEWEST_STUDENTS)
    submissions = [
        Submission(str(number), (SourceFile("main.py", text),))
        for number, text in enumerate(programs(n_students))
    ]

    async def run(options: RunOptions) -> Trial:
        result = await compare_submissions(submissions, CompareOptions(), options)

        async def is_right() -> bool:
            planted = copies(n_students)
            best = np.sort(np.stack([result.a, result.b], axis=1)[: len(planted)])
            return sorted(map(tuple, best.tolist())) == planted

        return Trial(result.run, is_right, result.lexing_seconds)

    n_pairs = count_pairs(n_students, 0)
    return Workload(f"{n_students:,} submissions, {n_pairs:,} pairs", n_pairs, "pairs/s", run)
