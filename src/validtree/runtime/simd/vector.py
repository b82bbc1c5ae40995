"""Eight float64 values in one machine vector, for the inner loops of kernels.

LLVM will not vectorise a float minimum, a search for rare hits or a very short loop by itself.
`Vector` take `+ - * /` and the functions below, with each other or with a number, and round
exactly as eight scalar operations would, so one helper can serve both. A comparison gives a bit
mask: an integer whose bit `k` is the result in lane `k`.
"""

import math
import operator
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeAlias

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from validtree.runtime.arrays import Array

WIDTH = 8
Vector: TypeAlias = Any

VECTOR_TYPE = ir.VectorType(ir.DoubleType(), WIDTH)
INDEX_TYPE = ir.IntType(32)
_ONE_BITS, _ROOT_HALF_BITS = 0x3FF0000000000000, 0x3FE6A09E667F3BCD  # of 1.0 and √½


class _LanesType(types.Type):  # type: ignore[misc]
    pass


LANES_TYPE = _LanesType("Lanes")
register_model(_LanesType)(lambda manager, kind: models.PrimitiveModel(manager, kind, VECTOR_TYPE))


def _spread(context: Any, builder: Any, value: Any, kind: Any) -> Any:
    if kind == LANES_TYPE:
        return value
    number = context.cast(builder, value, kind, types.float64)
    first = builder.insert_element(VECTOR_TYPE(ir.Undefined), number, INDEX_TYPE(0))
    return builder.shuffle_vector(first, first, ir.VectorType(INDEX_TYPE, WIDTH)(None))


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
            return (builder.sitofp if array.dtype.signed else builder.uitofp)(values, VECTOR_TYPE)
        return values if array.dtype == types.float64 else builder.fpext(values, VECTOR_TYPE)

    return (LANES_TYPE(array, types.intp), emit) if array.layout == "C" else None


