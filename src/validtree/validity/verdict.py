"""The answer of a checker: true or false, with its grounds."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from validtree.runtime.arrays import Array

if TYPE_CHECKING:
    from validtree.tree.tree import Tree


@dataclass(frozen=True, eq=False)
class Verdict:
    """Whether a linkage rule or an objective has the property that was checked.

    Attributes:
        holds: The answer, which is also the verdict's truth value.
        proved: False if the answer rests on a search that found no counterexample.
        reason: The grounds, in words.
        condition: The name of the condition that fails, if one does.
        counterexample: A square matrix on which the property fails.
        trees: The trees that show the failure on that matrix.
    """

    holds: bool
    proved: bool
    reason: str
    condition: str | None = None
    counterexample: Array | None = field(default=None, repr=False)
    trees: tuple[Tree, ...] = field(default=(), repr=False)

    def __bool__(self) -> bool:
        return self.holds

    def __str__(self) -> str:
        return self.reason
