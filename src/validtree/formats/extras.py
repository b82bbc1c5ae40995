"""Libraries that only some formats need."""

from importlib import import_module
from typing import Any

from validtree.runtime.errors import InputError


def require(module: str, extra: str) -> Any:
    """Import a module, or say which of the package's extras installs it."""
    try:
        return import_module(module)
    except ImportError:
        raise InputError(
            f'This format needs {module.partition(".")[0]}: pip install "validtree[{extra}]"'
        ) from None
