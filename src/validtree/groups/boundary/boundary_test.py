"""The test of one boundary: do these two groups stand apart?

It is an intersection-union test (Berger, 1982), whose p-value is the larger of two.

1. **A valley.** Lined up from one group to the other, the items thin out in between. The boundary
   was chosen from the data, so the scan statistic's p-value is multiplied by the number of items.
2. **A bottleneck.** The neighbour graph's cut at the boundary is lighter than those inside either
   group. The turns of one spiral have a valley between them, but no bottleneck. Cuts are counts,
   so their square roots are about normal.

Large groups in few dimensions also need a saddle in the density, which `saddle` checks.

A network has no distances to line items up by. There the bottleneck is the whole test, and takes
the factor for the choice of the boundary.
"""

from collections.abc import Sequence
from functools import cached_property
from math import exp, log, sqrt
from typing import NamedTuple

import numpy as np

from validtree.groups.atoms import Atoms
from validtree.groups.boundary.bottleneck import Crossing, Cuts, compare_cuts, crossing_links
from validtree.groups.boundary.saddle import crosses_ridge
from validtree.groups.boundary.scan_statistic import Valley
from validtree.groups.boundary.sheets import sheet_step
from validtree.groups.boundary.valley import (
    LineUp,
    Valleys,
    close_up,
    facing_parts,
    find_valleys,
    straightness,
)
from validtree.groups.candidates import Candidates
from validtree.groups.constants import (
    CHANCE_RATIO,
    CUT_NOISE,
    GAP_ALLOWANCE,
    MAX_BEND,
    MIN_GROUP,
    NETWORK_RATIO,
    ROUND_CUT,
    SAMPLE,
    START_RESOLUTIONS,
)
from validtree.groups.graph.lengths import Lengths
from validtree.runtime.arrays import Ints

_SAMPLED_IN_ALL = 2**16  # vertices, which bounds the time for a level of many groups
_SURE = 1e-9  # a valley that a small sample shows so clearly needs no larger one


class Outcome(NamedTuple):
    """A boundary's p-value, and the density on it as a share of that beside it."""

    p_value: float
    density: float


UNTESTABLE = Outcome(1.0, 1.0)


class BoundaryTester:
    """Tests the boundaries between unions of atoms, and remembers what it has measured."""

    def __init__(self, atoms: Atoms, candidates: Candidates) -> None:
        self.atoms, self._step, graph = atoms, 0.0, atoms.graph
        if graph.lengths is not None and not graph.has_columns:
            self._step = sheet_step(atoms, graph.lengths, candidates.at(START_RESOLUTIONS[-1]))
        self._known: dict[frozenset[bytes], _Boundary] = {}

    def test(self, a: Sequence[int], b: Sequence[int], n_groups: int, enough: float = 1) -> Outcome:
        """Return the outcome for two groups. In a network, the second may be empty.

        As in Benjamini and Hochberg's procedure, p falls with the number of groups that all stand
        apart. To save time, a p-value above `enough` may be understated down to it.
        """
        sides = sorted((np.sort(np.array(side, np.intp)) for side in (a, b)), key=self._order)
        if self.atoms.size[sides[0]].sum() < MIN_GROUP:
            return UNTESTABLE
        key = frozenset(side.tobytes() for side in sides)
        if key not in self._known:
            self._known[key] = _Boundary(self.atoms, *sides)
        return self._known[key].outcome(max(1, n_groups - 1), enough, self._step)

    def _order(self, side: Ints) -> tuple[bool, int, list[int]]:
        return not len(side), self.atoms.size[side].sum(), side[:1].tolist()


