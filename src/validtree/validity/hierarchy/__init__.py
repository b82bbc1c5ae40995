"""The finest valid hierarchy: its candidates, and the ways to verify them. Start at `finest`."""
