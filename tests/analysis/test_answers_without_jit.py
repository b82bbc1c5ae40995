"""The verbs give the same answers as plain Python."""

import os
import subprocess
import sys

import numpy as np

import validtree as vt


def answers():
    X = np.random.default_rng(0).normal(size=(27, 6)) + 6 * np.eye(6)[np.arange(27) % 3]
    old, new = X[:24], X[24:]
    a, b = vt.linkage(old, "ward"), vt.linkage(old, "single")
    results = [
        vt.describe(a, old).to_csv(),
        vt.assign(a, old, new).round(9).to_csv(),
        vt.compare(a, b),
        vt.compare(a, np.arange(24) % 3),
        vt.consensus([a, b]).parent,
        vt.bootstrap(old[:9], 3).values["stability"].round(9),
    ]
    return "\n".join(map(str, results))


def test_plain_python_gives_what_machine_code_gives():
    settings = os.environ | {"NUMBA_DISABLE_JIT": "1", "PYTHONUTF8": "1"}
    run = subprocess.run([sys.executable, __file__], env=settings, capture_output=True)
    assert run.returncode == 0, run.stderr.decode()
    assert run.stdout.decode().splitlines() == answers().splitlines()


if __name__ == "__main__":
    print(answers())
