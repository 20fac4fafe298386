"""Where programs differ in how they find markers. A preset is one set of these choices."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Conventions:
    """The defaults are a plain run's. `program` is only ever shown, in messages and methods."""

    program: str = ""

    # Without this, the file's first matrix is tested, whatever its values.
    chooses_matrix: bool = True
    normalizes_counts: bool = True
    normalizes_logged_counts: bool = True
    infers_log_base: bool = True
    # Scaled values have no shares of cells and no fold changes that mean anything.
    blanks_scaled_effects: bool = True
    keep_unlabelled: bool = False

    tie_correct: bool = True
    continuity_correct: bool = False
    corr_method: str = "benjamini-hochberg"

    # Whether a fold change compares means of the logarithms, or means on linear scale.
    mean_in_log_space: bool = True
    # What is added to each side's total, and then to its mean, so that neither is zero.
    pseudo_total: float = 0
    pseudo_mean: float = 1e-9
    # Whether huge means are kept from overflowing, and negative ones give no fold change.
    guards_log_means: bool = True

    # Whether it is the fold change that makes a gene go up or down, and not the score.
    direction_by_fold_change: bool = False
    # Whether either side's share of cells, to three decimals, may pass `min_pct`.
    min_pct_of_either_side: bool = False


PRESETS = {
    "scanpy": Conventions(
        "scanpy",
        chooses_matrix=False,
        normalizes_counts=False,
        normalizes_logged_counts=False,
        infers_log_base=False,
        blanks_scaled_effects=False,
        keep_unlabelled=True,
        tie_correct=False,
        guards_log_means=False,
    ),
    "seurat": Conventions(
        "Seurat",
        normalizes_logged_counts=False,
        continuity_correct=True,
        corr_method="bonferroni",
        mean_in_log_space=False,
        pseudo_total=1,
        pseudo_mean=0,
        direction_by_fold_change=True,
        min_pct_of_either_side=True,
    ),
}
