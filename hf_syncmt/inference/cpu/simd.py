"""The few vector operations that Numba does not find by itself, written as portable LLVM code."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

from llvmlite import ir
from numba import extending, types
from numba.core import cgutils

INT, FLOAT = ir.IntType(32), ir.FloatType()
CACHE_LINE = 64
RUN_LANES = (32, 8, 1)  # A run of numbers is taken in the widest vectors that fit.

# Its functions take a typing context first, which their callers leave out and a type checker would not.
intrinsic: Any = extending.intrinsic

Pairs = Sequence[tuple[ir.Value, ir.Value]]


def call(builder: ir.IRBuilder, name: str, result: ir.Type, *arguments: ir.Value, **flags: Any) -> ir.Value:
    signature = ir.FunctionType(result, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, name), arguments, **flags)


def splat(builder: ir.IRBuilder, value: ir.Value, lanes: int) -> ir.Value:
    vector = builder.insert_element(ir.VectorType(value.type, lanes)(ir.Undefined), value, INT(0))
    return builder.shuffle_vector(vector, vector, ir.VectorType(INT, lanes)(None))


def dot_floats(builder: ir.IRBuilder, sums: ir.Value, pairs: Pairs) -> ir.Value:
    for inputs, weights in pairs:
        sums = call(builder, f"llvm.fmuladd.v{sums.type.count}f32", sums.type, inputs, weights, sums)
    return sums


def _pointer(context: Any, builder: ir.IRBuilder, kind: Any, array: ir.Value, place: ir.Value) -> ir.Value:
    matrix = context.make_array(kind)(context, builder, array)
    return cgutils.get_item_pointer(context, builder, kind, matrix, cgutils.unpack_tuple(builder, place))


def _runs(context: Any, builder: ir.IRBuilder, signature: Any, arguments: Any) -> Iterator[list[ir.Value]]:
    """Loop over two runs of numbers, and yield a pointer to a vector in each.

    The arguments start with a matrix and where its run starts, the same for another, and the length.
    """
    starts = [_pointer(context, builder, signature.args[n], *arguments[n : n + 2]) for n in (0, 2)]
    length = arguments[4]
    elements = [context.get_data_type(signature.args[n].dtype) for n in (0, 2)]
    last = length.type(0)
    for lanes in RUN_LANES:
        first, last = last, builder.and_(length, length.type(-lanes))
        with cgutils.for_range_slice(builder, first, last, length.type(lanes)) as (index, _):
            yield [
                builder.bitcast(builder.gep(start, [index]), ir.VectorType(element, lanes).as_pointer())
                for start, element in zip(starts, elements, strict=True)
            ]


@intrinsic
def dot(_: Any, floats: Any, start: Any, other: Any, other_start: Any, length: Any) -> Any:
    """The dot product of two runs, each from a (row, column) of its matrix. `other` may hold bytes."""

    def generate(context: Any, builder: ir.IRBuilder, signature: Any, arguments: Any) -> ir.Value:
        totals = {
            lanes: cgutils.alloca_once_value(builder, ir.VectorType(FLOAT, lanes)(None))
            for lanes in RUN_LANES
        }
        for pointers in _runs(context, builder, signature, arguments):
            left, right = (builder.load(pointer, align=1) for pointer in pointers)
            right = right if other.dtype == types.float32 else builder.sitofp(right, left.type)
            total = totals[left.type.count]
            builder.store(dot_floats(builder, builder.load(total), [(left, right)]), total)
        result = FLOAT(0)
        for lanes, total in totals.items():
            name = f"llvm.vector.reduce.fadd.v{lanes}f32"
            result = call(builder, name, FLOAT, result, builder.load(total), fastmath=("reassoc", "nsz"))
        return result

    return types.float32(floats, start, other, other_start, types.int64), generate


@intrinsic
def add_scaled(_: Any, target: Any, start: Any, other: Any, other_start: Any, length: Any, scale: Any) -> Any:
    """Add `scale` times a run of `other` to a run of `target`."""

    def generate(context: Any, builder: ir.IRBuilder, signature: Any, arguments: Any) -> None:
        for pointers in _runs(context, builder, signature, arguments):
            sums, values = (builder.load(pointer, align=4) for pointer in pointers)
            scales = splat(builder, arguments[5], sums.type.count)
            builder.store(dot_floats(builder, sums, [(scales, values)]), pointers[0], align=4)

    return types.void(target, start, other, other_start, types.int64, types.float32), generate


@intrinsic
def prefetch(_: Any, matrix: Any, place: Any) -> Any:
    """Start to load the cache line at a (row, column) of a matrix of bytes."""

    def generate(context: Any, builder: ir.IRBuilder, signature: Any, arguments: Any) -> None:
        for_reading = INT(0), INT(3), INT(1)  # As data, into every level of the cache.
        pointer = _pointer(context, builder, matrix, *arguments)
        call(builder, "llvm.prefetch.p0", ir.VoidType(), pointer, *for_reading)

    return types.void(matrix, place), generate


@intrinsic
def at_least(_: Any, values: Any, start: Any, threshold: Any) -> Any:
    """A bit for each of the 64 floats from `start` on, set if it reaches `threshold`."""

    def generate(context: Any, builder: ir.IRBuilder, signature: Any, arguments: Any) -> ir.Value:
        first = builder.gep(context.make_array(values)(context, builder, arguments[0]).data, [arguments[1]])
        run = builder.load(builder.bitcast(first, ir.VectorType(FLOAT, 64).as_pointer()), align=4)
        reached = builder.fcmp_ordered(">=", run, splat(builder, arguments[2], 64))
        return builder.bitcast(reached, ir.IntType(64))

    return types.int64(values, types.int64, types.float32), generate


@intrinsic
def trailing_zeros(_: Any, bits: Any) -> Any:
    def generate(context: Any, builder: ir.IRBuilder, signature: Any, arguments: Any) -> ir.Value:
        return builder.cttz(arguments[0], cgutils.false_bit)

    return types.int64(types.int64), generate


def _binary(name: str) -> Any:
    @intrinsic
    def operation(_: Any, first: Any, second: Any) -> Any:
        def generate(context: Any, builder: ir.IRBuilder, signature: Any, arguments: Any) -> ir.Value:
            return call(builder, name, FLOAT, *arguments, fastmath=("nnan", "nsz"))

        return types.float32(types.float32, types.float32), generate

    return operation


# Unlike Python's, these let a loop be vectorised.
minimum, maximum = _binary("llvm.minnum.f32"), _binary("llvm.maxnum.f32")


@intrinsic
def exp(_: Any, value: Any) -> Any:
    """e to a power of at most 88, to about six digits, in a form that lets a loop be vectorised."""

    def generate(context: Any, builder: ir.IRBuilder, signature: Any, arguments: Any) -> ir.Value:
        power = builder.fmul(arguments[0], FLOAT(math.log2(math.e)))
        power = builder.select(builder.fcmp_ordered(">", power, FLOAT(-100)), power, FLOAT(-100))
        whole = call(builder, "llvm.rint.f32", FLOAT, power)
        fraction, series = builder.fsub(power, whole), FLOAT(0)
        for n in reversed(range(7)):
            term = FLOAT(math.log(2) ** n / math.factorial(n))
            series = call(builder, "llvm.fmuladd.f32", FLOAT, series, fraction, term)
        exponent = builder.shl(builder.fptosi(whole, INT), INT(23))
        return builder.bitcast(builder.add(builder.bitcast(series, INT), exponent), FLOAT)

    return types.float32(types.float32), generate
