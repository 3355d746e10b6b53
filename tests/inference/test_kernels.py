"""Each kernel against its plain twin."""

import ctypes
import math
import os
import subprocess
import sys

import numpy as np
import pytest
import torch
from llvmlite import binding, ir
from torch.nn import functional

from hf_syncmt.inference.cpu import compiling, simd, tiles, vocabulary
from hf_syncmt.inference.cpu.attention import KeyLists, attend
from hf_syncmt.inference.cpu.beams import advance_in_place
from hf_syncmt.inference.cpu.linear import KernelLinear
from hf_syncmt.model.beams import Beams, Continuations, Ranking, advance
from hf_syncmt.model.candidates import Selection, best_tokens
from hf_syncmt.model.packing import Packing


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


@pytest.fixture
def with_threads(monkeypatch):
    """Sets the threads for the rest of a test, however small its work."""
    monkeypatch.setattr(compiling, "WORK_FOR_THREADS", 0)
    before = torch.get_num_threads()
    yield torch.set_num_threads
    torch.set_num_threads(before)


def close(found, expected, tolerance=1e-4):
    torch.testing.assert_close(torch.as_tensor(found), expected, atol=tolerance, rtol=1e-4)


@pytest.mark.parametrize("int8", [False, True])
@pytest.mark.parametrize(("outputs", "inputs"), [(1, 1), (5, 70), (64, 64), (600, 33)])
def test_a_product_is_close_and_depends_on_neither_the_other_rows_nor_the_threads(
    outputs, inputs, int8, with_threads
):
    weight, bias = torch.randn(outputs, inputs), torch.randn(outputs)
    tokens = torch.randn(201, inputs) * torch.tensor([1.0, 1000.0, 0.0]).repeat(67)[:, None]
    layer = KernelLinear(weight, bias, int8)
    product = layer(tokens.numpy())
    error = (torch.from_numpy(product) - functional.linear(tokens, weight, bias)).abs()
    assert (
        error <= (0.015 if int8 else 1e-6) * tokens.norm(dim=1, keepdim=True) * weight.norm(dim=1) + 1e-6
    ).all()
    assert np.array_equal(layer(tokens.numpy(), floor=0.0), product.clip(min=0))
    total = np.ones_like(product)
    layer.add_to(total, tokens.numpy())
    assert np.array_equal(total, product + 1)
    with_threads(6)
    for rows in (slice(7, 8), slice(3, 8), slice(70), slice(None)):
        assert np.array_equal(layer(tokens[rows].numpy()), product[rows])


def test_weights_of_one_sign_do_not_overflow():
    weight, tokens = torch.ones(2, 64) * torch.tensor([[1.0], [-1.0]]), torch.ones(1, 64)
    tokens[0, 0] = 0
    close(KernelLinear(weight, None, int8=True)(tokens.numpy()), torch.tensor([[63.0, -63.0]]), 1.5)


def tile_module(chip, triple):
    """A function `tile` for a whole tile of 4 words of bytes."""
    module, index = ir.Module(), ir.IntType(64)
    module.triple = triple
    kinds = [kind.as_pointer() for kind in (simd.INT, simd.FLOAT, simd.INT, simd.FLOAT, simd.FLOAT)]
    function = ir.Function(module, ir.FunctionType(ir.VoidType(), kinds), "tile")
    builder = ir.IRBuilder(function.append_basic_block())
    tile = tiles.Tile(
        *function.args, index(chip.panel), index(4), simd.FLOAT(-math.inf), ir.IntType(1)(0), False
    )
    tiles.emit_tile(builder, chip, chip.rows, tile)
    builder.ret_void()
    parsed = binding.parse_assembly(str(module))
    parsed.verify()
    return parsed


@pytest.mark.parametrize(
    ("chip", "triple", "instruction"),
    list(
        zip(
            tiles.INSTRUCTION_SETS,
            ["x86_64"] * 3 + ["aarch64"],
            ["vpdpbusd", "vpdpbusd", "vpmaddubsw", "sdot"],
            strict=True,
        )
    ),
)
def test_each_instruction_set_compiles_to_its_instruction(chip, triple, instruction):
    binding.initialize_all_targets()
    binding.initialize_all_asmprinters()
    try:
        machine = binding.Target.from_triple(triple).create_target_machine(features=f"+{chip.feature}")
    except RuntimeError:
        pytest.skip(f"this LLVM has no {triple}")
    assert instruction in machine.emit_assembly(tile_module(chip, triple))


@pytest.mark.parametrize("chip", [*tiles.INSTRUCTION_SETS, tiles.PORTABLE], ids=lambda chip: chip.feature)
def test_each_instruction_set_of_this_processor_multiplies_exactly(chip):
    features = binding.get_host_cpu_features()
    if chip.feature and not features.get(chip.feature):
        pytest.skip(f"this processor has no {chip.feature}")
    random = np.random.default_rng(0)
    inputs = random.integers(chip.lowest_input, chip.lowest_input + 256, (chip.rows, 16))
    weights = random.integers(-31, 32, (chip.panel, 16))
    outputs = np.empty((chip.rows, chip.panel), np.float32)
    operands = [
        inputs.astype(np.uint8),
        np.float32([[2, 0]] * chip.rows),
        weights.astype(np.int8).view(np.int32).T.copy(),
        np.float32([[1], [0], [5]]).repeat(chip.panel, axis=1),
        outputs,
    ]
    machine = binding.Target.from_default_triple().create_target_machine(features=features.flatten())
    with binding.create_mcjit_compiler(tile_module(chip, binding.get_process_triple()), machine) as engine:
        engine.finalize_object()
        tile = ctypes.CFUNCTYPE(None, *[ctypes.c_void_p] * 5)(engine.get_function_address("tile"))
        tile(*(array.ctypes.data for array in operands))
    assert np.array_equal(outputs, 2 * inputs @ weights.T + 5)


