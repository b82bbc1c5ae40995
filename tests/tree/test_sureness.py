import numpy as np

from validtree.tree.sureness import sureness


def test_the_test_outranks_stability_which_outranks_nothing():
    values = {
        "distinct": np.array([True, True, False, False, False]),
        "stability": np.array([0.2, 1.0, 0.85, 0.84, np.nan]),
    }
    assert sureness(values).tolist() == ["distinct"] * 2 + ["stable"] + ["convenient"] * 2


def test_values_that_only_share_a_name_say_nothing():
    assert sureness({"distinct": np.array(["yes", "no"])}) is None
    assert sureness({"stability": np.ones(2)}) is None
    values = {"distinct": np.array([True, False]), "stability": np.array(["high", "high"])}
    assert sureness(values).tolist() == ["distinct", "convenient"]
