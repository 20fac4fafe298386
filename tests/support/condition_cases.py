"""Seeded studies of donors and batches. Needs only NumPy, so it runs in the page too."""

import numpy as np

from support.marker_cases import in_gene_order, run_markers


def study(n_donors=6, paired=False, n_cells=40, n_genes=120, effect=0.0, seed=0):
    """Return counts and columns. Donors differ. `effect` raises ten genes in treated B cells."""
    rng = np.random.default_rng(seed)
    n_samples = n_donors * (1 + paired)
    sample = rng.permutation(np.arange(n_samples).repeat(n_cells))
    donor, is_treated = (sample // 2 if paired else sample), sample % 2 == 1
    is_b = np.arange(len(sample)) % 2 == 0
    levels = rng.normal(0.5, 0.7, n_genes) + rng.normal(0, 0.4, (n_donors, n_genes))[donor]
    levels += rng.normal(0, 0.15, (n_samples, n_genes))[sample]
    levels[is_treated & is_b, :10] += effect
    return rng.poisson(np.exp(levels)).astype(np.float32), {
        "condition": np.where(is_treated, "stim", "ctrl"),
        "sample": np.char.add("s", sample.astype(str)),
        "donor": np.char.add("d", donor.astype(str)),
        "cell_type": np.where(is_b, "B", "T"),
    }


def uneven_batches():
    """Return tied, partly negative values, groups and batches, of which some lack groups."""
    rng = np.random.default_rng(1)
    shares = [[5, 1, 1, 1], [1, 5, 1, 0], [0, 1, 4, 4], [0, 0, 1, 0]]
    groups = [rng.choice(4, 70, p=np.divide(of, sum(of))) for of in shares]
    groups, batches = np.concatenate([*groups, [0, 1, 3]]), np.r_[np.arange(4).repeat(70), 4, 4, 5]
    values = np.round(rng.normal(1 + batches[:, None] / 2, 1, (len(groups), 7)) * 2) / 2
    values *= rng.random(values.shape) < [0, 0.1, 0.5, 0.5, 0.9, 1, 1]
    values[batches == 1, 3] = 0
    order = rng.permutation(len(groups))
    return values[order].astype(np.float32), groups[order], batches[order]


async def blocked_scores(backend, reference, layout="csr", **options):
    values, groups, batches = uneven_batches()
    options |= {"block": batches, "reference": reference}
    result = await run_markers(values, groups, backend, layout, **options)
    assert result.run.backend == backend
    return {group: in_gene_order(result, group)["scores"].tolist() for group in result.groups}
