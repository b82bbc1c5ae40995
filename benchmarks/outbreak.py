"""Single linkage of allele calls, beside SciPy's Hamming distances with fastcluster.

python benchmarks/outbreak.py [--isolates 10000] [--loci 2000] [--jobs N]
"""

import argparse
import tempfile
import warnings
from pathlib import Path

import fastcluster
import numpy as np
import pandas as pd
from scipy.spatial.distance import pdist

import validtree as vt

from harness import duration, print_table, ratio, seconds


def profiles(n_isolates, n_loci, rng):
    """Return calls in which each isolate descends from an earlier one, by a few new alleles."""
    calls, n_alleles = np.ones((n_isolates, n_loci)), np.ones(n_loci)
    for isolate in range(1, n_isolates):
        share = 0.5 if rng.random() < 0.02 else 0.003  # some found a lineage
        changed = rng.random(n_loci) < share
        n_alleles += changed
        calls[isolate] = np.where(changed, n_alleles, calls[rng.integers(isolate)])
    return calls


def save(calls, path):
    """Write the calls as chewBBACA does."""
    frame = pd.DataFrame(calls).add_prefix("locus").add_prefix("isolate", axis=0)
    frame.to_csv(path, sep="\t", index_label="FILE", na_rep="LNF", float_format="%d")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--isolates", type=int, default=10_000)
    parser.add_argument("--loci", type=int, default=2_000)
    parser.add_argument("--jobs", type=int)
    options, rng = parser.parse_args(), np.random.default_rng(0)
    calls = profiles(options.isolates, options.loci, rng)
    with_gaps = np.where(rng.random(calls.shape) < 0.02, np.nan, calls)
    heights = {}

    def link(points):
        return vt.linkage(points, "single", n_jobs=options.jobs, progress=False)[:, 2]

    def ours(table):
        return link(vt.Points(table, "mismatches", missing="pairwise"))

    def theirs():
        heights["theirs"] = fastcluster.linkage(pdist(calls, "hamming"), "single")[:, 2]

    warnings.simplefilter("ignore", vt.ReadWarning)
    with tempfile.TemporaryDirectory() as folder:
        save(with_gaps, path := Path(folder, "alleles.tsv"))
        heights["ours"] = ours(calls)
        ways = {
            "SciPy and fastcluster, no gaps": theirs,
            "validtree, no gaps": lambda: ours(calls),
            "validtree, 2% gaps": lambda: ours(with_gaps),
            "validtree, 2% gaps, from the file": lambda: link(vt.read(path)),
        }
        times = seconds(*ways.values())
    assert np.array_equal(heights["ours"], np.rint(heights["theirs"] * options.loci))
    rows = zip(ways, map(duration, times), (ratio(times[0], taken) for taken in times), strict=True)
    print_table(["Single linkage", "Time", "Faster"], rows)


if __name__ == "__main__":
    main()
