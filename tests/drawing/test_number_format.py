import numpy as np

from validtree.drawing.number_format import format_number, typeset


def test_known_numbers(readable_numbers):
    found = [typeset(format_number(value, 4, ",")) for value in readable_numbers]
    assert found == list(readable_numbers.values())


def test_no_number_is_shown_at_or_past_a_threshold_that_it_misses():
    rng = np.random.default_rng(0)
    for threshold in 0.001, 0.05, 0.95, 1, 95, 100, 1e6, 245_600:
        for miss in rng.choice([-1, 1], 50) * 10 ** rng.uniform(-10, -1, 50):
            shown = float(format_number(threshold * (1 + miss), 3))
            assert np.sign(shown - threshold) == np.sign(miss)
