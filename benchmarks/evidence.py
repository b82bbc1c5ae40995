"""`audit` and `explain` on large input, and `bootstrap` against R's pvclust.

    python benchmarks/evidence.py audit
    python benchmarks/evidence.py bootstrap lung.csv

The table is pvclust's `lung` data with samples as rows: `write.csv(t(lung), "lung.csv")`. The
second command needs `Rscript` with the pvclust package.
"""

import io
import subprocess
import sys

import numpy as np
import pandas as pd

import validtree as vt

from harness import peak_mib, print_table, seconds

PVCLUST = """
library(pvclust)
x <- t(read.csv(commandArgs(TRUE)[1], row.names = 1))
colnames(x) <- seq_len(ncol(x)) - 1
cores <- parallel::makeCluster(parallel::detectCores())
took <- system.time(fit <- pvclust(x, parallel = cores, iseed = 1, quiet = TRUE))[["elapsed"]]
parallel::stopCluster(cores)
members <- sapply(pvclust:::hc2split(fit$hclust)$member, function(m) paste(m - 1, collapse = " "))
write.csv(data.frame(members, fit$edges, took), row.names = FALSE)
"""


def audits():
    rng = np.random.default_rng(0)
    for n, d, method in (20_000, 10, "ward"), (20_000, 10, "single"), (20_000, 384, "ward"):
        points = vt.Points(
            rng.normal(size=(n, d)) + 3 * rng.normal(size=(20, d))[np.arange(n) % 20]
        )
        Z = vt.linkage(points, method)
        group = np.flatnonzero(vt.Tree.from_linkage(Z).cut(max_size=2000) == 0)
        vt.audit(vt.linkage(points.values[:500]), points.values[:500])
        vt.explain(range(9), points)
        calls = lambda: vt.audit(Z, points), lambda: vt.explain(np.r_[group, 1:9], points)  # noqa: B023
        times = (f"{taken:.1f} s" for taken in seconds(*calls, repeats=1))
        yield f"{n:,} × {d}, {method} linkage", *times, f"{peak_mib(calls[0]):,.0f} MiB"


def bootstrap(path):
    points = vt.Points(pd.read_csv(path, index_col=0), "correlation", missing="pairwise")
    tree = vt.bootstrap(points)
    [our_time] = seconds(lambda: vt.bootstrap(points))
    output = subprocess.run(
        ["Rscript", "-e", PVCLUST, path], capture_output=True, check=True
    ).stdout
    theirs = pd.read_csv(io.BytesIO(output), index_col="members")
    ours = tree.to_frame().set_axis([" ".join(map(str, members)) for members in tree.clusters()])
    difference = (ours - theirs.loc[ours.index])[["bp", "au", "si"]].abs()
    their_time = theirs.took.iloc[0]
    yield (
        f"{our_time:.1f} s",
        f"{their_time:.0f} s",
        f"{their_time / our_time:.0f}×",
        *(f"{column.mean():.3f} ({column.max():.3f})" for _, column in difference.items()),
    )


if __name__ == "__main__":
    if sys.argv[1] == "audit":
        print_table(["Input", "audit", "explain", "audit's peak memory"], audits())
    else:
        gaps = (f"{name}: mean (largest) difference" for name in ("bp", "au", "si"))
        print_table(["validtree", "pvclust", "Ratio", *gaps], bootstrap(sys.argv[2]))
