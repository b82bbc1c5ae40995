"""The Numba type of a `Vector`, its operators, and the LLVM code of the functions on it.

Each function here with a first argument `_` is the definition of a Numba intrinsic: from the
argument types, it returns a signature and a function that emits the instructions.
"""

import math
import operator
from collections.abc import Callable
from typing import Any, TypeAlias

from llvmlite import ir
from numba import types
from numba.extending import lower_builtin, models, register_model, type_callable

from validtree.runtime.numba_compat import element_pointer

WIDTH = 8

Instruction: TypeAlias = Callable[..., Any]
"""Takes an `ir.IRBuilder` and LLVM values, and emits their result."""
Definition: TypeAlias = Callable[..., Any]

_DOUBLES = ir.VectorType(ir.DoubleType(), WIDTH)
_INT32 = ir.IntType(32)
_LANE_NUMBERS = ir.VectorType(_INT32, WIDTH)
_ONE_BITS, _ROOT_HALF_BITS = 0x3FF0000000000000, 0x3FE6A09E667F3BCD  # of 1.0 and √½


class _VectorType(types.Type):  # type: ignore[misc]
    pass


_VECTOR = _VectorType("Vector")
register_model(_VectorType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _DOUBLES))


# Memory


def _vector_pointer(context: Any, builder: Any, array_type: Any, array: Any, start: Any) -> Any:
    first = element_pointer(context, builder, array_type, array, start, WIDTH)
    vector = ir.VectorType(context.get_data_type(array_type.dtype), WIDTH)
    return builder.bitcast(first, vector.as_pointer())


def _strided_pointers(context: Any, builder: Any, array_type: Any, array: Any, start: Any) -> Any:
    positions = (builder.add(start, start.type(WIDTH * lane)) for lane in range(WIDTH))
    return [element_pointer(context, builder, array_type, array, at) for at in positions]


