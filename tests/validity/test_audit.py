import numpy as np
import pytest
from scipy.cluster.hierarchy import linkage
from scipy.spatial.distance import pdist, squareform

import validtree as vt
from validtree.validity.criterion import criterion_for
from validtree.validity.evidence.audit import Sampling, audit_values
from validtree.validity.evidence.hitting_set import Effort, hitting_set
from validtree.validity.group import as_group

import oracles
from samples import grid, groups, repeats, tied_matrix


@pytest.mark.parametrize("seed", range(24))
def test_audit_follows_the_definitions(seed):
    rng = np.random.default_rng(seed)
    D = tied_matrix(rng, rng.integers(3, 30)).astype(float)
    tree = vt.Tree.from_linkage(linkage(squareform(D), ["single", "average", "ward"][seed % 3]))
    tree = tree.restrict(rng.random(tree.n_nodes) < 0.8)
    sign, data = (1, vt.Distances(D)) if seed % 2 else (-1, vt.Similarities(-D))
    audited = vt.audit(tree, data)
    assert audited == tree
    for row in audited.to_frame().itertuples():
        members = tree.members(row.Index).tolist()
        assert row.valid == oracles.is_valid(members, D) == (row.support == 1)
        assert row.gap == oracles.gap(members, D)
        assert row.diameter == sign * D[np.ix_(members, members)].max()
        assert row.support == pytest.approx(oracles.support(members, D))
        if row.valid:
            assert row.member == row.fellow == row.outsider == -1
        else:
            assert {row.member, row.fellow, row.outsider} & set(members) == {row.member, row.fellow}
            assert D[row.member, row.outsider] - D[row.member, row.fellow] == row.gap


def test_an_audit_is_the_same_on_any_threads():
    X = grid(np.random.default_rng(0), 2500, 2)
    Z = linkage(X, "single")
    assert vt.audit(Z, X, n_jobs=4).to_frame().equals(vt.audit(Z, X, n_jobs=1).to_frame())


def test_support_along_a_chain():
    X = np.cumsum(np.arange(10, 70))[:, None]
    audited, D = vt.audit(linkage(X, "single"), X), squareform(pdist(X))
    expected = [oracles.support(members.tolist(), D) for members in audited.clusters()]
    assert audited.to_frame().support.tolist() == pytest.approx(expected)


def test_the_triple_follows_reordered_items():
    data = vt.Points([[0], [1], [4], [10]], labels=list("abcd"))
    tree = vt.audit(vt.Tree.from_clusters([[0, 1], [2, 3]], 4), data).reorder(list("cdab"))
    triples = tree.to_frame()[["member", "fellow", "outsider"]]
    assert triples.to_numpy().tolist() == [[0, 1, 3], [-1, -1, -1]]


def test_support_treats_rounding_as_ties():
    X = np.random.default_rng(0).integers(0, 9, (60, 2))
    Z = linkage(X, "average")
    whole, tenths = (vt.audit(Z, points).to_frame() for points in (X, X / 10 + 3))
    np.testing.assert_array_equal(whole.support, tenths.support)


@pytest.mark.parametrize("X", [[[0]], [[0], [1]]])
def test_audit_of_a_tree_without_clusters(X):
    assert vt.audit(vt.finest(X), X).to_frame().empty


def exact_and_sampled(X, method, n_members):
    tree, data = vt.Tree.from_linkage(linkage(X, method)), vt.Points(X)
    values = audit_values(tree, data, criterion_for(data), Sampling(0, 0, n_members))
    return vt.audit(tree, data).to_frame(), tree.replace(values=values).to_frame()


def test_sampled_support_is_within_its_error():
    exact, sampled = exact_and_sampled(groups(np.random.default_rng(0), 1500, 3), "ward", 40)
    assert sampled.drop(columns=["support", "support_se"]).equals(exact.drop(columns="support"))
    small, error = exact["size"] <= 40, abs(sampled.support - exact.support)
    assert not error[small].any()
    assert not sampled.support_se[small].any()
    assert 0.5 < np.sqrt(np.sum(error**2) / np.sum(sampled.support_se**2)) < 1.5


