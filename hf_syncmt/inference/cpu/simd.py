"""The few operations that Numba cannot find by itself, written as LLVM vector code for this processor.

A matrix product works on 32-bit words, each of one float or four bytes. Its weights lie in panels,
[word, column], so that one input word times one vector of weights adds to a vector of outputs.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import reduce
from typing import Any, NamedTuple

from llvmlite import binding, ir
from numba import types
from numba.core import cgutils
from numba.core.registry import cpu_target
from numba.extending import intrinsic

BYTE, SHORT, INT, FLOAT = ir.IntType(8), ir.IntType(16), ir.IntType(32), ir.FloatType()


def _call(builder: ir.IRBuilder, name: str, result: ir.Type, *arguments: ir.Value, **flags: Any) -> ir.Value:
    signature = ir.FunctionType(result, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, name), arguments, **flags)


def _as(builder: ir.IRBuilder, words: ir.Value, element: ir.IntType) -> ir.Value:
    return builder.bitcast(words, ir.VectorType(element, words.type.count * 32 // element.width))


def _splat(builder: ir.IRBuilder, value: ir.Value, lanes: int) -> ir.Value:
    vector = builder.insert_element(ir.VectorType(value.type, lanes)(ir.Undefined), value, INT(0))
    return builder.shuffle_vector(vector, vector, ir.VectorType(INT, lanes)(None))


# Adds the products of one or more pairs of vectors, (inputs, weights), to a vector of sums.
Pairs = Sequence[tuple[ir.Value, ir.Value]]
Dot = Callable[[ir.IRBuilder, ir.Value, Pairs], ir.Value]


def _dot_floats(builder: ir.IRBuilder, sums: ir.Value, pairs: Pairs) -> ir.Value:
    for inputs, weights in pairs:
        sums = _call(builder, f"llvm.fmuladd.v{sums.type.count}f32", sums.type, inputs, weights, sums)
    return sums


def _dot_avx2(builder: ir.IRBuilder, sums: ir.Value, pairs: Pairs) -> ir.Value:
    """Products are first added in 16 bits, so the weights must be rounded not to overflow them."""
    shorts = ir.VectorType(SHORT, 16)
    products = [
        _call(builder, "llvm.x86.avx2.pmadd.ub.sw", shorts, *(_as(builder, words, BYTE) for words in pair))
        for pair in pairs
    ]
    widened = _call(
        builder, "llvm.x86.avx2.pmadd.wd", sums.type, reduce(builder.add, products), shorts([1] * 16)
    )
    return builder.add(sums, widened)


def _dot_instruction(name: str, operand: ir.IntType) -> Dot:
    def dot(builder: ir.IRBuilder, sums: ir.Value, pairs: Pairs) -> ir.Value:
        for pair in pairs:
            sums = _call(builder, name, sums.type, sums, *(_as(builder, words, operand) for words in pair))
        return sums

    return dot


def _dot_portable(builder: ir.IRBuilder, sums: ir.Value, pairs: Pairs) -> ir.Value:
    lanes = sums.type.count
    for pair in pairs:
        wide = (builder.sext(_as(builder, words, BYTE), ir.VectorType(INT, 4 * lanes)) for words in pair)
        products = builder.mul(*wide)
        for first in range(4):
            every_fourth = sums.type(list(range(first, 4 * lanes, 4)))
            sums = builder.add(sums, builder.shuffle_vector(products, products, every_fourth))
    return sums


class InstructionSet(NamedTuple):
    feature: str  # As LLVM names it.
    dot_bytes: Dot
    lanes: int  # The words in a vector.
    rows: int  # A tile of this many rows by one panel fills the registers.
    panel: int
    lowest_input: int  # x86 multiplies unsigned inputs, and Arm signed ones.
    adds_in_16_bits: bool = False


# LLVM 22 changed the operands of VNNI from words to bytes.
_VNNI_OPERAND = BYTE if binding.llvm_version_info >= (22,) else INT
INSTRUCTION_SETS = [
    InstructionSet(
        "avx512vnni", _dot_instruction("llvm.x86.avx512.vpdpbusd.512", _VNNI_OPERAND), 16, 6, 32, 0
    ),
    InstructionSet("avxvnni", _dot_instruction("llvm.x86.avx512.vpdpbusd.256", _VNNI_OPERAND), 8, 6, 16, 0),
    InstructionSet("avx2", _dot_avx2, 8, 4, 16, 0, adds_in_16_bits=True),
    InstructionSet("dotprod", _dot_instruction("llvm.aarch64.neon.sdot.v4i32.v16i8", BYTE), 4, 4, 16, -128),
]
PORTABLE = InstructionSet("", _dot_portable, 4, 4, 8, -128)


def _host_instruction_set() -> InstructionSet:
    triple, _, features = cpu_target.target_context.codegen().magic_tuple()
    features = features.split(",")
    if triple.startswith(
        ("arm64-apple", "aarch64-apple")
    ):  # Every Apple chip has it, but LLVM may not list it.
        features.append("+dotprod")
    return next((known for known in INSTRUCTION_SETS if f"+{known.feature}" in features), PORTABLE)


HOST = _host_instruction_set()
CACHE_LINE = 64
RUN_LANES = (32, 8, 1)  # A run of numbers is taken in the widest vectors that fit.
WORDS_AT_ONCE = 2  # A row's words are padded to a multiple of this.


class Tile(NamedTuple):
    """Where a tile's operands start, as LLVM values."""

    inputs: ir.Value  # [row, word]
    row_terms: ir.Value  # [row, 2]: each row's scale and offset.
    weights: ir.Value  # [word, column]
    column_terms: ir.Value  # [3, column]: each column's scale, sum of weights and bias.
    outputs: ir.Value
    stride: ir.Value  # From one row of the outputs to the next.
    depth: ir.Value  # The words in a row.
    floor: ir.Value  # The least result: 0 makes a ReLU.
    accumulates: ir.Value  # Whether the results are added to the outputs.
    is_float: bool


