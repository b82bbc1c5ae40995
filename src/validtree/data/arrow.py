"""The tables of Polars and Arrow, whose libraries are not imported until one is given."""

from typing import Any


def is_arrow_table(value: object) -> bool:
    """Return whether this is a table that speaks Arrow's protocol, and is no pandas frame."""
    return all(hasattr(value, name) for name in ("__arrow_c_stream__", "columns", "to_pandas"))


def is_arrow_column(value: object) -> bool:
    """Return whether this is one column of such a table."""
    return (
        hasattr(value, "to_pandas") and hasattr(value, "null_count") and not is_arrow_table(value)
    )


def from_arrow(value: Any) -> Any:
    """Return such a table as a pandas frame, and anything else as it is."""
    return value.to_pandas(date_as_object=False) if is_arrow_table(value) else value


def named_columns(value: Any) -> Any:
    """Return such a table as lists by name, which go by position; anything else as it is."""
    if not is_arrow_table(value):
        return value
    import pyarrow

    return pyarrow.table(value).to_pydict()
