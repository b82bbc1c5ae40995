"""The evidence for and against given clusters."""
