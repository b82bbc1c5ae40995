"""Eight float64 values in one machine vector, for the inner loops of kernels.

LLVM will not vectorise a float minimum, a search for rare hits or a very short loop by itself.
`Lanes` take `+ - * /`, `abs`, `least` and `greatest`, with each other or with a number, and round
exactly as eight scalar operations would, so one helper can serve both. A comparison gives a bit
mask: an integer whose bit `k` is the result in lane `k`.
"""

import operator
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeAlias

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model

from validtree.runtime.arrays import Array

WIDTH = 8
Lanes: TypeAlias = Any

_VECTOR = ir.VectorType(ir.DoubleType(), WIDTH)
_INDEX = ir.IntType(32)


class _LanesType(types.Type):  # type: ignore[misc]
    pass


_LANES = _LanesType("Lanes")
register_model(_LanesType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))


def _spread(context: Any, builder: Any, value: Any, kind: Any) -> Any:
    if kind == _LANES:
        return value
    number = context.cast(builder, value, kind, types.float64)
    first = builder.insert_element(_VECTOR(ir.Undefined), number, _INDEX(0))
    return builder.shuffle_vector(first, first, ir.VectorType(_INDEX, WIDTH)(None))


def _address(context: Any, builder: Any, kind: Any, array: Any, start: Any) -> Any:
    view = context.make_array(kind)(context, builder, array)
    if context.enable_boundscheck:
        for index in start, builder.add(start, start.type(WIDTH - 1)):
            cgutils.do_boundscheck(context, builder, index, view.nitems)
    vector = ir.VectorType(context.get_data_type(kind.dtype), WIDTH)
    return builder.bitcast(builder.gep(view.data, [start]), vector.as_pointer())


def _load(_: Any, array: Any, start: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        values = builder.load(_address(context, builder, array, *args), align=1)
        if isinstance(array.dtype, types.Integer):
            return (builder.sitofp if array.dtype.signed else builder.uitofp)(values, _VECTOR)
        return values if array.dtype == types.float64 else builder.fpext(values, _VECTOR)

    return (_LANES(array, types.intp), emit) if array.layout == "C" else None


def _store(_: Any, array: Any, start: Any, lanes: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        builder.store(args[2], _address(context, builder, array, *args[:2]), align=1)

    fits = array.layout == "C" and array.dtype == types.float64 and array.mutable
    return (types.none(array, types.intp, _LANES), emit) if fits else None


def _repeat(_: Any, number: Any) -> Any:
    return _LANES(number), lambda context, builder, _, args: _spread(context, builder, *args, number)


def _lowest_bit(_: Any, mask: Any) -> Any:
    return types.intp(types.intp), lambda _, builder, __, args: builder.cttz(
        args[0], cgutils.true_bit
    )


def _binary(instruction: Callable[..., Any], result: Any = None) -> Any:
    """An intrinsic on two numbers or, if either operand is `Lanes`, on two vectors."""

    def typed(_: Any, a: Any, b: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            if _LANES in (a, b):
                pairs = zip(args, (a, b), strict=True)
                args = [_spread(context, builder, *pair) for pair in pairs]
            return instruction(builder, *args)

        if _LANES in (a, b):
            return (result or _LANES)(a, b), emit
        return types.float64(types.float64, types.float64), emit

    return intrinsic(typed)


def _pick(sign: str) -> Callable[..., Any]:
    return lambda builder, a, b: builder.select(builder.fcmp_ordered(sign, a, b), a, b)


def _compare(sign: str) -> Callable[..., Any]:
    def emit(builder: Any, a: Any, b: Any) -> Any:
        compare = builder.fcmp_unordered if sign == "!=" else builder.fcmp_ordered
        bits = builder.bitcast(compare(sign, a, b), ir.IntType(WIDTH))
        return builder.zext(bits, cgutils.intp_t)

    return emit


def _define(symbol: Callable[..., Any], operation: Any) -> None:
    overload(symbol, jit_options={"forceinline": True})(
        lambda a, b: (lambda a, b: operation(a, b)) if _LANES in (a, b) else None
    )


for _symbol, _name in {"add": "fadd", "sub": "fsub", "mul": "fmul", "truediv": "fdiv"}.items():
    _define(getattr(operator, _symbol), _binary(getattr(ir.IRBuilder, _name)))
for _symbol, _name in {"lt": "<", "le": "<=", "gt": ">", "ge": ">=", "eq": "==", "ne": "!="}.items():
    _define(getattr(operator, _symbol), _binary(_compare(_name), types.intp))
overload(abs, jit_options={"forceinline": True})(
    lambda a: (lambda a: greatest(a, 0.0 - a)) if a == _LANES else None
)

if TYPE_CHECKING:

    def load(array: Array, start: int) -> Lanes:
        """Eight numbers from flat position `start` of a C-contiguous array, as float64."""

    def store(array: Array, start: int, lanes: Lanes) -> None:
        """Write lanes at flat position `start` of a C-contiguous float64 array."""

    def repeat(number: float) -> Lanes:
        """One number in every lane."""

    def lowest_bit(mask: int) -> int:
        """The first lane of a mask that is not 0. `mask &= mask - 1` then clears it."""

    def least(a: Lanes, b: Lanes) -> Lanes:
        """The smaller of two numbers, lane by lane; `b` where either is NaN."""

    def greatest(a: Lanes, b: Lanes) -> Lanes:
        """The larger of two numbers, lane by lane; `b` where either is NaN."""

else:
    load, store, repeat, lowest_bit = map(intrinsic, (_load, _store, _repeat, _lowest_bit))
    least, greatest = _binary(_pick("<")), _binary(_pick(">"))
