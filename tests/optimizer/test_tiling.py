"""`ram=`: programs that run a band of rows at a time."""

import re

import numpy as np
import pytest

import pteron
from pteron import formats
from pteron.compiler.plan import check_plan
from pteron.compiler.plan.checker import PlanError
from pteron.compiler.tile.rows import rule_for
from pteron.firmware import Library
from pteron.ir.flow import Flow
from pteron.ir.graph import Place, is_tiled
from support.layers import conv, linear
from support.programs import Builder, assert_same, operators
from support.quantized import QuantizedBuilder
from support.random_images import RandomNetwork

PLENTY = 2**30


def ram_of(program):
    return Library(program).ram_bytes(["forward"])


def least_for(program, **options):
    with pytest.raises(pteron.Error, match="does not fit in 1 bytes of RAM") as caught:
        pteron.optimize(program, ram=1, **options)
    return int(re.search(r"the least that fits is ([\d,]+)\.", str(caught.value))[1].replace(",", ""))


def check_within(program, ram, kernels="auto", **options):
    """Returns the method that fits, once its results are known to be those of the untiled one."""
    untiled, fitted = (pteron.optimize(program, ram=each, **options) for each in (PLENTY, ram))
    assert ram_of(fitted) <= ram
    method = formats.read(fitted).methods["forward"]
    check_plan(method)
    rng = np.random.default_rng(0)
    expected, found = pteron.load(untiled, optimize=False), pteron.load(fitted, optimize=False, kernels=kernels)
    for _ in range(2):
        inputs = [
            (rng.standard_normal(x.shape) * (40 if x.dtype == np.int8 else 1)).astype(x.dtype) for x in method.inputs
        ]
        assert_same(found.run(*inputs), expected.run(*inputs))
    return method


def inverted_block(side=48):
    b = QuantizedBuilder()
    wide = b.rounded(b.conv(b.given((1, 4, side, side)), 48, kernel=1))
    narrow = b.rounded(b.conv(wide, 48, stride=2, padding=1, groups=48))
    return b.pte(b.rounded(b.conv(narrow, 8, kernel=1)))


@pytest.mark.parametrize("quantized", [False, True])
@pytest.mark.parametrize("seed", range(6))
def test_random_networks_under_random_budgets(seed, quantized):
    network = RandomNetwork(seed, quantized)
    program = network.b.pte(*network.outputs)
    options = {"target": network.pick("scalar", "dsp", "helium", "host"), "int8_io": quantized}
    least, most = least_for(program, **options), ram_of(pteron.optimize(program, ram=PLENTY, **options))
    for ram in least, int(network.rng.integers(least, max(least, most) + 1)):
        check_within(program, ram, **options)


def test_the_least_that_fits_is_exact_and_the_error_names_the_tensors():
    program, options = inverted_block(), {"target": "dsp", "int8_io": True}
    least = least_for(program, **options)
    assert least < 48 * 48 * 48 // 3
    assert is_tiled(check_within(program, least, kernels="reference", **options))
    with pytest.raises(pteron.Error, match=rf"fits is {least:,}\. At the peak it holds .* bytes of int8\[1, "):
        pteron.optimize(program, ram=least - 1, **options)


def test_more_ram_buys_fewer_calls_and_enough_buys_no_bands():
    program, options = inverted_block(), {"target": "dsp", "int8_io": True}
    methods = [check_within(program, ram, **options) for ram in (40_000, 80_000, 200_000)]
    tight, loose, whole = (len(formats.instructions(method)) for method in methods)
    assert tight > loose > whole == 3


