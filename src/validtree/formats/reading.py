"""`read`: a file as points, distances or similarities."""

from pathlib import Path
from typing import Any

from validtree.data.base import Data
from validtree.data.matrices import Distances, Similarities
from validtree.data.points import Points
from validtree.formats.settings import Settings


def read(path: str | Path, kind: str | None = None, **settings: Any) -> Data:
    """The data in a file."""
    return load(path, Settings(kind, **settings))[0]


def load(path: str | Path, settings: Settings) -> tuple[Data, list[str]]:
    """The data in a file, and lines that say what was read."""
    import numpy as np
    import pandas as pd
    from scipy.io import mmread

    table: Any
    if ".mtx" in str(path):
        table = mmread(path)
    elif str(path).endswith(".npy"):
        table = np.load(path)
    else:
        table = pd.read_csv(path).drop(columns="label", errors="ignore")
        if table.dtypes.iloc[0].kind == "O":
            table = table.set_index(table.columns[0])
    data: Data
    if settings.kind in (None, "points"):
        data = Points(table, settings.metric or "euclidean", missing=settings.missing or "error")
    else:
        wrap = Distances if settings.kind == "distances" else Similarities
        data = wrap(table, symmetrize=settings.symmetrize)
    return data, [f"Read {data!r} from {path}."]
