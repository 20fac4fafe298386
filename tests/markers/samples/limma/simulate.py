"""Makes the tables beside it: seeded counts, to which voom.R adds limma's results.

They were made with limma 3.54.1 and edgeR 3.40.2, Debian's r-bioc-limma and r-bioc-edger.
"""

import subprocess
from pathlib import Path

import numpy as np
import pandas as pd

HERE = Path(__file__).parent
# Each sample's side and pair, the median count, and the biological variation.
DESIGNS = {
    "unpaired": ("aaabbbb", "0000000", 40, 0.3),
    "paired": ("aaaaabbbbb", "0123401234", 40, 0.3),
    "batches": ("aaaabbbbb", "001200111", 40, 0.3),
    "many": ("a" * 13 + "b" * 14, "0" * 27, 8, 0.4),
    "shallow": ("aabb", "0000", 4, 0.2),
    "one_variance": ("aaabbb", "000000", 300, 0),
}


def simulate(seed, sides, pairs, depth, variation, n_genes=160):
    rng, is_b = np.random.default_rng(seed), np.array(list(sides)) == "b"
    effects = rng.normal(size=(n_genes, 1)) * (rng.random((n_genes, 1)) < 0.2) * is_b
    of_pair = rng.normal(0, 0.5, (n_genes, 10))[:, list(map(int, pairs))]
    noise = rng.normal(0, variation * rng.lognormal(0, 0.5, (n_genes, 1)), effects.shape)
    levels = rng.normal(0, 1.2, (n_genes, 1)) + rng.normal(0, 0.4, len(sides))
    counts = rng.poisson(depth * np.exp(levels + effects + of_pair + noise))
    names = [f"{side}.{pair}.s{n}" for n, (side, pair) in enumerate(zip(sides, pairs, strict=True))]
    return pd.DataFrame(counts, columns=names)


if __name__ == "__main__":
    paths = [HERE / f"{name}.csv" for name in DESIGNS]
    for seed, (path, design) in enumerate(zip(paths, DESIGNS.values(), strict=True)):
        simulate(seed, *design).to_csv(path, index=False)
    subprocess.run(["Rscript", HERE / "voom.R", *paths], check=True)
