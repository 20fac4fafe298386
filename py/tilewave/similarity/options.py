"""What a Compare run can be asked, and what each preset means."""

from dataclasses import dataclass

from tilewave.alignment.options import SCHEMES
from tilewave.core.errors import require_choice

MATCH, MISMATCH, GAP = 2, -4, 4


@dataclass(frozen=True)
class ComparePreset:
    """A passage scores `min_score` or more. Rarity is that of runs of `ngram` tokens."""

    min_score: int
    ngram: int
    keeps_members: bool
    ranks_by_joint_share: bool


PRESETS = {
    "default": ComparePreset(
        min_score=32, ngram=4, keeps_members=False, ranks_by_joint_share=False
    ),
    "short": ComparePreset(min_score=8, ngram=1, keeps_members=True, ranks_by_joint_share=True),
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


def preset_of(options: CompareOptions) -> ComparePreset:
    return PRESETS[options.preset]
