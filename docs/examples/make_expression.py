"""Write simulated RNA-seq reads, counts.tsv, and their sample sheet, samples.csv."""

import numpy as np
import pandas as pd

rng = np.random.default_rng(1)
N_GENES = 4000

# Each sample mixes healthy tissue with one of two kinds of tumour. The last three are impure.
kind = np.repeat([0, 1, 2, 1, 2], [9, 14, 10, 2, 1])
purity = np.r_[np.zeros(9), rng.uniform(0.75, 1, 24), 0.4, 0.45, 0.4]
n_samples = len(kind)
batch = rng.integers(2, size=n_samples)

# A module's genes follow one activity over the samples, each gene to its own degree.
modules = [
    (130, 2.0 * (1 - purity)),  # lost in tumours
    (100, 2.0 * purity * (kind == 1)),
    (70, 2.2 * purity * (kind == 2)),
    (60, rng.normal(0, 0.7, n_samples)),  # immune cells, which cut across the kinds
    (40, 1.1 * batch),
]
log_level = rng.normal(3.5, 1.5, (N_GENES, 1)) + rng.normal(0, 0.35, (N_GENES, n_samples))
start = 0
for size, activity in modules:
    log_level[start : start + size] += np.outer(rng.uniform(0.5, 1.2, size), activity)
    start += size

depth = rng.lognormal(1.5, 0.5, n_samples)
counts = rng.poisson(np.exp(rng.permutation(log_level)) * depth)

names = [f"S{number:02}" for number in rng.permutation(n_samples) + 1]
genes = pd.Index([f"G{number:04}" for number in range(1, N_GENES + 1)], name="gene_id")
pd.DataFrame(counts, genes, names).sort_index(axis=1).to_csv("counts.tsv", sep="\t")

sheet = pd.DataFrame(
    {
        "sample": names,
        "tissue": np.where(kind == 0, "normal", "tumour"),
        "receptor": np.array(["", "positive", "negative"])[kind],
        "batch": np.array(["March", "June"])[batch],
    }
)
sheet.loc[[12, 27], "receptor"] = ""  # not tested
sheet.to_csv("samples.csv", index=False)
