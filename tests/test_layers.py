"""Imports point one way, and the light paths stay light."""

import ast
import subprocess
import sys
from pathlib import Path

import validtree as vt

LAYERS = [
    *("runtime", "structures", "data", "tree", "neighbors", "agglomerate", "validity"),
    *("objectives", "resampling", "groups", "drawing", "formats", "estimator", "cli", "__main__"),
]
NOTEBOOK_DISPLAY = ("tree", "validtree.drawing.page")


def test_imports_point_down():
    package = Path(vt.__file__).parent
    for path in set(package.rglob("*.py")) - {package / "__init__.py"}:
        layer = path.relative_to(package).parts[0].removesuffix(".py")
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            module = node.module if isinstance(node, ast.ImportFrom) else ""
            if module.startswith("validtree.") and (layer, module) != NOTEBOOK_DISPLAY:
                assert LAYERS.index(module.split(".")[1]) <= LAYERS.index(layer), (path, module)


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
