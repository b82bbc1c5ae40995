import numpy as np
import pytest
from click.testing import CliRunner
from scipy.cluster import hierarchy

import validtree as vt
from validtree.agglomerate.linkage import linkage_tree
from validtree.cli.main import ANSWER_IS_NO, main

POINTS = np.array([[0.0], [1], [11], [23]])


def run(*arguments):
    return CliRunner().invoke(main, [str(argument) for argument in arguments])


@pytest.fixture
def points(tmp_path):
    path = tmp_path / "points.csv"
    path.write_text("name,x\na,0\nb,1\nc,11\nd,23\n")
    return path


def clusters(path):
    tree = vt.read_tree(path)
    return ["".join(sorted(tree.labels[item] for item in members)) for members in tree.clusters()]


@pytest.mark.parametrize(
    ("rule", "method"),
    [("ward", "ward"), ("ward.D2", "ward"), ("max(d13,d23)", "complete"), ("0.5,0.5", "weighted")],
)
def test_linkage_writes_scipys_matrix(points, tmp_path, rule, method):
    assert run("linkage", points, "-m", rule, "-o", tmp_path / "Z.npy").exit_code == 0
    np.testing.assert_allclose(np.load(tmp_path / "Z.npy"), hierarchy.linkage(POINTS, method))


@pytest.mark.parametrize(
    ("options", "kept"),
    [(["-m", "ward"], ["ab"]), (["-m", "average"], ["ab", "abc"]), (["--margin", 5], ["ab"])],
)
def test_linkage_prunes(points, tmp_path, options, kept):
    result = run("linkage", points, *options, "--prune", "-o", tmp_path / "tree.json")
    assert f"Valid clusters: {len(kept)} of 2." in result.stderr
    assert clusters(tmp_path / "tree.json") == kept


def test_prune_matches_a_tree_to_the_data_by_label(points, tmp_path):
    (tmp_path / "tree.nwk").write_text("((d,c),(b,a));")
    assert run("prune", tmp_path / "tree.nwk", points, "-o", tmp_path / "out.json").exit_code == 0
    assert clusters(tmp_path / "out.json") == ["ab"]


@pytest.mark.parametrize(
    ("options", "code", "message"),
    [
        (["-m", "wart"], 2, "Did you mean 'ward'"),
        (["-m", "ward.D"], 2, "not squared"),
        (["--margin", 1], 2, "only with --prune"),
        (["-m", "d13/(n3-1)"], 1, "division by zero"),
    ],
)
def test_linkage_refusals(points, options, code, message):
    result = run("linkage", points, *options)
    assert (result.exit_code, message in result.stderr) == (code, True)


def test_check_rule_prints_a_matrix_that_loses_a_cluster():
    result = run("check-rule", "0.625,0.625,-0.25")
    reason, *rows = result.stdout.splitlines()
    assert (result.exit_code, "Condition 3" in reason) == (ANSWER_IS_NO, True)
    data = vt.Distances(np.loadtxt(rows, delimiter=","))
    Z = vt.linkage(data, vt.lance_williams(0.625, 0.625, -0.25))
    assert vt.prune(Z, data) < vt.finest(data)


def test_check_rule_passes():
    result = run("check-rule", "average", "--kind", "similarities")
    assert (result.exit_code, result.stdout[:6]) == (0, "Proved")


def test_the_commands_tree_checks_its_data_as_the_function_does():
    table = [[1, 2, 3, 4], [5, 6, 7, 9], [1, np.nan, np.nan, np.nan]]
    with pytest.raises(vt.InputError, match="1 row has fewer"):
        linkage_tree(vt.Points(table, missing="pairwise"), "average")


def test_a_cut_can_leave_out_small_groups(points):
    result = run("linkage", points, "--height", 2, "--min-size", 2, "--format", "csv")
    assert [line.split(",")[1] for line in result.stdout.splitlines()[1:]] == ["0", "0", "-1", "-1"]
