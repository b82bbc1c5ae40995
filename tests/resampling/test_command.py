"""`validtree bootstrap`."""

import numpy as np
import pytest
from click.testing import CliRunner

import validtree as vt
from validtree.cli.main import main


@pytest.mark.parametrize(
    ("options", "last_line"),
    [
        ("--min-bp 0.95", "Clusters with bp of 0.95 or more: 2 of 2."),
        ("--k 2 -m ward", "Groups with stability of 0.85 or more: 2 of 2."),
        ("--min-bp 0.95 --format csv", "2 groups: the outermost clusters with bp ≥ 0.95"),
    ],
)
def test_the_last_line_judges_what_was_asked_for(tmp_path, options, last_line):
    rng = np.random.default_rng(0)
    np.save(path := tmp_path / "x.npy", rng.normal(size=(8, 50)) + np.repeat([[0], [9]], 4, axis=0))
    result = CliRunner().invoke(main, ["bootstrap", str(path), "--resamples=50", *options.split()])
    assert result.stderr.splitlines()[-1].startswith(last_line)


def test_a_method_in_second_place_is_pointed_out():
    with pytest.raises(vt.InputError, match="Write method='ward'"):
        vt.bootstrap(np.arange(20).reshape(4, 5), "ward")
