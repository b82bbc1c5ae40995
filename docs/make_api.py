"""Write api.md from the docstrings: `python docs/make_api.py`."""

import inspect
import re
import textwrap
from functools import cached_property
from pathlib import Path

import validtree as vt

SECTIONS = {
    "Data": ["Points", "Distances", "Similarities", "similarities"],
    "Trees": ["Tree"],
    "Validity": [
        "finest",
        "prune",
        "is_valid",
        "is_ultrametric",
        "audit",
        "explain",
        "Explanation",
    ],
    "Groups": ["cluster", "robust", "ValidClustering", "bootstrap"],
    "From a tree to an answer": [
        *("choose", "keep_names", "describe", "assign", "compare", "Comparison", "consensus"),
    ],
    "Linkage": ["linkage", "lance_williams", "check_rule", "Verdict"],
    "Objectives": [
        *("Objective", "cost", "node_costs", "lower_bound", "optimize"),
        *("generating_tree", "generates"),
    ],
    "Files and pictures": ["read", "read_tree", "write", "plot", "heatmap"],
    "Errors": ["InputError", "TooLargeError", "ReadWarning"],
}


def call(name, function):
    """The signature, without annotations."""
    parameters = [
        parameter.replace(annotation=parameter.empty)
        for parameter in inspect.signature(function).parameters.values()
        if parameter.name != "self"
    ]
    return f"`{name}{inspect.Signature(parameters)}`"


def markdown(docstring):
    """Sections such as `Args:` become lists."""

    def section(match):
        title, body = match[1], textwrap.dedent(match[2])
        entries = [" ".join(entry.split()) for entry in re.split(r"\n(?=\S)", body.strip())]
        if title == "Returns":
            return f"Returns: {' '.join(entries)}\n"
        items = (re.sub(r"^([\w, *]+): ", r"`\1`: ", entry) for entry in entries)
        title = "Arguments" if title == "Args" else title
        return f"{title}:\n\n" + "".join(f"- {item}\n" for item in items)

    pattern = r"^(Args|Attributes|Returns|Raises):\n((?:    .*\n)+)"
    return re.sub(pattern, section, docstring + "\n", flags=re.MULTILINE).strip()


def members(cls):
    """The public methods and properties that this package defines and describes."""
    ours = [base for base in cls.__mro__ if base.__module__.startswith("validtree")]
    for name in dict.fromkeys(name for base in ours for name in vars(base) if name[0] != "_"):
        member = getattr(cls, name)
        is_property = isinstance(member, property | cached_property)
        is_method = callable(member) and member.__module__.startswith("validtree")
        if (is_property or is_method) and member.__doc__:
            text = textwrap.indent(markdown(inspect.getdoc(member)), "  ").strip()
            yield f"- {f'`{name}`' if is_property else call(name, member)}: {text}"


def entry(name):
    thing = getattr(vt, name)
    parts = [f"### {name}"]
    is_error = inspect.isclass(thing) and issubclass(thing, Exception)
    if not is_error:
        parts.append(call(name, thing))
    parts.append(markdown(inspect.getdoc(thing)))
    if name in ("Tree", "Objective", "ValidClustering"):
        parts += ["Members:", "\n".join(members(thing))]
    return "\n\n".join(parts)


def page():
    parts = ["# API", "Made from the docstrings by `python docs/make_api.py`."]
    for title, names in SECTIONS.items():
        parts += [f"## {title}", *map(entry, names)]
    return "\n\n".join(parts) + "\n"


if __name__ == "__main__":
    Path(__file__).with_name("api.md").write_text(page(), "utf-8")
