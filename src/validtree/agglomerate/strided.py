"""`load` and `store` for lanes whose numbers lie eight places apart."""

from typing import TYPE_CHECKING, Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from validtree.runtime.arrays import Floats
from validtree.runtime.lanes import _INDEX, _LANES, _VECTOR, WIDTH, Lanes


def _addresses(context: Any, builder: Any, kind: Any, array: Any, start: Any) -> list[Any]:
    view = context.make_array(kind)(context, builder, array)
    places = [builder.add(start, start.type(WIDTH * lane)) for lane in range(WIDTH)]
    if context.enable_boundscheck:
        for place in places[0], places[-1]:
            cgutils.do_boundscheck(context, builder, place, view.nitems)
    return [builder.gep(view.data, [place]) for place in places]


def _gather(_: Any, array: Any, start: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        lanes = _VECTOR(ir.Undefined)
        for lane, address in enumerate(_addresses(context, builder, array, *args)):
            lanes = builder.insert_element(lanes, builder.load(address), _INDEX(lane))
        return lanes

    return _LANES(array, types.intp), emit


def _scatter(_: Any, array: Any, start: Any, lanes: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        for lane, address in enumerate(_addresses(context, builder, array, *args[:2])):
            builder.store(builder.extract_element(args[2], _INDEX(lane)), address)

    return types.none(array, types.intp, _LANES), emit


if TYPE_CHECKING:

    def gather(array: Floats, start: int) -> Lanes:
        """Every eighth number from position `start` of a flat float64 array."""

    def scatter(array: Floats, start: int, lanes: Lanes) -> None:
        """Write lanes to every eighth place from position `start` of a flat float64 array."""

else:
    gather, scatter = intrinsic(_gather), intrinsic(_scatter)
