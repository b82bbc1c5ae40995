"""Simulate a year of Listeria surveillance: chewBBACA's allele calls, and a sample sheet."""

import numpy as np
import pandas as pd

N_LOCI = 1748
REGIONS = ["East", "North", "South", "West"]
# Each outbreak's isolates, first and last day, regions, and the source of its isolates that are
# not from patients.
OUTBREAKS = [
    (15, 215, 300, ["North", "West"], "food"),
    (8, 20, 270, REGIONS, "factory"),
    (4, 120, 150, ["South"], "patient"),
    (3, 294, 300, ["East"], "patient"),
]
LAST_WEEK = "2024-10-20"

rng = np.random.RandomState(4)  # its stream is the same in every version of NumPy


def mutate(profile, mean):
    """Return a copy with other alleles at about `mean` loci."""
    loci = rng.choice(N_LOCI, rng.poisson(mean), replace=False)
    child = profile.copy()
    child[loci] = rng.randint(20, 400, len(loci))
    return child


ancestor = rng.randint(1, 20, N_LOCI)
lineages = [mutate(ancestor, 500) for _ in range(3)]
isolates = []
for number, (size, first, last, regions, source) in enumerate(OUTBREAKS):
    strains = [mutate(lineages[number % 3], 12)]
    for day in np.linspace(first, last, size).round():
        strains.append(mutate(strains[rng.randint(len(strains))], 2))
        origin = source if rng.rand() < 0.2 else "patient"
        isolates.append((day, rng.choice(regions), origin, strains[-1]))
    isolates.append((rng.randint(290), rng.choice(REGIONS), "patient", mutate(strains[0], 10)))
for number in range(16):
    origin = rng.choice(["patient", "food"], p=[0.7, 0.3])
    sporadic = mutate(lineages[number % 3], 14)
    isolates.append((rng.randint(300), rng.choice(REGIONS), origin, sporadic))

sheet = pd.DataFrame(isolates, columns=["date", "region", "source", "profile"])
sheet = sheet.sort_values("date", kind="stable")
sheet.index = [f"LM{number:03}" for number in range(1, len(sheet) + 1)]
sheet["date"] = pd.Timestamp("2024-01-01") + pd.to_timedelta(sheet["date"], unit="D")
sheet.loc["LM012", "region"] = None

calls = np.stack(sheet.pop("profile").tolist()).astype(str)
uncalled = rng.rand(*calls.shape) < 0.008
uncalled[20, :1500] = True  # a failed assembly
calls[uncalled] = rng.choice(["LNF", "PLOT3", "NIPH", "ASM"], uncalled.sum())
alleles = pd.DataFrame(calls, sheet.index, [f"lmo{locus:04}" for locus in range(1, N_LOCI + 1)])

alleles[sheet["date"] <= LAST_WEEK].to_csv("week42.tsv", sep="\t", index_label="FILE")
alleles.to_csv("week43.tsv", sep="\t", index_label="FILE")
sheet.to_csv("isolates.csv", index_label="isolate")
