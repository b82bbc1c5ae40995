"""The audit, explain and bootstrap commands."""

import numpy as np
import pandas as pd
from click.testing import CliRunner

from validtree.cli.main import main

LINE = "name,x\na,0\nb,1\nc,4\nd,10\n"


def run(*words):
    return CliRunner().invoke(main, list(map(str, words)))


def test_audit(tmp_path):
    (tmp_path / "x.csv").write_text(LINE)
    (tmp_path / "t.nwk").write_text("((d,c),(a,b));")
    table = tmp_path / "audit.csv"
    result = run(
        "audit", tmp_path / "t.nwk", tmp_path / "x.csv", "-o", table, "--table", "clusters"
    )
    assert "Valid clusters: 1 of 2" in result.stderr
    rows = pd.read_csv(table)
    assert rows.gap.tolist() == [2, -3]
    assert rows.loc[1, ["member", "fellow", "outsider"]].tolist() == ["c", "d", "b"]


def test_explain(tmp_path):
    (tmp_path / "x.csv").write_text(LINE)
    assert run("explain", tmp_path / "x.csv", "a", "b").exit_code == 0
    result = run("explain", tmp_path / "x.csv", "c", "d")
    assert (result.exit_code, "the outsider 'b'" in result.stdout) == (3, True)
    assert "No item is labelled 'z'" in run("explain", tmp_path / "x.csv", "z").stderr


def test_bootstrap(tmp_path):
    rng = np.random.default_rng(0)
    X = np.repeat(rng.normal(size=(2, 40)), 4, axis=0) + rng.normal(size=(8, 40)) / 3
    np.save(tmp_path / "x.npy", X)
    result = run("bootstrap", tmp_path / "x.npy", "--resamples", 50, "--min-bp", 0.95)
    assert "bp 1" in result.stdout
    assert "2 of 2" in result.stderr
