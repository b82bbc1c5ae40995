"""The finest valid hierarchy."""