def test_the_output_takes_the_memory_of_the_input_as_that_is_used():
    b = QuantizedBuilder()
    program = b.pte(b.rounded(b.conv(b.given((1, 32, 64, 32)), 32, stride=2, padding=1, groups=32)))
    input_bytes, output_bytes = 32 * 64 * 32, 32 * 32 * 16
    method = check_within(program, input_bytes + output_bytes // 2, target="dsp", int8_io=True)
    assert sum(method.memory.values()) < input_bytes + output_bytes // 4


def test_no_row_is_computed_twice():
    method = check_within(inverted_block(), 40_000, target="dsp", int8_io=True)
    layers = [x for x in formats.instructions(method) if x.op == "pteron::int8_linear.out" and x.result.shape[1] == 48]
    assert len(layers) > 2
    assert sum(layer.result.shape[2] for layer in layers) == 48


@pytest.mark.parametrize("shape", [(1, 4, 600), (6, 4, 100)])
def test_a_signal_is_cut_along_time_and_a_batch_into_its_items(shape):
    b = Builder()
    program = b.pte(conv(b, conv(b, conv(b, b.input(shape), 32, padding=1), 32, stride=2), 1, kernel=1))
    assert is_tiled(check_within(program, 50_000, target="dsp"))


def test_linear_layers_are_cut_into_rows():
    b = Builder()
    program = b.pte(linear(b, b.relu(linear(b, b.input((64, 8)), 256)), 8))
    assert is_tiled(check_within(program, 16_000, target="dsp"))


def test_the_order_of_calls_is_chosen():
    b = Builder()
    x = b.input((64, 1))
    wide = [b.add(x, b.constant((1, 64))) for _ in range(4)]
    program = b.pte(*(b.amax(each, [0], False) for each in wide))
    method = check_within(program, 20_000, target="dsp")
    assert not is_tiled(method)
    assert ram_of(pteron.optimize(program, target="dsp")) <= 20_000


def test_a_chain_runs_through_a_split_of_the_channels():
    b = QuantizedBuilder()
    wide = b.rounded(b.conv(b.given((1, 2, 48, 48)), 32, kernel=1))
    first, second = (b.rounded(part, like=wide) for part in b.split_with_sizes_copy(wide, [16, 16], 1))
    joined = b.rounded(b.cat([first, b.rounded(b.conv(second, 16, padding=1))], 1))
    check_within(b.pte(b.rounded(b.conv(joined, 1, kernel=1))), 48 * 48 * 16, target="dsp", int8_io=True)


def test_state_lasts_through_a_tiled_method():
    b = Builder()
    total, x = b.state((1, 1, 32, 32), name="total"), b.input((1, 1, 32, 32))
    y = conv(b, conv(b, b.add(x, total), 32, padding=1), 1, padding=1)
    b.copy_inplace(total, b.tanh(y))
    assert is_tiled(check_within(b.pte(b.relu(y)), 40_000, target="dsp"))


def test_with_no_budget_a_microcontroller_takes_only_what_is_nearly_free():
    b = QuantizedBuilder()
    wide = b.rounded(b.conv(b.given((1, 8, 64, 64)), 64, padding=1))
    costly = b.pte(b.rounded(b.conv(wide, 8, padding=1)))

    def method(program, target):
        return formats.read(pteron.optimize(program, target=target, int8_io=True)).methods["forward"]

    assert sum(method(costly, "dsp").memory.values()) < 64 * 64 * 64 // 2
    assert not is_tiled(method(costly, "avx2"))
    assert not is_tiled(method(inverted_block(16), "dsp"))


def test_a_tiled_program_is_kept_as_it_is():
    tiled = pteron.optimize(inverted_block(), target="dsp", int8_io=True, ram=40_000)
    again = pteron.optimize(tiled, target="dsp", int8_io=True, ram=40_000)
    assert operators(formats.read(again)) == operators(formats.read(tiled))
    x = np.arange(4 * 48 * 48).astype(np.int8).reshape(1, 4, 48, 48)
    assert_same(pteron.load(again).run(x), pteron.load(tiled, optimize=False).run(x))
    with pytest.raises(pteron.Error, match="already runs in bands"):
        pteron.optimize(tiled, ram=20_000)


def test_a_program_with_a_loop_is_accepted_or_refused():
    b = Builder()
    program = b.pte(b.loop(3, b.input((32, 32)), b.tanh))
    least = least_for(program)
    assert least > 32 * 32 * 4
    check_within(program, least)


@pytest.mark.parametrize("ram", [0, -5, 1.5, "64k", True])
def test_a_budget_is_a_positive_whole_number(ram):
    with pytest.raises(pteron.Error, match="must be a positive whole number of bytes"):
        pteron.optimize(inverted_block(8), ram=ram)


def test_the_checker_sees_an_output_that_overtakes_the_input():
    b = QuantizedBuilder()
    program = b.pte(b.rounded(b.conv(b.given((1, 16, 64, 32)), 16, padding=1)))
    method = check_within(program, 48_000, target="dsp", int8_io=True)
    flow, (x,), (y,) = Flow(method), method.inputs, method.outputs
    assert 0 < x.place.offset - y.place.offset < y.nbytes
    for shift, problem in (512, "overlaps two operands"), (x.place.offset + 20_000, "overwrites what node"):
        method.memory[1] += shift
        for tensor in flow.storage(y).members:
            tensor.place = Place(1, tensor.place.offset + shift)
        with pytest.raises(PlanError, match=problem):
            check_plan(method)


@pytest.mark.parametrize(("sizes", "align_corners"), [([80, 40], False), ([67, 33], True), ([23, 64], False)])
def test_an_int8_resize_is_cut_at_any_ratio(sizes, align_corners):
    b = QuantizedBuilder()
    resized = b.rounded(
        b.upsample_bilinear2d_vec(b.rounded(b.conv(b.given((1, 2, 40, 20)), 32, 1)), sizes, align_corners, None)
    )
    method = check_within(b.pte(b.rounded(b.conv(resized, 1, padding=1))), 30_000, target="dsp", int8_io=True)
    assert sum(call.op == "pteron::int8_resize_bilinear.out" for call in formats.instructions(method)) > 1


def test_a_table_is_not_cut_like_a_vector_of_its_length():
    b = Builder()
    y = b.cortex_m_quantized_activation(b.input((256,), np.int8), b.constant((256,), np.int8))
    method = b.model(y).methods["forward"]
    assert rule_for(Flow(method), method.nodes[0]) is None
