"""Sphinx's settings. Build the site with `sphinx-build -W docs build/site`."""

import validtree

project = "validtree"
release = validtree.__version__
copyright = "2027, the validtree developers"

extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon", "sphinx_copybutton"]
myst_heading_anchors = 3
nitpicky = True

default_role = "code"  # docstrings put code in single backticks
autodoc_typehints = "none"  # they describe each argument in words
autodoc_member_order = "bysource"
napoleon_numpy_docstring = False
napoleon_attr_annotations = False
napoleon_use_ivar = True
napoleon_use_rtype = False

html_theme = "furo"
html_title = f"validtree {release}"
copybutton_prompt_text = "$ "
copybutton_line_continuation_character = "\\"
