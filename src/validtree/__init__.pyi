# The public names. `__init__.py` reads this list too, and imports each name on first use.
from .data.matrices import Distances as Distances
from .data.matrices import Similarities as Similarities
from .data.points import Points as Points
from .drawing.figure import plot as plot
from .drawing.palette import PALETTE as PALETTE
from .formats.reading import read as read
from .formats.trees import read_tree as read_tree
from .formats.writing import write as write
from .runtime.errors import InputError as InputError
from .runtime.errors import TooLargeError as TooLargeError
from .runtime.version import __version__ as __version__
from .tree.tree import Tree as Tree
from .validity.finest import finest as finest
from .validity.finest import prune as prune
from .validity.group import is_valid as is_valid
from .validity.ultrametric import is_ultrametric as is_ultrametric
from .validity.verdict import Verdict as Verdict
