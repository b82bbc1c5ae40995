"""`Vector` down a column of eight-wide blocks, reductions across lanes, and a choice by lane."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from validtree.runtime.arrays import Floats
from validtree.runtime.simd.vector import INDEX_TYPE, LANES_TYPE, VECTOR_TYPE, WIDTH, Vector, pick


def _addresses(context: Any, builder: Any, kind: Any, array: Any, start: Any) -> list[Any]:
    view = context.make_array(kind)(context, builder, array)
    places = [builder.add(start, start.type(WIDTH * lane)) for lane in range(WIDTH)]
    if context.enable_boundscheck:
        for place in places[0], places[-1]:
            cgutils.do_boundscheck(context, builder, place, view.nitems)
    return [builder.gep(view.data, [place]) for place in places]


def _gather(_: Any, array: Any, start: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        lanes = VECTOR_TYPE(ir.Undefined)
        for lane, address in enumerate(_addresses(context, builder, array, *args)):
            lanes = builder.insert_element(lanes, builder.load(address), INDEX_TYPE(lane))
        return lanes

    return LANES_TYPE(array, types.intp), emit


def _scatter(_: Any, array: Any, start: Any, lanes: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        for lane, address in enumerate(_addresses(context, builder, array, *args[:2])):
            builder.store(builder.extract_element(args[2], INDEX_TYPE(lane)), address)

    return types.none(array, types.intp, LANES_TYPE), emit


def _choose(_: Any, mask: Any, a: Any, b: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        bits = builder.trunc(args[0], ir.IntType(WIDTH))
        return builder.select(builder.bitcast(bits, ir.VectorType(ir.IntType(1), WIDTH)), *args[1:])

    return LANES_TYPE(types.intp, LANES_TYPE, LANES_TYPE), emit


def _across(combine: Callable[..., Any]) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        own = args[0]
        for distance in 4, 2, 1:
            swap = ir.VectorType(INDEX_TYPE, WIDTH)([lane ^ distance for lane in range(WIDTH)])
            own = combine(builder, own, builder.shuffle_vector(own, own, swap))
        return builder.extract_element(own, INDEX_TYPE(0))

    return intrinsic(lambda _, lanes: (types.float64(LANES_TYPE), emit))


if TYPE_CHECKING:

    def reduce_min(lanes: Vector) -> float:
        """The least of eight numbers, none of which is NaN."""

    def reduce_max(lanes: Vector) -> float:
        """The greatest of eight numbers, none of which is NaN."""

    def reduce_add(lanes: Vector) -> float:
        """The sum of eight numbers, in pairs."""

    def select(mask: int, a: Vector, b: Vector) -> Vector:
        """`a` in the lanes of a mask, and `b` in the others."""

    def gather(array: Floats, start: int) -> Vector:
        """Every eighth number from position `start` of a flat float64 array."""

    def scatter(array: Floats, start: int, lanes: Vector) -> None:
        """Write lanes to every eighth place from position `start` of a flat float64 array."""

else:
    select, gather, scatter = map(intrinsic, (_choose, _gather, _scatter))
    reduce_min, reduce_max, reduce_add = map(_across, (pick("<"), pick(">"), ir.IRBuilder.fadd))
