"""Imports point one way, and the light paths stay light."""

import ast
import subprocess
import sys
from graphlib import TopologicalSorter
from pathlib import Path

import validtree as vt
from validtree.cli.main import COMMANDS

LAYERS = [
    *("runtime", "structures", "data", "tree", "neighbors", "agglomerate", "validity"),
    *("objectives", "resampling", "groups", "analysis", "drawing", "formats", "estimator"),
    *("__init__", "cli", "__main__"),
]


def import_graph():
    """What each module imports of the package: at its top, in a function or only for types."""
    package = Path(vt.__file__).parent
    paths = [*package.rglob("*.py"), package / "__init__.pyi"]
    names = {
        path: ".".join(path.relative_to(package.parent).with_suffix("").parts).removesuffix(
            ".__init__"
        )
        for path in paths
    }
    graph = {name: set() for name in names.values()}
    for path, name in names.items():
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.Import):
                graph[name] |= {alias.name for alias in node.names if alias.name in graph}
            elif isinstance(node, ast.ImportFrom):
                folders = path.relative_to(package.parent).parts[: -node.level or 0]
                module = ".".join([*folders, *filter(None, [node.module])])
                for alias in node.names:
                    inner = f"{module}.{alias.name}"
                    graph[name] |= {inner} if inner in graph else {module} & graph.keys()
    graph["validtree.cli.main"] |= {f"validtree.cli.commands.{name}" for name in COMMANDS.values()}
    return graph


def test_imports_point_down():
    def layer(module):
        return LAYERS.index([*module.split("."), "__init__"][1])

    graph = import_graph()
    assert "validtree.drawing.pictures" in graph["validtree.formats.write.dispatch"]
    assert [(a, b) for a in graph for b in graph[a] if layer(b) > layer(a)] == []


def test_no_import_cycle():
    graph = import_graph()
    assert len(list(TopologicalSorter(graph).static_order())) == len(graph)  # or a CycleError


def test_every_public_name_loads_and_is_documented():
    assert all(getattr(vt, name).__doc__ for name in vt.__all__)


def test_help_loads_no_numerical_library():
    script = """
import sys
from validtree.cli.main import main
main(["--help"], standalone_mode=False)
print(sorted({"numpy", "numba", "pandas"} & set(sys.modules)))
"""
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert result.stdout.endswith("[]\n")


def test_a_notebook_shows_a_tree_that_loaded_no_drawing():
    script = """
import sys
import validtree as vt
tree = vt.Tree([2, 2, 2])
print("validtree.drawing" in sys.modules, tree._repr_html_()[:7])
"""
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert result.stdout == "False <iframe\n"