@pytest.mark.parametrize("shape", [grid, repeats])
def test_sampling_keeps_small_clusters_exact_among_ties(shape):
    exact, sampled = exact_and_sampled(shape(np.random.default_rng(0), 900, 2), "average", 10)
    assert sampled.support.eq(exact.support)[exact["size"] <= 10].all()


def test_a_bad_seed_is_refused_at_any_size():
    with pytest.raises(vt.InputError, match="seed must be a whole number from 0"):
        vt.audit(vt.Tree([3, 3, 3, 3]), np.eye(3, 2), seed=-1)


def test_audit_refuses_past_its_limit():
    n = 300_001
    with pytest.raises(vt.TooLargeError, match="prune"):
        vt.audit(vt.Tree(np.full(n + 1, n)), np.zeros((n, 1)))


def removal(members, D, effort):
    data, inside = vt.Distances(D), np.sort(members)
    nearest = np.delete(D[inside], inside, axis=1).min(axis=1)
    fails = D[np.ix_(inside, inside)].max(axis=1) >= nearest
    if not fails.any():
        return set()
    return set(
        hitting_set(data.source, criterion_for(data), as_group(members, data), fails, effort)
    )


def valid_without(remove, members, D):
    kept = np.setdiff1d(np.arange(len(D)), list(remove))
    return oracles.is_valid(np.flatnonzero(np.isin(kept, members)), D[np.ix_(kept, kept)])


@pytest.mark.parametrize("seed", range(40))
def test_explain_finds_the_worst_triple_and_a_remedy(seed):
    rng = np.random.default_rng(seed)
    D = tied_matrix(rng, 14)
    members = np.argsort(D[0] - 99 * (np.arange(14) == 0))[: rng.integers(2, 12)]
    found = vt.explain(members, vt.Distances(D))
    member, fellow, outsider = found.triple
    assert bool(found) == oracles.is_valid(members, D) == (not found.remove)
    assert found.gap == oracles.gap(members, D) == D[member, outsider] - D[member, fellow]
    for remove in set(found.remove), removal(members, D, Effort(max_entries=0)):
        assert valid_without(remove, members, D)
        assert len(set(members) - remove) >= 2


@pytest.mark.parametrize("seed", range(16))
def test_explain_lengthens_its_lists_until_nothing_removed_is_spare(seed):
    rng = np.random.default_rng(seed)
    D = squareform(pdist(rng.integers(0, 12, (70, 2)), "cityblock"))
    D[9 + seed < D] = np.inf
    members = rng.permutation(np.argsort(D[0])[: rng.integers(8, 30)])[: rng.integers(3, 20)]
    remove = removal(members, D, Effort(first_listed=1 + seed % 4, growth=2))
    assert valid_without(remove, members, D)
    assert not any(valid_without(remove - {item}, members, D) for item in remove)


def test_explain_of_scattered_members_removes_only_what_it_must():
    X = np.random.default_rng(2).random((600, 2))
    remove, D = vt.explain([0, 1, 2], X).remove, squareform(pdist(X))
    assert valid_without(remove, [0, 1, 2], D)
    assert not any(valid_without(set(remove) - {item}, [0, 1, 2], D) for item in remove[::10])


def test_explain_blames_the_strays():
    rng = np.random.default_rng(1)
    X = np.vstack([rng.random((50, 2)), rng.random((50, 2)) + 4, [[1.6, 1.2]], [[9, 9]]])
    assert vt.explain([*range(50), 101], X).remove == (100, 101)


def test_explain_in_words():
    data = vt.Points([[0], [1], [4], [5.5], [20]], labels=list("abcde"))
    assert str(vt.explain(["a", "b", "c"], data)).splitlines() == [
        "Not valid: it fails for 1 of the 3 members.",
        "The worst case: 'c' is farther from its fellow member 'a' (distance 4) "
        "than from the outsider 'd' (1.5).",
        "Removing the outsider 'd' from the data makes it valid.",
    ]
    assert "closest call: 'b'" in str(vt.explain(["a", "b"], data))
    assert vt.explain(["a"], data).triple is None
