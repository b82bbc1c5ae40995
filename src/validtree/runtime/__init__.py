"""Compilation, threads, progress, memory and errors: what every other layer stands on."""
