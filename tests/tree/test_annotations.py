import pytest

from validtree.tree.annotations import annotation_kind


@pytest.mark.parametrize(
    ("values", "kind"),
    [
        (["a", "b", "", "nan"] * 10, "classes"),
        ([""] * 5, "classes"),
        ([131, 10, 73, 1193] * 10, "classes"),
        ([*range(-1, 77)] * 2, "classes"),
        ([0.5, 1.5, "inf"] * 10, "classes"),
        ([*range(18, 60)] * 2, "measurements"),
        ([x / 4 for x in range(11)] + ["NA"], "measurements"),
        ([f"s{x}" for x in range(30)], "identifiers"),
    ],
)
def test_kinds(values, kind):
    assert annotation_kind(list(map(str, values))) == kind
