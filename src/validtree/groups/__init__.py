"""Groups in noisy data."""
