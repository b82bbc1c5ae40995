"""Fit the two constants in `validtree.noise.level` to structureless data.

    python benchmarks/calibrate_robust.py [--effort 1]

False alarms are counted at the default level, and their excess over it
is fitted as a line in the logarithm of the number of density peaks. Constants that are right come
back unchanged, within their errors.
"""

import argparse

import numpy as np

import validtree as vt
from validtree.noise import level
from validtree.noise.basins import basins
from validtree.noise.neighborhood import neighborhood_of

from harness import print_table
from structureless import CALIBRATION, alarms

ALPHA = 0.01
DRAWS = {50: 40, 200: 25, 800: 15, 3200: 8}


def log_peaks(n: int) -> float:
    rng = np.random.default_rng(n)
    found = (neighborhood_of(vt.Points(family(rng, n)), 12) for family in CALIBRATION.values())
    return np.mean([np.log(basins(each.neighbors, each.spacing).max() + 1) for each in found])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--effort", type=int, default=1, help="multiplies the number of draws")
    draws = {n: count * parser.parse_args().effort for n, count in DRAWS.items()}
    peaks = np.array([log_peaks(n) for n in draws])
    total = len(CALIBRATION) * np.array(list(draws.values()))
    fired = np.array(
        [
            sum(alarms(family, n, count, ALPHA, seed=1) for family in CALIBRATION.values())
            for n, count in draws.items()
        ]
    )
    rows = zip(draws, np.exp(peaks).round(), total, (fired / total).round(3), strict=True)
    print_table(["Items", "Peaks", "Draws", f"False alarms at {ALPHA}"], rows)

    excess, weight = np.log((fired + 0.5) / total / ALPHA), np.sqrt(fired + 0.5)
    (slope, intercept), covariance = np.polyfit(peaks, excess, 1, w=weight, cov="unscaled")
    errors = np.sqrt(covariance.diagonal())
    print(f"\nOFFSET = {level.OFFSET + intercept:.1f} ± {errors[1]:.1f}")
    print(f"PEAK_EXPONENT = {level.PEAK_EXPONENT + slope:.2f} ± {errors[0]:.2f}")


if __name__ == "__main__":
    main()
