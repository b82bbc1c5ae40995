"""Write simulated raw counts of blood cells from two donors: donor1.h5ad and donor2.h5ad.

The markers bear the names of real genes, so that the groups can be read. No number is real.
"""

import anndata
import numpy as np
import pandas as pd
from scipy import sparse

anndata.settings.allow_write_nullable_strings = True  # as pandas 3 holds the names
rng = np.random.default_rng(0)
N_GENES = 3000

# Each programme raises these markers strongly, and so many other genes mildly.
PROGRAMMES = {
    "T": ("CD3D CD3E CD3G TRAC", 50),
    "helper": ("IL7R CCR7 LTB SELL", 50),
    "killer": ("CD8A CD8B GZMK CCL5", 50),
    "NK": ("GNLY NKG7 PRF1 KLRD1", 50),
    "B": ("MS4A1 CD79A CD79B BANK1", 60),
    "monocyte": ("LYZ CD14 S100A8 VCAN", 120),
    "platelet": ("PPBP PF4 GP9 TUBB1", 120),
}
genes = [gene for markers, _ in PROGRAMMES.values() for gene in markers.split()]
baseline = np.r_[np.zeros(len(genes)), rng.normal(-1, 1.3, N_GENES - len(genes))]
effects = pd.DataFrame(0.0, list(PROGRAMMES), range(N_GENES))
for name, (markers, n_others) in PROGRAMMES.items():
    others = rng.choice(np.arange(len(genes), N_GENES), n_others, replace=False)
    effects.loc[name, others] = rng.uniform(0.5, 2, n_others)
    effects.loc[name, [genes.index(gene) for gene in markers.split()]] = 3.2
baseline[: len(genes)] = -1
genes += [f"G{number:04}" for number in range(len(genes), N_GENES)]


def write_donor(path, **sizes):
    kind = np.repeat(list(sizes), list(sizes.values()))
    activity = pd.DataFrame({name: kind == name for name in PROGRAMMES}, dtype=float)

    # T cells run from helper to killer with no gap between the two.
    activity["killer"] = activity["T"] * rng.uniform(size=len(kind))
    activity["helper"] = activity["T"] - activity["killer"]

    rates = np.exp(
        baseline + rng.normal(0, 0.1, N_GENES) + activity.to_numpy() @ effects.to_numpy()
    )
    rates *= rng.gamma(4, size=rates.shape)
    depth = rng.lognormal(np.log(2500), 0.4, (len(kind), 1))
    counts = rng.permutation(rng.poisson(depth * rates / rates.sum(axis=1, keepdims=True)))

    barcodes = ["".join(letters) + "-1" for letters in rng.choice(list("ACGT"), (len(kind), 16))]
    anndata.AnnData(
        sparse.csr_matrix(counts, dtype="float32"),
        obs=pd.DataFrame({"n_counts": counts.sum(axis=1)}, index=barcodes),
        var=pd.DataFrame(index=genes),
    ).write_h5ad(path)


write_donor("donor1.h5ad", T=620, monocyte=300, B=170, NK=110)
write_donor("donor2.h5ad", T=210, monocyte=190, B=40, NK=40, platelet=20)