class _Boundary:
    """The measurements of one boundary, of which the later are made when first needed."""

    def __init__(self, atoms: Atoms, small: Ints, large: Ints) -> None:
        self._atoms, self._graph, self._small, self._large = atoms, atoms.graph, small, large
        lengths = atoms.graph.lengths
        self._projected = None if lengths is None else self._project(lengths)

    def outcome(self, discoveries: int, enough: float, step: float) -> Outcome:
        """Return the best outcome that either projection gives with its bottleneck."""
        if self._projected is None:
            between, within = self._cuts
            ratio = NETWORK_RATIO if self._graph.is_network else CHANCE_RATIO
            p_value = self._bottleneck_p(ratio) * self._graph.n_vertices / discoveries
            return Outcome(min(1.0, p_value), between / within if between < within else 1.0)
        line, valleys = self._projected
        if valleys.gap < 1.5 * step:
            return UNTESTABLE
        outcomes = []
        for valley in valleys.straight, valleys.curved:
            p_value = self._valley_p(line, valley, discoveries)
            if p_value <= enough and p_value < 1 and self._is_linked:
                p_value = max(p_value, self._shape_p(valleys, valley is valleys.straight))
            outcomes.append(Outcome(p_value, valley.density))
        return min(outcomes)

    def _shape_p(self, valleys: Valleys, is_straight: bool) -> float:
        """Return the p-value for the groups being one bent or folded shape."""
        if (is_straight and self._straightness < MAX_BEND) or self._crosses_ridge:
            return 1.0
        if valleys.is_shapeless and self._cuts.between < CHANCE_RATIO * self._cuts.within:
            return 0.0
        size, dimension = self._atoms.size[self._small].sum(), max(2.0, self._graph.dimension)
        round_cut = np.inf if is_straight else ROUND_CUT * size ** (1 - 1 / dimension)
        return self._bottleneck_p(CHANCE_RATIO, round_cut)

    @cached_property
    def _straightness(self) -> float:
        if self._projected is None or not self._graph.has_few_dimensions:
            return 1.0
        return straightness(self._projected[0], self._crossing)

    @cached_property
    def _crosses_ridge(self) -> bool:
        return self._graph.has_few_dimensions and crosses_ridge(
            self._atoms, self._small, self._large, self._crossing, self._straightness
        )

    def _valley_p(self, line: LineUp, valley: Valley, discoveries: int) -> float:
        tries = log(self._graph.n_vertices * line.rate / discoveries)
        return exp(min(0.0, tries + GAP_ALLOWANCE / self._graph.dimension - valley.evidence))

    def _bottleneck_p(self, chance_ratio: float, most_within: float = np.inf) -> float:
        between, within = self._cuts
        deviation = CUT_NOISE[0] + CUT_NOISE[1] / self._graph.dimension**2
        z = max(0.0, sqrt(chance_ratio * min(within, most_within)) - sqrt(between)) / deviation
        return exp(-z * z / 2)  # Chernoff's bound on the normal tail

    @cached_property
    def _is_linked(self) -> bool:
        return len(self._atoms.linked(self._small, self._large)) > 0

    def _project(self, lengths: Lengths) -> tuple[LineUp, Valleys]:
        atoms = self._atoms
        if not self._is_linked:
            line = close_up(atoms, lengths, self._small, self._large)
            return line, find_valleys(self._graph, line)
        size, pilot = atoms.size[self._small].sum(), SAMPLE // 8
        most = int(np.clip(size * _SAMPLED_IN_ALL / self._graph.n_vertices, pilot, SAMPLE))
        for count in (pilot, most) if min(size, most) > 2 * pilot else (most,):
            line = facing_parts(atoms, lengths, self._small, self._large, count)
            valleys = find_valleys(self._graph, line)
            may_bend = self._graph.has_few_dimensions
            valley = valleys.curved if may_bend else max(valleys.straight, valleys.curved)
            if self._valley_p(line, valley, 1) < _SURE:
                break
        return line, valleys

    @cached_property
    def _crossing(self) -> Crossing:
        return crossing_links(self._atoms, self._small, self._large)

    @cached_property
    def _cuts(self) -> Cuts:
        return compare_cuts(self._atoms, self._small, self._large, self._crossing)
