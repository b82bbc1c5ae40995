"""`vt.bootstrap` beside R's pvclust, which needs `Rscript` with that package.

    python benchmarks/bootstrap.py lung lung.csv
    python benchmarks/bootstrap.py shapes

The table is pvclust's `lung` data with samples as rows: `write.csv(t(lung), "lung.csv")`.
"""

import argparse
import io
import subprocess
from functools import partial

import pandas as pd

import validtree as vt

import shapes
from harness import duration, peak_mib, print_table, seconds

PVCLUST = """
library(pvclust)
x <- t(read.csv(file("stdin"), header = FALSE))
colnames(x) <- seq_len(ncol(x)) - 1
metric <- commandArgs(TRUE)[1]
count <- as.integer(commandArgs(TRUE)[2])
cores <- parallel::makeCluster(parallel::detectCores())
took <- system.time(
  fit <- pvclust(x, method.dist = metric, nboot = count, parallel = cores, iseed = 1, quiet = TRUE)
)[["elapsed"]]
parallel::stopCluster(cores)
members <- sapply(pvclust:::hc2split(fit$hclust)$member, function(m) paste(m - 1, collapse = " "))
write.csv(data.frame(members, fit$edges, took), row.names = FALSE)
"""
IN_R = {"cityblock": "manhattan", "jaccard": "binary"}


def pvclust(points, n_resamples):
    """Its table of clusters, in which `took` has its seconds on all cores."""
    table = pd.DataFrame(points.values).to_csv(header=False, index=False)
    command = ["Rscript", "-e", PVCLUST, IN_R.get(points.metric, points.metric), str(n_resamples)]
    output = subprocess.run(command, input=table, capture_output=True, check=True, text=True).stdout
    return pd.read_csv(io.StringIO(output), index_col="members")


def race(points, n_resamples, theirs):
    ours = partial(vt.bootstrap, points, n_resamples)
    memory = peak_mib(partial(vt.bootstrap, points, min(n_resamples, 10)))
    [own], other = seconds(ours, patience=2.0), theirs.took.iloc[0]
    return duration(own), duration(other), f"{other / own:.0f}", f"{memory:,.0f}"


def on_lung(path):
    points = vt.Points(pd.read_csv(path, index_col=0), "correlation", missing="pairwise")
    tree, theirs = vt.bootstrap(points), pvclust(points, 1000)
    ours = tree.to_frame().set_axis([" ".join(map(str, members)) for members in tree.clusters()])
    gaps = (ours - theirs.loc[ours.index])[["bp", "au", "si"]].abs()
    yield *race(points, 1000, theirs), *(f"{g.mean():.3f} ({g.max():.3f})" for _, g in gaps.items())


def on_shapes():
    cases = {
        "correlation": (shapes.groups, "correlation"),
        "euclidean": (shapes.groups, "euclidean"),
        "cityblock": (shapes.groups, "cityblock"),
        "jaccard": (shapes.boolean, "jaccard"),
        "duplicated": (shapes.duplicated, "euclidean"),
        "uneven": (shapes.uneven, "euclidean"),
    }
    sizes = [(name, 100, 20) for name in cases] + [("correlation", 1000, 2)]
    for name, n, n_resamples in sizes:
        make, metric = cases[name]
        points = vt.Points(make(n, 256), metric)
        vt.bootstrap(points, 1)
        yield f"{n:,} {name}", n_resamples, *race(points, n_resamples, pvclust(points, n_resamples))
    large = partial(vt.bootstrap, vt.Points(shapes.groups(10_000, 256), "correlation"), 1)
    yield "10,000 correlation", 1, duration(*seconds(large)), "", "", f"{peak_mib(large):,.0f}"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parts = parser.add_subparsers(dest="part", required=True)
    parts.add_parser("lung").add_argument("path")
    parts.add_parser("shapes")
    arguments = parser.parse_args()
    columns = ["validtree", "pvclust", "Times faster", "Peak MiB"]
    if arguments.part == "lung":
        print_table([*columns, "bp", "au", "si"], on_lung(arguments.path))
    else:
        print_table(["Items × 256 features", "Resamples per scale", *columns], on_shapes())
