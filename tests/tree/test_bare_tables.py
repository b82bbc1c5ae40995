"""A bare table is prepared as its tree's data was."""

import numpy as np
import pandas as pd
import pytest

import validtree as vt
from validtree.tree.matching import data_for

COUNTS = np.random.default_rng(0).poisson(4, (12, 6))


@pytest.mark.parametrize(
    ("table", "options"),
    [
        (COUNTS, {"transform": "log1p,standardize", "most_variable": 3}),
        (COUNTS, {"metric": "gower", "weights": [3, 1, 1, 0, 1, 2]}),
        (pd.DataFrame(COUNTS).add_prefix("x"), {"metric": "gower", "weights": {"x2": 5}}),
        (np.where(COUNTS == 2, np.nan, COUNTS), {"missing": "mean"}),
    ],
)
def test_settings_are_repeated(table, options):
    points = vt.Points(table, **options)
    assert np.array_equal(data_for(vt.finest(points), table).condensed(), points.condensed())


def test_what_only_a_file_can_say_is_refused():
    tree = vt.finest(COUNTS).replace(data_settings={"na": ["0"]})
    with pytest.raises(vt.InputError, match="read with na="):
        data_for(tree, COUNTS)


def test_categories_have_no_cosine():
    with pytest.raises(vt.InputError, match="gower has categories"):
        vt.similarities(vt.Points(COUNTS, "gower"), "cosine")
