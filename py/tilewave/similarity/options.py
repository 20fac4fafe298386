"""What a Compare run can be asked, and the recipe behind each preset."""

from dataclasses import dataclass

from tilewave.alignment.options import SCHEMES
from tilewave.core.errors import require_choice

MATCH, MISMATCH, GAP = 2, -4, 4


@dataclass(frozen=True)
class Recipe:
    """A passage scores `min_score` or more. Rarity is that of runs of `gram` tokens."""

    min_score: int
    gram: int
    keeps_members: bool
    ranks_by_joint_share: bool


PRESETS = {
    "default": Recipe(min_score=32, gram=4, keeps_members=False, ranks_by_joint_share=False),
    "short": Recipe(min_score=8, gram=1, keeps_members=True, ranks_by_joint_share=True),
}


@dataclass(frozen=True)
class CompareOptions:
    """`language` is for files whose names do not say theirs. Without it they are read by words."""

    preset: str = "default"
    scheme: str = "exact"
    language: str | None = None

    def __post_init__(self) -> None:
        require_choice("preset", self.preset, PRESETS)
        require_choice("scheme", self.scheme, SCHEMES)


def recipe_of(options: CompareOptions) -> Recipe:
    return PRESETS[options.preset]