def _store(_: Any, array: Any, start: Any, lanes: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        builder.store(args[2], _address(context, builder, array, *args[:2]), align=1)

    fits = array.layout == "C" and array.dtype == types.float64 and array.mutable
    return (types.none(array, types.intp, LANES_TYPE), emit) if fits else None


def _prefetch(_: Any, array: Any, at: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        data = context.make_array(array)(context, builder, args[0]).data
        address = builder.bitcast(builder.gep(data, [args[1]]), cgutils.voidptr_t)
        kind = ir.FunctionType(ir.VoidType(), [address.type, INDEX_TYPE, INDEX_TYPE, INDEX_TYPE])
        hint = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(hint, [address, *map(INDEX_TYPE, (0, 3, 1))])  # to read, keep, as data

    return types.none(array, types.intp), emit


def _repeat(_: Any, number: Any) -> Any:
    return LANES_TYPE(number), lambda context, builder, _, args: _spread(
        context, builder, args[0], number
    )


def _lowest_bit(_: Any, mask: Any) -> Any:
    return types.intp(types.intp), lambda _, builder, __, args: builder.cttz(
        args[0], cgutils.true_bit
    )


def _emitter(instruction: Callable[..., Any]) -> Callable[..., Any]:
    """Emits an instruction on two numbers or, if either operand is `Vector`, on two vectors."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        if LANES_TYPE in signature.args:
            pairs = zip(args, signature.args, strict=True)
            args = [_spread(context, builder, *pair) for pair in pairs]
        return instruction(builder, *args)

    return emit


def _binary(instruction: Callable[..., Any]) -> Any:
    def typed(_: Any, a: Any, b: Any) -> Any:
        scalar = types.float64(types.float64, types.float64)
        return LANES_TYPE(a, b) if LANES_TYPE in (a, b) else scalar, _emitter(instruction)

    return intrinsic(typed)


def pick(sign: str) -> Callable[..., Any]:
    """Emits `a if a < b else b`, or the same with another sign."""
    return lambda builder, a, b: builder.select(builder.fcmp_ordered(sign, a, b), a, b)


def _differs(builder: Any, a: Any, b: Any) -> Any:
    return builder.uitofp(builder.fcmp_unordered("!=", a, b), a.type)


def _call(builder: Any, name: str, *args: Any) -> Any:
    kind = args[0].type
    suffix = f"v{WIDTH}f64" if kind == VECTOR_TYPE else "f64"
    signature = ir.FunctionType(kind, [kind] * len(args))
    function = cgutils.get_or_insert_function(builder.module, signature, f"llvm.{name}.{suffix}")
    return builder.call(function, args)


def _log(builder: Any, x: Any) -> Any:
    """With x = 2ᵉm and m within √2 of 1, ln x = e ln 2 + 2 artanh((m − 1) / (m + 1)).

    The C library's would be called once for each lane, at five times the cost.
    """
    count = WIDTH if x.type == VECTOR_TYPE else None
    words = ir.VectorType(ir.IntType(64), count) if count else ir.IntType(64)

    def constant(value: float) -> Any:
        return (words if isinstance(value, int) else x.type)([value] * count if count else value)

    def as_float(bits: Any) -> Any:
        return builder.bitcast(bits, x.type)

    bits = builder.add(builder.bitcast(x, words), constant(_ONE_BITS - _ROOT_HALF_BITS))
    m = as_float(builder.add(builder.and_(bits, constant(2**52 - 1)), constant(_ROOT_HALF_BITS)))
    e = as_float(builder.or_(builder.lshr(bits, constant(52)), constant(_ONE_BITS + (52 << 52))))
    e = builder.fsub(e, constant(2.0**52 + 1023))
    ratio = builder.fdiv(builder.fsub(m, constant(1.0)), builder.fadd(m, constant(1.0)))
    square, series = builder.fmul(ratio, ratio), constant(2 / 19)
    for odd in range(17, 0, -2):
        series = builder.fadd(builder.fmul(series, square), constant(2 / odd))
    return builder.fadd(builder.fmul(e, constant(math.log(2))), builder.fmul(ratio, series))


def _unary(instruction: Callable[..., Any]) -> Any:
    def typed(_: Any, a: Any) -> Any:
        kind = LANES_TYPE if a == LANES_TYPE else types.float64
        return kind(kind), _emitter(instruction)

    return intrinsic(typed)


def _compare(sign: str) -> Callable[..., Any]:
    def emit(builder: Any, a: Any, b: Any) -> Any:
        compare = builder.fcmp_unordered if sign == "!=" else builder.fcmp_ordered
        bits = builder.bitcast(compare(sign, a, b), ir.IntType(WIDTH))
        return builder.zext(bits, cgutils.intp_t)

    return emit


def _define(symbol: Callable[..., Any], instruction: Callable[..., Any], result: Any) -> None:
    type_callable(symbol)(lambda _: lambda a, b: result if LANES_TYPE in (a, b) else None)
    for operands in (
        (LANES_TYPE, LANES_TYPE),
        (LANES_TYPE, types.Number),
        (types.Number, LANES_TYPE),
    ):
        lower_builtin(symbol, *operands)(_emitter(instruction))


for _name, _code in {"add": "fadd", "sub": "fsub", "mul": "fmul", "truediv": "fdiv"}.items():
    _define(getattr(operator, _name), getattr(ir.IRBuilder, _code), LANES_TYPE)
for _name, _code in {"lt": "<", "le": "<=", "gt": ">", "ge": ">=", "eq": "==", "ne": "!="}.items():
    _define(getattr(operator, _name), _compare(_code), types.intp)

if TYPE_CHECKING:

    def load(array: Array, start: int) -> Vector:
        """Eight numbers from flat position `start` of a C-contiguous array, as float64."""

    def store(array: Array, start: int, lanes: Vector) -> None:
        """Write lanes at flat position `start` of a C-contiguous float64 array."""

    def prefetch(array: Array, at: int) -> None:
        """Start fetching a flat position into the cache. Any position is harmless."""

    def broadcast(number: float) -> Vector:
        """One number in every lane."""

    def lowest_bit(mask: int) -> int:
        """The first lane of a mask that is not 0. `mask &= mask - 1` then clears it."""

    def minimum(a: Vector, b: Vector) -> Vector:
        """The smaller of two numbers, lane by lane; `b` where either is NaN."""

    def maximum(a: Vector, b: Vector) -> Vector:
        """The larger of two numbers, lane by lane; `b` where either is NaN."""

    def differs(a: Vector, b: Vector) -> Vector:
        """1.0 where two numbers differ, else 0.0."""

    def power(a: Vector, b: Vector) -> Vector:
        """`a ** b`, lane by lane."""

    def absolute(a: Vector) -> Vector:
        """The magnitude, lane by lane."""

    def log(a: Vector) -> Vector:
        """The natural logarithm of a positive number, to a few last bits; −709 for 0."""

else:
    load, store, broadcast, lowest_bit = map(intrinsic, (_load, _store, _repeat, _lowest_bit))
    minimum, maximum = _binary(pick("<")), _binary(pick(">"))
    differs, power = _binary(_differs), _binary(lambda builder, *args: _call(builder, "pow", *args))
    absolute, log = _unary(lambda builder, a: _call(builder, "fabs", a)), _unary(_log)
    prefetch = intrinsic(_prefetch)
