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
from validtree.tree.io.float_format import in_blocks, join_numbers
from validtree.tree.item_values import undeclared_roles
from validtree.tree.marks import parse_level
from validtree.tree.tree import Tree

_FORMAT = "validtree"
_VERSION = 1
_FLOAT_KEY = "$float"
_NUMBER_TYPES = (
    "bool",
    *(f"{kind}{bits}" for kind in ("int", "uint") for bits in (8, 16, 32, 64)),
    *(f"float{bits}" for bits in (16, 32, 64)),
)
_DEFAULT_RTOLS = (0, 1e-9, 1e-6, 2e-3)  # of versions up to 0.3, by the data's type
_INFO_TYPES: dict[str, Any] = {
    **dict.fromkeys(["version", "verb", "data", "metric", "summary"], str),
    "rtol": int | float | None,
    "source": dict,
}


def format_json(tree: Tree) -> bytes:
    """Return a tree as JSON in UTF-8, with one key on each line."""
    header = {
        "format": _FORMAT,
        "format_version": _VERSION,
        "info": _plain(tree.info),
        "data_settings": _plain(tree.data_settings),
        "kind": tree.kind,
        "tolerance": tree.tolerance,
        "match_by": tree.match_by,
        "roles": dict(tree.roles),
        "labels": tree.labels if tree.has_labels else None,
        "annotations": dict(tree.annotations),
        "levels": [_plain(level._asdict()) for level in tree.marked_levels],
        "default_level": tree.default_level,
    }
    # The long arrays stay in pieces, so that their text is copied only once.
    pieces = [b"{\n"]
    for key, value in header.items():
        pieces += [_dump(key), b": ", _dump(value), b",\n"]
    pieces += [b'"parent": ', *_numbers(tree.parent), b',\n"height": ', *_numbers(tree.height)]
    pieces.append(b',\n"values": {')
    for index, (name, column) in enumerate(tree.values.items()):
        pieces += [b"," if index else b"", _dump(str(name)), b":", *_column(column)]
    return b"".join([*pieces, b"}\n}\n"])


def _dump(value: object) -> bytes:
    text = json.dumps(value, ensure_ascii=False, separators=(",", ":"))
    return text.encode(errors="backslashreplace")


def _numbers(column: Array) -> list[bytes]:
    """Return the pieces of a JSON array of numbers or booleans."""
    if column.dtype.kind == "b":
        return [_dump(column.tolist())]

    def piece(rows: slice) -> bytes:
        text = join_numbers(column[rows])
        if not np.isfinite(column[rows]).all():
            text = text.replace(b"nan", b'"NaN"').replace(b"inf", b'"Infinity"')
            text = text.replace(b'-"Infinity"', b'"-Infinity"')
        return b"," + text if rows.start else text

    return [b"[", *in_blocks(piece, 0, len(column)), b"]"]


def _column(column: Array) -> list[bytes]:
    """Return the pieces of the object that holds one of a tree's `values`."""
    name = column.dtype.name
    if name in _NUMBER_TYPES:
        data = _numbers(column)
    elif column.dtype.kind == "O":
        name, data = "json", [_dump(_plain(column.tolist()))]
    else:  # text, and whatever else has no counterpart in JSON, such as dates
        name, data = "text", [_dump(column.astype(str).tolist())]
    return [b'{"type":', _dump(name), b',"data":', *data, b"}"]


def _plain(value: Any) -> Any:
    """Return a value in JSON's own types, with each float that is not finite in an object."""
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
    """Return the tree that `format_json` wrote, in this or any earlier version."""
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
        values = {name: _restored(column) for name, column in saved["values"].items()}
        _check_info(saved["info"])
        saved = _implied_keys(saved["info"], values) | saved
        return Tree(
            saved["parent"],
            np.array(saved["height"], dtype=np.float64),
            saved["labels"],
            saved["kind"],
            values=values,
            annotations=saved["annotations"],
            info=saved["info"],
            roles=saved["roles"],
            tolerance=saved["tolerance"],
            data_settings=saved["data_settings"],
            match_by=saved["match_by"],
            marks=[parse_level(level) for level in saved["levels"]],
            default_level=saved["default_level"],
        )
    except KeyError as error:
        raise InputError(f"The saved tree lacks {error}.") from None
    except (ValueError, TypeError, AttributeError, OverflowError, RecursionError) as error:
        raise InputError(f"The saved tree is damaged. {error}") from None


def _check_info(info: Any) -> None:
    """Refuse a wrong type under any key of `info` that validtree reads, in any step's record."""
    if not isinstance(info, dict):
        raise ValueError(f"Its info must be an object; got {info!r}.")
    while info:
        for key, types in _INFO_TYPES.items():
            if key in info and not isinstance(info[key], types):
                raise ValueError(f"The {key!r} of its info cannot be {info[key]!r}.")
        info = info.get("source")


def _implied_keys(info: dict[str, Any], values: dict[str, Array]) -> dict[str, Any]:
    """Return the keys that versions up to 0.3 did not save, from what they did."""
    settings = {}
    if info.get("data") == "points" and "metric" in info:
        is_complete = info["metric"] != "minkowski"
        settings["metric"] = info["metric"] if is_complete else "minkowski of an unsaved p"
    maker = info  # the step that made the heights, which an audit keeps
    while maker.get("verb") == "audit":
        maker = maker.get("source", {})
    # The file behind an optimised tree may have held other data, which a kernel converted.
    if info.get("data") in ("distances", "similarities") and info.get("verb") != "optimize":
        settings["kind"] = info["data"]
    return {
        "roles": undeclared_roles(values),
        "tolerance": (maker["rtol"], 0) if maker.get("rtol") in _DEFAULT_RTOLS else None,
        "data_settings": settings,
        "match_by": "label" if info.get("verb") == "from_newick" else "auto",
        "levels": [],
        "default_level": 0,
    }


def _unwrap_float(entries: dict[str, Any]) -> Any:
    return float(entries[_FLOAT_KEY]) if entries.keys() == {_FLOAT_KEY} else entries


def _restored(column: dict[str, Any]) -> Array:
    name, data = column["type"], column["data"]
    if name == "json":
        return np.fromiter(data, dtype=object)
    if name != "text" and name not in _NUMBER_TYPES:
        raise ValueError(f"{name!r} is no type of values.")
    exact = bool if name == "bool" else int if "int" in name else None
    if exact is not None and not {exact}.issuperset(map(type, data)):  # NumPy would round them
        raise ValueError(f"Values of type {name!r} hold something else.")
    return np.array(data, dtype=str if name == "text" else name)
