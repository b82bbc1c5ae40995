"""Lists of pairs: their items, headers and values."""

from itertools import combinations

import numpy as np
import pytest

import validtree as vt


def test_an_absent_pair_is_far_and_a_listed_zero_is_near(read):
    data = read("b a 0\nb c 2\n", "distances")
    assert data.labels == ("b", "a", "c")
    assert data.condensed().tolist() == [0, 2, np.inf]


def test_an_accent_is_the_same_however_it_is_stored(read):
    assert read("é a 1\ne\u0301 b 2\n", "distances").labels == ("é", "a", "b")


def test_links_without_values_are_similarities(read):
    assert read("a b\nb c\nc d\n", "similarities").condensed().tolist() == [1, 0, 0, 1, 0, 1]


def test_a_long_shuffled_list_of_numbered_pairs_is_not_taken_for_points(read):
    pairs = np.random.default_rng(0).permutation(list(combinations(range(100, 160), 2)))[:900]
    with pytest.raises(vt.InputError, match="list of pairs"):
        read("".join(f"{i} {j} 0.5\n" for i, j in pairs))


def test_a_slip_in_a_complete_list_of_pairs_makes_no_new_item(read):
    text = "from,to,km\nA b,c,1\n{},d,4\nc,d,3\n"
    assert read(text.format("A\xa0b"), "distances").labels == ("A b", "c", "d")
    with pytest.raises(vt.InputError, match="if 'A b', 'a B' were one item"):
        read(text.format("a B"), "distances")


LINKS = "ann,bob\nbob,cy\nann,cy\ncy,di\ndi,ed\n"


@pytest.mark.parametrize("header", ["person,friend", "Source,Target", "node_1,node_2", "Boss,Aide"])
def test_the_header_of_bare_links_is_no_link(read, header):
    data = read(f"{header}\n{LINKS}", "similarities")
    assert data.labels == ("ann", "bob", "cy", "di", "ed")
    assert data.condensed().tolist() == [1, 1, 0, 0, 1, 0, 0, 1, 0, 1]


def test_a_first_link_that_stands_alone_is_asked_about(read):
    with pytest.raises(vt.InputError, match="header=True or header=False"):
        read("fay,gus\n" + LINKS, "similarities")
    assert read("fay,gus\n" + LINKS, "similarities", header=False).n_items == 7
    assert read("fay,gus\n" + LINKS, "similarities", header=True).n_items == 5
    assert read("ann,bob\nfay,gus\nhal,ivy\n", "similarities").n_items == 6


def test_a_choice_of_unnamed_values_is_asked_about(read):
    with pytest.raises(vt.InputError, match="features='trade'"):
        read("from,to,year,trade\na,b,2020,1.5\na,c,2020,4\nb,c,2020,2.5\n", "similarities")


@pytest.mark.parametrize(("header", "number"), [("i,j,d\n", "{}"), ("", "{}"), ("", "{:.18e}")])
def test_numbered_items_keep_their_numbers(read, header, number):
    distances = np.random.default_rng(0).random(66)
    lines = sorted(zip(distances.tolist(), combinations(range(12), 2), strict=True))
    text = "".join(f"{number.format(i)},{number.format(j)},{d}\n" for d, (i, j) in lines)
    data = read(header + text, "distances")
    assert data.labels == tuple(map(str, range(12)))
    np.testing.assert_array_equal(data.condensed(), distances)
