"""The command line: thin callers, which import the library only once they run."""
