"""The innermost loop of a matrix product, as LLVM vector code for this processor.

It works on 32-bit words, each of one float or four bytes. The weights lie in panels, [word, column], so that
one input word times one vector of weights adds to a vector of outputs.
"""

from collections.abc import Callable
from functools import reduce
from typing import Any, NamedTuple

from llvmlite import binding, ir
from numba import types
from numba.core import cgutils
from numba.core.registry import cpu_target

from hf_syncmt.inference.cpu.simd import FLOAT, INT, Pairs, call, dot_floats, intrinsic, splat

BYTE, SHORT = ir.IntType(8), ir.IntType(16)

# Adds the products of pairs of vectors, (inputs, weights), to a vector of sums.
Dot = Callable[[ir.IRBuilder, ir.Value, Pairs], ir.Value]


def _as(builder: ir.IRBuilder, words: ir.Value, element: ir.IntType) -> ir.Value:
    return builder.bitcast(words, ir.VectorType(element, words.type.count * 32 // element.width))


def _dot_avx2(builder: ir.IRBuilder, sums: ir.Value, pairs: Pairs) -> ir.Value:
    """Products are first added in 16 bits, so the weights must be rounded not to overflow them."""
    shorts = ir.VectorType(SHORT, 16)
    products = [
        call(builder, "llvm.x86.avx2.pmadd.ub.sw", shorts, *(_as(builder, words, BYTE) for words in pair))
        for pair in pairs
    ]
    widened = call(
        builder, "llvm.x86.avx2.pmadd.wd", sums.type, reduce(builder.add, products), shorts([1] * 16)
    )
    return builder.add(sums, widened)


def _dot_instruction(name: str, operand: ir.IntType) -> Dot:
    def dot(builder: ir.IRBuilder, sums: ir.Value, pairs: Pairs) -> ir.Value:
        for pair in pairs:
            sums = call(builder, name, sums.type, sums, *(_as(builder, words, operand) for words in pair))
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


_VNNI_OPERAND = BYTE if binding.llvm_version_info >= (22,) else INT  # LLVM changed the instruction's type.
_dot_vnni_512 = _dot_instruction("llvm.x86.avx512.vpdpbusd.512", _VNNI_OPERAND)
_dot_vnni_256 = _dot_instruction("llvm.x86.avx512.vpdpbusd.256", _VNNI_OPERAND)
_dot_arm = _dot_instruction("llvm.aarch64.neon.sdot.v4i32.v16i8", BYTE)

INSTRUCTION_SETS = [
    InstructionSet("avx512vnni", _dot_vnni_512, lanes=16, rows=6, panel=32, lowest_input=0),
    InstructionSet("avxvnni", _dot_vnni_256, lanes=8, rows=6, panel=16, lowest_input=0),
    InstructionSet("avx2", _dot_avx2, lanes=8, rows=4, panel=16, lowest_input=0, adds_in_16_bits=True),
    InstructionSet("dotprod", _dot_arm, lanes=4, rows=4, panel=16, lowest_input=-128),
]
PORTABLE = InstructionSet("", _dot_portable, lanes=4, rows=4, panel=8, lowest_input=-128)


def _host_instruction_set() -> InstructionSet:
    triple, _, features = cpu_target.target_context.codegen().magic_tuple()
    features = features.split(",")
    if triple.startswith("arm64-apple"):  # Every Apple chip has it, but LLVM may not list it.
        features.append("+dotprod")
    return next((known for known in INSTRUCTION_SETS if f"+{known.feature}" in features), PORTABLE)


HOST = _host_instruction_set()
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
    dot, index = dot_floats if tile.is_float else chip.dot_bytes, tile.depth.type
    columns = range(0, chip.panel, chip.lanes)

    def at(pointer: ir.Value, row: Any, stride: Any, column: Any) -> ir.Value:
        row, stride, column = (index(n) if isinstance(n, int) else n for n in (row, stride, column))
        return builder.gep(pointer, [builder.add(builder.mul(row, stride), column)])

    def load(pointer: ir.Value, vector: ir.VectorType) -> ir.Value:
        return builder.load(builder.bitcast(pointer, vector.as_pointer()), align=4)

    def spread(pointer: ir.Value) -> ir.Value:
        return splat(builder, builder.load(pointer), chip.lanes)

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
        total = dot_floats(builder, bias, [(offset, weight_sums), (builder.fmul(total, steps), scale)])
        floor = splat(builder, tile.floor, chip.lanes)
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
        tile = Tile._make([*pointers, stride, depth, *arguments[6:], weights.dtype == types.float32])
        for count in range(1, HOST.rows + 1):
            with builder.if_then(builder.icmp_signed("==", rows, rows.type(count))):
                emit_tile(builder, HOST, count, tile)

    arrays = inputs, row_terms, weights, column_terms, outputs
    return types.void(*arrays, place, types.float32, types.boolean), generate