def load(_: Any, array: Any, start: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        values = builder.load(_vector_pointer(context, builder, array, *args), align=1)
        if isinstance(array.dtype, types.Integer):
            return (builder.sitofp if array.dtype.signed else builder.uitofp)(values, _DOUBLES)
        return values if array.dtype == types.float64 else builder.fpext(values, _DOUBLES)

    return (_VECTOR(array, types.intp), emit) if array.layout == "C" else None


def store(_: Any, array: Any, start: Any, vector: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        builder.store(args[2], _vector_pointer(context, builder, array, *args[:2]), align=1)

    fits = array.layout == "C" and array.dtype == types.float64 and array.mutable
    return (types.none(array, types.intp, _VECTOR), emit) if fits else None


def gather(_: Any, array: Any, start: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        vector = _DOUBLES(ir.Undefined)
        for lane, pointer in enumerate(_strided_pointers(context, builder, array, *args)):
            vector = builder.insert_element(vector, builder.load(pointer), _INT32(lane))
        return vector

    return _VECTOR(array, types.intp), emit


def scatter(_: Any, array: Any, start: Any, vector: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        for lane, pointer in enumerate(_strided_pointers(context, builder, array, *args[:2])):
            builder.store(builder.extract_element(args[2], _INT32(lane)), pointer)

    return types.none(array, types.intp, _VECTOR), emit


def prefetch(_: Any, array: Any, position: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        pointer = element_pointer(context, builder, array, args[0], args[1], n_checked=0)
        pointer = builder.bitcast(pointer, ir.IntType(8).as_pointer())
        hints = map(_INT32, (0, 3, 1))  # to read, to keep, as data
        _call(builder, "llvm.prefetch.p0", ir.VoidType(), pointer, *hints)

    return types.none(array, types.intp), emit


# Lanes and masks


def _as_vector(context: Any, builder: Any, value: Any, value_type: Any) -> Any:
    if value_type == _VECTOR:
        return value
    number = context.cast(builder, value, value_type, types.float64)
    first = builder.insert_element(_DOUBLES(ir.Undefined), number, _INT32(0))
    return builder.shuffle_vector(first, first, _LANE_NUMBERS(None))


def broadcast(_: Any, number: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return _as_vector(context, builder, args[0], number)

    return _VECTOR(number), emit


def lowest_bit(_: Any, mask: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.cttz(args[0], ir.IntType(1)(1))  # undefined for 0

    return types.intp(types.intp), emit


def select(_: Any, mask: Any, a: Any, b: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        bits = builder.trunc(args[0], ir.IntType(WIDTH))
        return builder.select(builder.bitcast(bits, ir.VectorType(ir.IntType(1), WIDTH)), *args[1:])

    return _VECTOR(types.intp, _VECTOR, _VECTOR), emit


def reduction(combine: Instruction) -> Definition:
    """Define the combination of all lanes: those 4 apart, then 2 apart, then 1."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        vector = args[0]
        for distance in 4, 2, 1:
            swap = _LANE_NUMBERS([lane ^ distance for lane in range(WIDTH)])
            vector = combine(builder, vector, builder.shuffle_vector(vector, vector, swap))
        return builder.extract_element(vector, _INT32(0))

    return lambda _, vector: (types.float64(_VECTOR), emit)


# Arithmetic, on numbers or on vectors


def _lanewise(instruction: Instruction) -> Callable[..., Any]:
    """Return the emitter of an instruction, on vectors if any operand is one."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        if _VECTOR in signature.args:
            operands = zip(args, signature.args, strict=True)
            args = [_as_vector(context, builder, *operand) for operand in operands]
        return instruction(builder, *args)

    return emit


def unary(instruction: Instruction) -> Definition:
    """Define a function of one number or vector."""

    def definition(_: Any, a: Any) -> Any:
        operand = _VECTOR if a == _VECTOR else types.float64
        return operand(operand), _lanewise(instruction)

    return definition


def binary(instruction: Instruction) -> Definition:
    """Define a function of two numbers or vectors."""

    def definition(_: Any, a: Any, b: Any) -> Any:
        scalar = types.float64(types.float64, types.float64)
        return _VECTOR(a, b) if _VECTOR in (a, b) else scalar, _lanewise(instruction)

    return definition


def _call(builder: Any, name: str, result_type: Any, *args: Any) -> Any:
    function_type = ir.FunctionType(result_type, [arg.type for arg in args])
    return builder.call(builder.module.declare_intrinsic(name, fnty=function_type), args)


def _call_math(builder: Any, name: str, *args: Any) -> Any:
    suffix = f"v{WIDTH}f64" if args[0].type == _DOUBLES else "f64"
    return _call(builder, f"llvm.{name}.{suffix}", args[0].type, *args)


def add(builder: Any, a: Any, b: Any) -> Any:
    return builder.fadd(a, b)


def minimum(builder: Any, a: Any, b: Any) -> Any:
    return builder.select(builder.fcmp_ordered("<", a, b), a, b)


def maximum(builder: Any, a: Any, b: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", a, b), a, b)


def differs(builder: Any, a: Any, b: Any) -> Any:
    return builder.uitofp(builder.fcmp_unordered("!=", a, b), a.type)


def power(builder: Any, a: Any, b: Any) -> Any:
    return _call_math(builder, "pow", a, b)


def absolute(builder: Any, a: Any) -> Any:
    return _call_math(builder, "fabs", a)


def log(builder: Any, x: Any) -> Any:
    """Emit ln x = e ln 2 + 2 artanh((m − 1) / (m + 1)), where x = 2ᵉm and m is within √2 of 1.

    The C library's logarithm would be called once for each lane, which makes Jensen-Shannon
    distances several times slower.
    """
    is_vector = x.type == _DOUBLES
    words = ir.VectorType(ir.IntType(64), WIDTH) if is_vector else ir.IntType(64)

    def constant(value: float) -> Any:
        return (words if isinstance(value, int) else x.type)(
            [value] * WIDTH if is_vector else value
        )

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


# Operators


def _comparison(sign: str) -> Instruction:
    def emit(builder: Any, a: Any, b: Any) -> Any:
        compare = builder.fcmp_unordered if sign == "!=" else builder.fcmp_ordered
        bits = builder.bitcast(compare(sign, a, b), ir.IntType(WIDTH))
        return builder.zext(bits, ir.IntType(types.intp.bitwidth))

    return emit


def _define_operator(name: str, instruction: Instruction, result: Any) -> None:
    symbol = getattr(operator, name)
    type_callable(symbol)(lambda _: lambda a, b: result if _VECTOR in (a, b) else None)
    for operands in (_VECTOR, _VECTOR), (_VECTOR, types.Number), (types.Number, _VECTOR):
        lower_builtin(symbol, *operands)(_lanewise(instruction))


for _name, _code in {"add": "fadd", "sub": "fsub", "mul": "fmul", "truediv": "fdiv"}.items():
    _define_operator(_name, getattr(ir.IRBuilder, _code), _VECTOR)
for _name, _code in {"lt": "<", "le": "<=", "gt": ">", "ge": ">=", "eq": "==", "ne": "!="}.items():
    _define_operator(_name, _comparison(_code), types.intp)
