"""Fit the constants in `validtree.groups.boundary.level` to structureless data.

    python benchmarks/calibrate_robust.py [--effort 1]

Each draw is searched at several levels. The logarithm of the rate of false alarms is then fitted as
linear in the bar, the logarithm of the number of items, and the reciprocal of the dimension.
The offset is that of the family with the most false alarms.
"""

import argparse

import numpy as np
import pandas as pd
from sklearn.linear_model import PoissonRegressor

import validtree as vt
from validtree.groups.boundary.level import Level
from validtree.groups.graph.neighborhood import neighborhood_of
from validtree.groups.merging import partition

from structureless import CALIBRATION

LEVELS = 0.003, 0.01, 0.02, 0.05
DRAWS = {50: 60, 200: 40, 800: 20, 3200: 8, 12_800: 2}


def trials(effort: int) -> pd.DataFrame:
    rows = []
    for n, draws in DRAWS.items():
        for number, (name, family) in enumerate(CALIBRATION.items()):
            rng = np.random.default_rng([1, n, number])
            for _ in range(effort * draws):
                around = neighborhood_of(vt.Points(family(rng, n)), 12)
                distinct, dimension = len(around.item), around.texture.dimension
                alarm = True
                for alpha in sorted(LEVELS, reverse=True):  # a star stays one at lower levels
                    alarm = alarm and partition(around, alpha).label.any()
                    bar = Level(alpha, distinct, dimension).bar(2)
                    rows.append((name, n, alpha, bar, np.log(distinct), 1 / dimension, alarm))
    columns = ["family", "n", "alpha", "bar", "GROWTH", "NARROWNESS", "alarm"]
    return pd.DataFrame(rows, columns=columns)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--effort", type=int, default=1, help="multiplies the number of draws")
    table = trials(parser.parse_args().effort)
    for by in "family", "n":
        print(table.pivot_table("alarm", by, "alpha", margins=by == "n").round(3), end="\n\n")

    model = PoissonRegressor(alpha=0, solver="newton-cholesky")
    terms = table[["bar", "GROWTH", "NARROWNESS"]]
    table["expected"] = model.fit(terms, table.alarm).predict(terms)
    counts = table.groupby("family")[["alarm", "expected"]].sum()
    worst = np.log((counts.alarm / counts.expected).max())
    tail = -1 / model.coef_[0]
    fitted = tail * np.array([model.intercept_ + worst, *model.coef_[1:], 1])
    for name, value in zip(("OFFSET", "GROWTH", "NARROWNESS", "TAIL"), fitted, strict=True):
        print(f"{name} = {value:.2f}")


if __name__ == "__main__":
    main()