def emit_tile(builder: ir.IRBuilder, chip: InstructionSet, rows: int, tile: Tile) -> None:
    """Multiply `rows` rows by one panel, with all the sums in registers, then scale and store them."""
    word = FLOAT if tile.is_float else INT
    words, floats = ir.VectorType(word, chip.lanes), ir.VectorType(FLOAT, chip.lanes)
    dot, index = _dot_floats if tile.is_float else chip.dot_bytes, tile.depth.type
    columns = range(0, chip.panel, chip.lanes)

    def at(
        pointer: ir.Value, row: ir.Value | int, stride: ir.Value | int, column: ir.Value | int
    ) -> ir.Value:
        row, stride, column = (index(n) if isinstance(n, int) else n for n in (row, stride, column))
        return builder.gep(pointer, [builder.add(builder.mul(row, stride), column)])

    def load(pointer: ir.Value, vector: ir.VectorType) -> ir.Value:
        return builder.load(builder.bitcast(pointer, vector.as_pointer()), align=4)

    def spread(pointer: ir.Value) -> ir.Value:
        return _splat(builder, builder.load(pointer), chip.lanes)

    sums = {
        (row, column): cgutils.alloca_once_value(builder, words(None))
        for row in range(rows)
        for column in columns
    }
    with cgutils.for_range_slice(builder, index(0), tile.depth, index(WORDS_AT_ONCE)) as (first, _):
        depths = [builder.add(first, index(n)) for n in range(WORDS_AT_ONCE)]
        weights = {
            c: [load(at(tile.weights, depth, chip.panel, c), words) for depth in depths] for c in columns
        }
        for row in range(rows):
            inputs = [spread(at(tile.inputs, row, tile.depth, depth)) for depth in depths]
            for column in columns:
                pairs = list(zip(inputs, weights[column], strict=True))
                builder.store(dot(builder, builder.load(sums[row, column]), pairs), sums[row, column])

    for (row, column), total in sums.items():
        scale, offset = (spread(at(tile.row_terms, row, 2, n)) for n in range(2))
        steps, weight_sums, bias = (
            load(at(tile.column_terms, n, chip.panel, column), floats) for n in range(3)
        )
        total = builder.load(total) if tile.is_float else builder.sitofp(builder.load(total), floats)
        total = _dot_floats(builder, bias, [(offset, weight_sums), (builder.fmul(total, steps), scale)])
        floor = _splat(builder, tile.floor, chip.lanes)
        total = builder.select(builder.fcmp_ordered("<", total, floor), floor, total)
        output = builder.bitcast(at(tile.outputs, row, tile.stride, column), floats.as_pointer())
        with builder.if_else(tile.accumulates) as (adding, replacing):
            with adding:
                builder.store(builder.fadd(total, builder.load(output, align=4)), output, align=4)
            with replacing:
                builder.store(total, output, align=4)


