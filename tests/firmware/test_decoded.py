"""Calls that are decoded ahead of time give what the runtime's own decoding gives."""

import re
import subprocess

import numpy as np
import pytest

import pteron
from pteron import demo
from pteron.firmware import Image, Invocation, Library
from pteron.firmware.folder import write_folder
from support.programs import Builder, assert_same
from support.toolchains import need_board, need_tools

M4 = "mps2-an386"

OTHER_PROGRAM = """\
#include "first/first.h"
extern const uint32_t second_program[];
static _Alignas(PT_ALIGNMENT) uint8_t memory[FIRST_FORWARD_MEMORY_BYTES];
int main(void) {
    pt_config config = first_forward;
    pt_method method;
    config.program = second_program;
    if (!config.decoded || pt_load(&method, &config, memory, sizeof memory)) return 0;
    *(float *)pt_input_data(&method, 0) = 10;
    return pt_run(&method) ? 0 : (int)*(const float *)pt_output_data(&method, 0);
}
"""


def test_each_kind_of_argument_and_calls_that_change(tmp_path):
    b = Builder()
    x, varying = b.input((2, 3, 4), order=(2, 0, 1)), b.input((5,), dynamic=True)
    y = b.add(x, b.constant((3, 4), order=(1, 0)), alpha=-2)
    gradient = b.call("pteron::mul_backward.out", y, x, x, [False, True])[1]
    fixed = [
        b.call("aten::clamp.out", y, -np.inf, 0.25),
        b.call("aten::div.out_mode", y, b.constant(()), rounding_mode="floor"),
        b.call("aten::amax.out", y, [], True),
        b.call("aten::sum.IntList_out", gradient, None),
        b.call("aten::logit.out", y, 1),
        b.call("aten::_softmax.out", y, -1, False),
        b.call("aten::unfold_copy.out", b.constant(()), 0, 1, 1),
        b.call("aten::copy_", b.state((2, 3, 4)), y),
    ]
    program = b.pte(*fixed, b.neg(b.view(varying, (-1, 1))), b.cat([y, y]))
    call = Invocation([b.samples[x], b.samples[varying][:3]])
    plain, decoded = (
        Image(Library(program, decoded=budget), need_board(M4), tmp_path, [call], profile=True).run().calls[0]
        for budget in (0, 10_000)
    )
    assert_same(decoded.outputs, plain.outputs, tolerance=0)
    is_faster = [decoded.steps[at] < plain.steps[at] - 1000 for at in range(len(b.nodes))]
    assert is_faster == [True] * 10 + [False] * 3


def test_the_budget_bounds_the_flash(tmp_path):
    program, board = pteron.optimize(demo.CLASSIFIER, target="dsp"), need_board(M4)
    call = Invocation([demo.digits()[0][:1]])
    none, some = (Image(Library(program, decoded=x), board, tmp_path, [call]).code_bytes for x in (0, 1000))
    assert 500 < some - none <= 1000
    with pytest.raises(pteron.Error, match="cannot be negative"):
        Library(program, decoded=-1)


def test_a_config_that_is_given_another_program_ignores_them(tmp_path):
    need_tools("gcc")
    for name, addend in ("first", 1), ("second", 2):
        b = Builder()
        program = b.pte(b.add(b.input((1,)), b.constant(np.float32([addend]))))
        write_folder(tmp_path / name, Library(program, name=name).files("scalar"))
    assert re.search(r"\.decoded = &", (tmp_path / "first/first.c").read_text())
    (tmp_path / "main.c").write_text(OTHER_PROGRAM)
    sources = ["main.c", "second/second_data.c", *tmp_path.glob("first/**/*.c")]
    subprocess.run(["gcc", "-Wall", "-Wextra", "-Werror", "-DPT_MAX_RANK=7", *sources, "-lm"], cwd=tmp_path, check=True)
    assert subprocess.run([tmp_path / "a.out"]).returncode == 12
