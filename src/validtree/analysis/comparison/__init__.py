"""What `compare` and `consensus` stand on."""
