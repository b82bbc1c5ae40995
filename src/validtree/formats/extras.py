"""Libraries that only some formats need."""

from importlib import import_module
from typing import Any

from validtree.runtime.errors import InputError


def require(module: str) -> Any:
    """Import a module, or say how to install it."""
    try:
        return import_module(module)
    except ImportError:
        package = module.partition(".")[0].replace("_", "-")
        raise InputError(f"This format needs another library: pip install {package}") from None