@pytest.mark.parametrize("dim", [6, 64, 40])
def test_attention_over_lists_is_attention_under_a_mask(dim):
    heads, width = 3, 3 * dim
    queries, cache = torch.randn(9, width + 2), torch.randn(30, 3 * width)
    slots = torch.rand(9, 2, 30).argsort()[..., :20].masked_fill(torch.rand(9, 2, 20) < 0.3, -1)
    slots[4, 1] = -1
    bias, boosts = torch.randn(40, heads), torch.randn(30)
    token_times, key_times = torch.randint(20, (9,)), torch.randint(20, (30,))
    lists = KeyLists(*(part.numpy() for part in (slots, bias, token_times, key_times, boosts)))
    found = attend(queries.numpy(), cache.numpy(), lists, heads, width, 0.3)

    _, keys, values = cache.view(30, 3, heads, dim).unbind(1)
    logits = 0.3 * torch.einsum("thd,shd->tsh", queries[:, :width].view(9, heads, dim), keys)
    logits += bias[key_times - token_times[:, None]] + boosts[:, None]
    visible = (slots[..., None] == torch.arange(30)).any(dim=2)
    weights = logits[:, None].masked_fill(~visible[..., None], -math.inf).softmax(dim=2).nan_to_num()
    close(found, torch.einsum("tlsh,shd->tlhd", weights, values).flatten(1))


ATTEND = """
import numpy as np
from hf_syncmt.inference.cpu.attention import KeyLists, attend

random = np.random.default_rng(0)
rows, slots = random.standard_normal((50, 16), np.float32), random.integers(-1, 50, (50, 1, 70))
print(attend(rows, rows, KeyLists(slots), 2, 8, 0.5).tolist())
"""


def test_the_process_that_compiles_a_kernel_gets_the_same_bits_as_those_that_load_it(tmp_path):
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path), "OMP_NUM_THREADS": "1"}
    compiled, loaded = (
        subprocess.check_output([sys.executable, "-c", ATTEND], env=environment).split() for _ in range(2)
    )
    assert list(tmp_path.rglob("*.nbc"))
    assert compiled == loaded


@pytest.mark.parametrize("renormalize", [False, True])
@pytest.mark.parametrize("vocab", [7, 3001])
def test_the_shortlist_has_the_best_tokens_of_the_whole_vocabulary(vocab, renormalize):
    states, bias = 0.5 * torch.randn(40, 48), torch.randn(vocab)
    table = vocabulary.ByteTable(torch.randn(vocab, 48))

    def logits(hidden):
        return functional.linear(hidden, table(torch.arange(vocab)), bias)

    likeliest = logits(states).topk(2).indices
    proposed = torch.cat([likeliest, torch.tensor([3, -1, 3, 5]).expand(40, -1)], dim=1)
    selection = Selection(4, proposed, torch.cat([likeliest[:, :1], proposed[:, 3:4]], dim=1), renormalize)
    tables = []
    for tokens, log_probs in (
        vocabulary.ScreenedOutput(table, bias).best_tokens(states, selection),
        best_tokens(logits, vocab, states, selection),
    ):
        assert all(len(set(row) - {-1}) == len(row) - row.count(-1) for row in tokens.tolist())
        tables.append(torch.full((40, vocab + 1), -math.inf).scatter(1, tokens + 1, log_probs))
    close(*tables, tolerance=0.01)


def test_int8_probabilities_survive_a_huge_feature_that_all_words_share():
    weight, bias, hidden = torch.randn(300, 64), torch.randn(300), 0.2 * torch.randn(5, 64)
    weight[:, 0], weight[:, 1], hidden[:, 0] = 30 + weight[:, 0] / 200, 0, 40
    found = vocabulary.ScreenedOutput(vocabulary.ByteTable(weight), bias)(hidden.numpy())
    assert (torch.from_numpy(found) - functional.linear(hidden, weight, bias)).abs().mean() < 0.03


@pytest.mark.parametrize("margin", [math.inf, 1.0])
@pytest.mark.parametrize(
    ("penalty", "stopping"), [(1.0, False), (0.0, True), (2.0, "never"), (-0.5, "never")]
)
def test_the_kernel_keeps_the_same_books(penalty, stopping, margin):
    def start():
        tokens, scores = torch.full((6, 3, 4, 10), -1), torch.full((6, 3, 4), -math.inf)
        running = Beams(tokens.clone(), tokens.clone(), scores.clone())
        running.tokens[..., 0], running.paths[..., 0], running.scores[1:, 0] = 2, 0, 0.0
        return running, Beams(tokens, tokens.clone(), scores)

    plain, fast = start(), start()
    limits, ranking = torch.tensor([9, 9, 1, 4, 9, 9]), Ranking(penalty, stopping, margin)
    for length in torch.arange(1, 10)[:, None]:
        live = Packing(plain[0].scores.isfinite())
        tokens = torch.randint(6, (int(live.real.sum()), 7))
        # Halves, so that there are ties.
        log_probs = (torch.randint(6, tokens.shape) / -2).masked_fill(tokens == 5, -math.inf)
        step = Continuations(tokens, log_probs, tokens == 1), live, length, limits, ranking
        plain, fast = advance(*plain, *step), advance_in_place(*fast, *step)
        for expected, found in zip(plain, fast, strict=True):
            close(found.scores, expected.scores)
            filled = expected.scores.isfinite()
            assert torch.equal(found.tokens[filled], expected.tokens[filled])
            assert torch.equal(found.paths[filled], expected.paths[filled])
    assert plain[1].scores[1:, 0].isfinite().all()
