"""The whole tree as JSON.

Every later version opens what this one writes. So keys may be added, which older readers ignore,
but a key's meaning never changes; a file that they would misread gets a higher `format_version`.
The text is strict JSON, which has no NaN or infinity: these are spelled as strings.
"""

import json
import math
from typing import Any

import numpy as np

from validtree.runtime.arrays import Array
from validtree.runtime.errors import InputError
from validtree.tree.float_format import with_commas
from validtree.tree.tree import Tree

_FORMAT = "validtree"
_VERSION = 1
_FLOAT_KEY = "$float"
_NUMBER_TYPES = (
    "bool",
    *(f"{kind}{bits}" for kind in ("int", "uint") for bits in (8, 16, 32, 64)),
    *(f"float{bits}" for bits in (16, 32, 64)),
)


def format_json(tree: Tree) -> str:
    """A tree as JSON text, with one key on each line."""
    columns = (f"{_dump(str(name))}:{_column(column)}" for name, column in tree.values.items())
    fields = {
        "format": _dump(_FORMAT),
        "format_version": _dump(_VERSION),
        "info": _dump(_plain(tree.info)),
        "kind": _dump(tree.kind),
        "labels": _dump(tree.labels if tree.has_labels else None),
        "annotations": _dump(dict(tree.annotations)),
        "parent": _numbers(tree.parent),
        "height": _numbers(tree.height),
        "values": "{" + ",".join(columns) + "}",
    }
    return "{\n" + ",\n".join(f'"{key}": {text}' for key, text in fields.items()) + "\n}"


def _dump(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def _numbers(column: Array) -> str:
    if column.dtype.kind == "b":
        return _dump(column.tolist())
    return "[" + with_commas(column, '"NaN"', '"-Infinity"', '"Infinity"') + "]"


def _column(column: Array) -> str:
    name = column.dtype.name
    if name in _NUMBER_TYPES:
        data = _numbers(column)
    elif column.dtype.kind == "O":
        name, data = "json", _dump(_plain(column.tolist()))
    else:  # text, and whatever else has no counterpart in JSON, such as dates
        name, data = "text", _dump(column.astype(str).tolist())
    return f'{{"type":"{name}","data":{data}}}'


def _plain(value: Any) -> Any:
    """A value in JSON's own types, with each float that is not finite wrapped in an object."""
    if isinstance(value, np.generic | np.ndarray):
        value = value.tolist()
    if isinstance(value, dict):
        return {str(key): _plain(entry) for key, entry in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(entry) for entry in value]
    if isinstance(value, float) and not math.isfinite(value):
        return {_FLOAT_KEY: json.dumps(value)}
    if value is None or isinstance(value, str | int | float):
        return value
    raise InputError(f"JSON cannot hold the {type(value).__name__} in the tree's info or values.")


def parse_json(text: str) -> Tree:
    """The tree that `format_json` wrote, in this or any earlier version."""
    try:
        saved = json.loads(text, object_hook=_unwrap_float)
    except (ValueError, TypeError, OverflowError, RecursionError) as error:
        raise InputError(f"The JSON is damaged or cut short: {error}.") from None
    if not isinstance(saved, dict) or saved.get("format") != _FORMAT:
        raise InputError(f'This JSON is no saved tree: it lacks "format": "{_FORMAT}".')
    if (version := saved.get("format_version")) not in range(1, _VERSION + 1):
        raise InputError(
            f"The tree was saved in format version {version!r}, and this validtree reads up to "
            f"{_VERSION}. Upgrade validtree to open it."
        )
    try:
        return Tree(
            saved["parent"],
            np.array(saved["height"], dtype=np.float64),
            saved["labels"],
            saved["kind"],
            values={name: _restored(column) for name, column in saved["values"].items()},
            annotations=saved["annotations"],
            info=saved["info"],
        )
    except KeyError as error:
        raise InputError(f"The saved tree lacks {error}.") from None
    except (ValueError, TypeError, AttributeError, OverflowError, RecursionError) as error:
        raise InputError(f"The saved tree is damaged. {error}") from None


def _unwrap_float(entries: dict[str, Any]) -> Any:
    return float(entries[_FLOAT_KEY]) if entries.keys() == {_FLOAT_KEY} else entries


def _restored(column: dict[str, Any]) -> Array:
    name, data = column["type"], column["data"]
    if name == "json":
        return np.fromiter(data, dtype=object)
    if name != "text" and name not in _NUMBER_TYPES:
        raise ValueError(f"{name!r} is no type of values.")
    return np.array(data, dtype=str if name == "text" else name)
