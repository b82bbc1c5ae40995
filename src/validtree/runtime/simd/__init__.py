"""Vector instructions for the inner loops of kernels."""