@intrinsic
def multiply_tile(
    _: Any,
    inputs: Any,
    row_terms: Any,
    weights: Any,
    column_terms: Any,
    outputs: Any,
    place: Any,
    floor: Any,
    accumulates: Any,
) -> Any:
    """`place` is the first row in `inputs`, that in `outputs`, the number of rows, and the panel."""

    def generate(context: Any, builder: ir.IRBuilder, signature: Any, arguments: Any) -> None:
        arrays = [
            context.make_array(kind)(context, builder, value)
            for kind, value in zip(signature.args[:5], arguments, strict=False)
        ]
        row, output_row, rows, panel = cgutils.unpack_tuple(builder, arguments[5])
        depth, stride = (builder.extract_value(arrays[n].shape, 1) for n in (0, 4))
        column = builder.mul(panel, panel.type(HOST.panel))
        starts = [
            builder.mul(row, depth),
            builder.mul(row, row.type(2)),
            builder.mul(column, depth),
            builder.mul(column, row.type(3)),
            builder.add(builder.mul(output_row, stride), column),
        ]
        pointers = [builder.gep(array.data, [start]) for array, start in zip(arrays, starts, strict=True)]
        tile = Tile(*pointers, stride, depth, *arguments[6:], weights.dtype == types.float32)
        for count in range(1, HOST.rows + 1):
            with builder.if_then(builder.icmp_signed("==", rows, rows.type(count))):
                emit_tile(builder, HOST, count, tile)

    return types.void(
        inputs, row_terms, weights, column_terms, outputs, place, types.float32, types.boolean
    ), generate


def _pointer(context: Any, builder: ir.IRBuilder, kind: Any, array: ir.Value, place: ir.Value) -> ir.Value:
    indices = cgutils.unpack_tuple(builder, place)
    return cgutils.get_item_pointer(
        context, builder, kind, context.make_array(kind)(context, builder, array), indices
    )


def _runs(context: Any, builder: ir.IRBuilder, signature: Any, arguments: Any) -> Iterator[list[ir.Value]]:
    """Loop over two runs of numbers, and yield a pointer to a vector in each.

    The arguments start with a matrix and where its run starts, the same for another, and the length.
    """
    starts = [_pointer(context, builder, signature.args[n], *arguments[n : n + 2]) for n in (0, 2)]
    length = arguments[4]
    last = length.type(0)
    for lanes in RUN_LANES:
        first, last = last, builder.and_(length, length.type(-lanes))
        with cgutils.for_range_slice(builder, first, last, length.type(lanes)) as (index, _):
            kinds = [
                ir.VectorType(context.get_data_type(kind.dtype), lanes) for kind in signature.args[0:4:2]
            ]
            yield [
                builder.bitcast(builder.gep(start, [index]), kind.as_pointer())
                for start, kind in zip(starts, kinds, strict=True)
            ]


