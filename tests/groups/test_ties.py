"""Groups in data that is full of ties: repeated rows, plain links and infinite distances."""

import numpy as np
import pytest
from click.testing import CliRunner
from scipy.spatial.distance import pdist, squareform

import validtree as vt
from validtree.cli.main import main

TRUTH = np.arange(3).repeat(30)
SAME = TRUTH[:, None] == TRUTH
BLOBS = np.random.default_rng(0).normal(size=(90, 6)) + 14 * np.eye(6)[TRUTH]


def links(within, between):
    upper = np.triu(np.random.default_rng(0).random((90, 90)) < np.where(SAME, within, between), 1)
    return (upper + upper.T).astype(float)


def are_true(groups):
    return np.array_equal(groups[:, None] == groups, SAME)


def test_a_few_repeated_rows_are_the_groups():
    X = np.array([[0.0, 0], [1, 0], [9, 9]])[TRUTH]
    assert are_true(vt.cluster(X).groups())
    assert vt.cluster(X, 2).groups()[::30].tolist() == [0, 0, 1]


def test_as_many_groups_as_items():
    assert len(set(vt.cluster(BLOBS, 90).groups())) == 90


@pytest.mark.parametrize("matrix", [links(0.95, 0.35), links(0.5, 0.03) * np.where(SAME, 1, -1)])
def test_plain_links_in_a_dense_matrix_are_no_copies(matrix):
    assert are_true(vt.cluster(vt.Similarities(matrix)).groups())


def test_an_item_that_is_infinitely_far_is_a_stray():
    D = squareform(pdist(BLOBS))
    D[0, 1:] = D[1:, 0] = np.inf
    assert vt.robust(vt.Distances(D)).groups()[[0, 1, 30, 60]].tolist() == [-1, 0, 1, 2]


def test_a_new_item_follows_most_of_its_equal_links():
    network = vt.Similarities(links(0.5, 0.01))
    tree, new = vt.cluster(network), np.isin(np.arange(90), [0, 70, 71, 72])[None] * 1.0
    assert vt.assign(tree, network, new)["group"].tolist() == [tree.groups()[70]]


def test_k_is_the_number_of_groups_to_look_for(tmp_path):
    np.save(path := tmp_path / "blobs.npy", BLOBS)
    told = [
        CliRunner().invoke(main, ["cluster", str(path), x, "2"]) for x in ("--k", "--n-clusters")
    ]
    assert told[0].exit_code == 0
    assert told[0].stdout == told[1].stdout


def test_zero_distances_that_are_not_transitive_make_no_copies():
    assert are_true(
        vt.cluster(vt.Distances(squareform(1 - links(0.5, 0.01), checks=False))).groups()
    )
