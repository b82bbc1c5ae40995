import pytest

from validtree.tree.annotations import annotation_kind, are_dates


@pytest.mark.parametrize(
    ("values", "kind"),
    [
        (["a", "b", "", "nan"] * 10, "classes"),
        ([""] * 5, "classes"),
        ([131, 10, 73, 1193] * 10, "classes"),
        ([*range(-1, 77)] * 2, "classes"),
        ([1.0, 2.0, "inf"] * 10, "classes"),
        ([*range(101, 110), *range(112, 120)] * 3, "classes"),
        ([*range(11), 15, 20, 25, 30, 50] * 3, "measurements"),
        ([*range(18, 60)] * 2, "measurements"),
        ([x / 4 for x in range(3)] + ["NA"], "measurements"),
        ([f"s{x}" for x in range(30)], "identifiers"),
    ],
)
def test_kinds(values, kind):
    assert annotation_kind(list(map(str, values))) == kind


def test_a_name_can_say_that_numbers_are_codes():
    numbers = [str(17 * x) for x in range(30)] * 3
    kinds = [annotation_kind(numbers, name) for name in ("ST", "patient_id", "cost", "acid")]
    assert kinds == ["classes"] * 2 + ["measurements"] * 2


def test_dates_are_iso_and_not_all_bare_years():
    assert are_dates(["2009-04-25", "", "2009", "2009-XX-XX", "2010-01-02 08:00:00"])
    assert not any(map(are_dates, (["2009", "2010"], ["2009-04-25", "soon"], [""])))
