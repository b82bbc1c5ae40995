import numpy as np
import pandas as pd
from click.testing import CliRunner

import validtree as vt
from validtree.cli.main import main


def run(tmp_path, points, *options):
    path = tmp_path / "points.csv"
    pd.DataFrame(points, columns=["x", "y"]).to_csv(path, index=False)
    return CliRunner().invoke(main, ["robust", str(path), *options])


def test_it_writes_the_tree_and_sums_it_up(tmp_path):
    points = np.random.default_rng(0).normal(size=(160, 2))
    points[:, 0] += np.repeat([0, 12, 100, 112], 40)
    result = run(tmp_path, points, "--alpha", "0.02", "-o", str(tmp_path / "tree.json"))
    assert result.exit_code == 0
    assert "4 groups hold" in result.stdout
    assert "level of 0.02. They nest in 2 larger clusters." in result.stdout
    assert vt.read_tree(tmp_path / "tree.json") == vt.robust(points, alpha=0.02)


def test_a_star_comes_with_its_reason(tmp_path):
    result = run(tmp_path, np.random.default_rng(0).random((200, 2)))
    assert result.exit_code == 0
    assert "No cluster. No boundary is clearer than chance explains." in result.stderr
    assert "cluster gives the best groups anyway" in result.stderr


def test_a_level_out_of_range_is_misuse(tmp_path):
    assert run(tmp_path, np.eye(3, 2), "--alpha", "1").exit_code == 2
