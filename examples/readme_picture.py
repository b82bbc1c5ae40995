"""Make docs/audit.png: SciPy's dendrogram of the languages, with the valid clusters solid."""

from pathlib import Path

from PIL import Image
from scipy.cluster.hierarchy import linkage

import validtree as vt

ROOT = Path(__file__).parents[1]
PICTURE = ROOT / "docs" / "audit.png"

data = vt.read(ROOT / "examples" / "languages.csv", kind="distances")
tree = vt.audit(linkage(data.condensed(), "average"), data)
ax = vt.plot(tree, data, heatmap=False, title="SciPy's average linkage, audited")
ax.figure.savefig(PICTURE, dpi=150)

# A few colours are enough for lines and text, and make the file a third of the size.
Image.open(PICTURE).convert("RGB").quantize(32).save(PICTURE, optimize=True)
