"""Large inputs with known classes, mixed from the embeddings of real sentences.

python benchmarks/embeddings.py SENTENCES OUT [COUNT ...]

The folder SENTENCES holds clinc.npz, with `X` (an embedding for each sentence of CLINC150) and
`classes`. For each count, OUT gets embeddings_COUNT.npy and embeddings_COUNT_classes.npy.
"""

import sys
from pathlib import Path

import numpy as np

_BLOCK = 2**14
_STRANGER_SHARE = 0.15


def embeddings(sentences, n, seed=0):
    """Return n float32 unit vectors in random order, and their classes.

    Each is a random mixture of three sentences of one class, with a little of any sentence.
    """
    stored = np.load(Path(sentences) / "clinc.npz")
    order = np.argsort(stored["classes"], kind="stable")
    real = stored["X"][order].astype(np.float32)
    sizes = np.unique(stored["classes"], return_counts=True)[1]
    starts, rng = np.cumsum(sizes) - sizes, np.random.default_rng(seed)
    X, classes = np.empty((n, real.shape[1]), np.float32), rng.integers(len(sizes), size=n)
    for start in range(0, n, _BLOCK):
        own = classes[start : start + _BLOCK, None]
        chosen = starts[own] + rng.integers(sizes[own], size=(len(own), 3))
        weights = rng.dirichlet(np.ones(3), len(own)).astype(np.float32)
        mixed = np.einsum("ij,ijk->ik", weights, real[chosen])
        mixed += _STRANGER_SHARE * real[rng.integers(len(real), size=len(own))]
        X[start : start + _BLOCK] = mixed / np.linalg.norm(mixed, axis=1, keepdims=True)
    return X, classes


if __name__ == "__main__":
    sentences, out, *counts = sys.argv[1:]
    for n in map(int, counts or [100_000, 1_000_000]):
        X, classes = embeddings(sentences, n)
        np.save(Path(out) / f"embeddings_{n}.npy", X)
        np.save(Path(out) / f"embeddings_{n}_classes.npy", classes)