@intrinsic
def dot(_: Any, floats: Any, start: Any, other: Any, other_start: Any, length: Any) -> Any:
    """The dot product of two runs, each from a (row, column) of its matrix. `other` may hold bytes."""

    def generate(context: Any, builder: ir.IRBuilder, signature: Any, arguments: Any) -> ir.Value:
        result = FLOAT(0)
        totals = {
            lanes: cgutils.alloca_once_value(builder, ir.VectorType(FLOAT, lanes)(None))
            for lanes in RUN_LANES
        }
        for pointers in _runs(context, builder, signature, arguments):
            left, right = (builder.load(pointer, align=1) for pointer in pointers)
            right = right if other.dtype == types.float32 else builder.sitofp(right, left.type)
            total = totals[left.type.count]
            builder.store(_dot_floats(builder, builder.load(total), [(left, right)]), total)
        for lanes, total in totals.items():
            name = f"llvm.vector.reduce.fadd.v{lanes}f32"
            result = _call(builder, name, FLOAT, result, builder.load(total), fastmath=("reassoc", "nsz"))
        return result

    return types.float32(floats, start, other, other_start, types.int64), generate


@intrinsic
def add_scaled(_: Any, target: Any, start: Any, other: Any, other_start: Any, length: Any, scale: Any) -> Any:
    """Add `scale` times a run of `other` to a run of `target`."""

    def generate(context: Any, builder: ir.IRBuilder, signature: Any, arguments: Any) -> None:
        for pointers in _runs(context, builder, signature, arguments):
            sums, values = (builder.load(pointer, align=4) for pointer in pointers)
            scales = _splat(builder, arguments[5], sums.type.count)
            builder.store(_dot_floats(builder, sums, [(scales, values)]), pointers[0], align=4)

    return types.void(target, start, other, other_start, types.int64, types.float32), generate


@intrinsic
def prefetch(_: Any, matrix: Any, place: Any) -> Any:
    """Start to load the cache line at a (row, column) of a matrix of bytes."""

    def generate(context: Any, builder: ir.IRBuilder, signature: Any, arguments: Any) -> None:
        _call(
            builder,
            "llvm.prefetch.p0",
            ir.VoidType(),
            _pointer(context, builder, matrix, *arguments),
            INT(0),
            INT(3),
            INT(1),
        )

    return types.void(matrix, place), generate


@intrinsic
def at_least(_: Any, values: Any, start: Any, threshold: Any) -> Any:
    """A bit for each of the 64 floats from `start` on, set if it reaches `threshold`."""

    def generate(context: Any, builder: ir.IRBuilder, signature: Any, arguments: Any) -> ir.Value:
        first = builder.gep(context.make_array(values)(context, builder, arguments[0]).data, [arguments[1]])
        run = builder.load(builder.bitcast(first, ir.VectorType(FLOAT, 64).as_pointer()), align=4)
        return builder.bitcast(
            builder.fcmp_ordered(">=", run, _splat(builder, arguments[2], 64)), ir.IntType(64)
        )

    return types.int64(values, types.int64, types.float32), generate


def _binary(name: str) -> Any:
    @intrinsic
    def operation(_: Any, first: Any, second: Any) -> Any:
        def generate(context: Any, builder: ir.IRBuilder, signature: Any, arguments: Any) -> ir.Value:
            return _call(builder, name, FLOAT, *arguments, fastmath=("nnan", "nsz"))

        return types.float32(types.float32, types.float32), generate

    return operation


# Unlike Python's, these let a loop be vectorised.
minimum, maximum = _binary("llvm.minnum.f32"), _binary("llvm.maxnum.f32")


@intrinsic
def exp(_: Any, value: Any) -> Any:
    """e to a power of at most 88, within 3e-7 of itself, in a form that lets a loop be vectorised."""

    def generate(context: Any, builder: ir.IRBuilder, signature: Any, arguments: Any) -> ir.Value:
        power = builder.fmul(arguments[0], FLOAT(math.log2(math.e)))
        power = builder.select(builder.fcmp_ordered(">", power, FLOAT(-100)), power, FLOAT(-100))
        whole = _call(builder, "llvm.rint.f32", FLOAT, power)
        fraction, series = builder.fsub(power, whole), FLOAT(0)
        for n in reversed(range(7)):
            term = FLOAT(math.log(2) ** n / math.factorial(n))
            series = _call(builder, "llvm.fmuladd.f32", FLOAT, series, fraction, term)
        exponent = builder.shl(builder.fptosi(whole, INT), INT(23))
        return builder.bitcast(builder.add(builder.bitcast(series, INT), exponent), FLOAT)

    return types.float32(types.float32), generate
