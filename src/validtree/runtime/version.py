"""The package's version, which the build reads from here."""

__version__ = "0.5.0"
