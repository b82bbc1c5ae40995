"""Verbs on every shape of shapes.py, at two sizes, to find inputs that are slow or grow too fast.

python benchmarks/sweep.py VERB [WORD ...] [--items N]

A shape is run if its name holds one of the words. A verb that takes a tree gets average linkage's.
"""

import argparse
from functools import partial

import validtree as vt

import shapes
from harness import duration, peak_mib, print_table, timed

GROWTH = 4
ON_DATA = {
    **{verb: getattr(vt, verb) for verb in ("cluster", "robust", "finest", "optimize")},
    **{method: partial(vt.linkage, method=method) for method in ("single", "average", "ward")},
}
ON_TREE_AND_DATA = {
    **{verb: getattr(vt, verb) for verb in ("audit", "prune", "choose", "describe", "cost")},
    "dynamic": partial(vt.choose, method="dynamic"),
}
INPUTS = {
    **{name: lambda n, name=name: vt.Points(*shapes.points(name, n)) for name in shapes.POINTS},
    "survey": lambda n: vt.Points(shapes.survey(n), "gower"),
    "alleles": lambda n: vt.Points(shapes.alleles(n, 500), "mismatches"),
    **{
        f"matrix: {name}": lambda n, name=name: vt.Distances(shapes.matrix(name, n))
        for name in shapes.MATRICES
    },
    **{
        f"graph: {name}": lambda n, name=name: vt.Similarities(shapes.graph(name, n))
        for name in shapes.GRAPHS
    },
}


def measure(verb, data):
    """Return the seconds and peak MiB of a call."""
    if verb in ON_DATA:
        call = partial(ON_DATA[verb], data)
    else:
        call = partial(ON_TREE_AND_DATA[verb], vt.linkage(data, "average"), data)
    memory = peak_mib(call)  # this run also compiles
    return timed(call, patience=0.5)[0][0], memory


def row(verb, name, n):
    try:
        (small, _), (large, memory) = (measure(verb, INPUTS[name](m)) for m in (n, GROWTH * n))
    except vt.InputError:
        return name, "refused", "", "", ""
    return name, duration(small), duration(large), f"{large / small:.1f}×", f"{memory:,.0f}"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("verb", choices=[*ON_DATA, *ON_TREE_AND_DATA])
    parser.add_argument("words", nargs="*", default=[""])
    parser.add_argument("--items", type=int, default=2_500)
    options = parser.parse_args()
    chosen = [name for name in INPUTS if any(word in name for word in options.words)]
    sizes = [f"{n:,} items" for n in (options.items, GROWTH * options.items)]
    rows = (row(options.verb, name, options.items) for name in chosen)
    print_table(["Shape", *sizes, "Growth", "Peak MiB"], rows)
