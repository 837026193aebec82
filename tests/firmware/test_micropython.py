"""Two MicroPython modules in one program, built by their micropython.mk against a mock of MicroPython."""

import os
import re
import subprocess
from pathlib import Path

import numpy as np
import pytest

from pteron import formats
from pteron.cli import main
from pteron.compiler.plan import plan
from pteron.ir.graph import Method, Model
from support.programs import Builder
from support.toolchains import need_tools

MOCK = Path(__file__).with_name("micropython")

# As much of py/py.mk as a module relies on.
MAKEFILE = f"""\
BUILD = build
.DEFAULT_GOAL = $(BUILD)/firmware.elf
CFLAGS = -I. -I{MOCK} -Wall -Wextra -DPT_DEBUG_LIBRARY=1
FOR_ARM := $(wildcard modules/*/pteron/micro_dsp_* modules/*/pteron/micro_helium_*)
SRC_USERMOD_C :=
SRC_USERMOD_LIB_C :=
USERMOD_DIR := modules/counter
include $(USERMOD_DIR)/micropython.mk
USERMOD_DIR := modules/mirror
include $(USERMOD_DIR)/micropython.mk
SOURCES := $(filter-out $(FOR_ARM),$(SRC_USERMOD_C) $(SRC_USERMOD_LIB_C))
$(BUILD)/firmware.elf: $(patsubst modules/%.c,$(BUILD)/%.o,$(SOURCES))
\t$(CC) $(CFLAGS) {MOCK}/mock.c $^ $(LIBS) -o $@
$(BUILD)/%.o: modules/%.c
\tmkdir -p $(@D) && $(CC) $(CFLAGS) -c $< -o $@
"""

SIX = "FLOATS(1, 2, 3, 4, 5, 6)"
CALLS = [
    ("CALL(run, counter, FLOATS(1, 2))", "(f[0 0])"),
    ("CALL(run, counter, BYTES(0, 0, 64, 64, 0, 0, 128, 64))", "(f[1 2])"),
    ("CALL(run, other, FLOATS(7, 8))", "(f[0 0])"),
    ("CALL(run, counter)", "TypeError: forward takes 1 input(s), but got 0"),
    ("CALL(run, counter, FLOATS(1))", "ValueError: input 0 must have 8 bytes (2 of float32), but has 4"),
    (
        "CALL(run, counter, UINT8S(0, 0, 0, 0, 0, 0, 0, 0))",
        "TypeError: input 0 is float32, so it needs array('f') or plain bytes, but has typecode 'B'",
    ),
    ('CALL(run, counter, TEXT("12345678"))', "TypeError: input 0 must be a buffer, such as array('f'), but is str"),
    ('RUN_WITH(method, TEXT("other"), counter)', "ValueError: the model has no method 'other'"),
    (
        "RUN_WITH(out, TUPLE(BYTES(0, 0, 0, 0, 0, 0, 0, 0)), counter, FLOATS(9, 9))",
        "TypeError: output 0 must be a writable buffer, such as array('f'), but is bytes",
    ),
    ("RUN_WITH(out, TUPLE(out), counter, FLOATS(5, 6))", "None"),
    ("out", "f[3 4]"),  # so no refused call has run
    ("CALL(reset, counter)", "None"),
    ("CALL(run, counter, FLOATS(1, 2))", "(f[0 0])"),
    ("CALL(inputs, counter)", "(('dtype' 'float32' 'typecode' 'f' 'shape' (2) 'dynamic' 0))"),
    ("CALL(reset, mirror)", "None"),
    (
        f"CALL(run, mirror, TUPLE(FLOATS(1, 2), SHAPE(1, 2)), {SIX}, BYTES(1))",
        "((f[1 2] (1 2)) f[1 2 3 4 5 6] f[1 2 3 4 5 6] 'text')",
    ),
    ('RUN_WITH(method, TEXT("recall"), mirror)', "(B[1])"),
    (
        f"CALL(run, mirror, TUPLE({SIX}, SHAPE(3, 2)), {SIX}, BYTES(1))",
        "ValueError: dimension 0 of input 0 must be from 0 to 2",
    ),
    (f"CALL(run, mirror, {SIX}, {SIX}, BYTES(2))", "ValueError: input 2 is bool, so each byte must be 0 or 1"),
    ("CALL(reset, load(&pteron_module_mirror))", "None"),
    ("CALL(reset, mirror)", "RuntimeError: a later load() has taken this model's shared state"),
]


def counter():
    """It gives the input of the call before."""
    b = Builder()
    x, last = b.input((2,)), b.state(np.zeros(2, np.float32))
    before = b.clone(last)
    b.copy_inplace(last, x)
    return b.pte(before)


def mirror():
    """It gives two inputs that have no planned memory, and keeps the third for another method."""
    b = Builder()
    rows, columns, flag = b.input((2, 3), dynamic=True), b.input((2, 3), order=(1, 0)), b.input((1,), bool)
    copy, kept = b.clone(rows), b.state(np.zeros(1, bool), name="kept")
    b.copy_inplace(kept, flag)
    kept.shared = True
    rows.supplied = columns.supplied = copy.supplied = True
    outputs = [copy, b.clone(columns, order=(0, 1)), b.clone(columns, order=(1, 0)), "text"]
    forward = Method("forward", b.inputs, outputs, list(b.nodes))
    b.nodes.clear()
    recall = Method("recall", [], [b.clone(kept)], b.nodes)
    return formats.write(plan(Model({"forward": forward, "recall": recall})))


def test_two_modules_take_buffers_and_refuse_wrong_ones(tmp_path, monkeypatch):
    need_tools("make", "gcc")
    monkeypatch.chdir(tmp_path)
    for build in counter, mirror:
        name = build.__name__
        Path("model.pte").write_bytes(build())
        assert not main(
            f"firmware model.pte --format micropython --no-optimize --name {name} -o modules/{name}".split()
        )
    text = "".join(path.read_text() for path in tmp_path.glob("modules/*/*.*"))
    Path("qstrs.h").write_text(f"enum {{ {', '.join(sorted(set(re.findall('MP_QSTR_[a-zA-Z_]+', text))))} }};\n")
    Path("py").mkdir()
    for header in re.findall(r'#include "(py/\w+\.h)"', text):
        Path(header).write_text('#include "mock.h"\n')
    Path("calls.inc").write_text("".join(f"SHOW({call})\n" for call, _ in CALLS))
    Path("Makefile").write_text(MAKEFILE)
    unoptimized = "PTERON_FLAGS="  # which compiles several times as fast
    made = subprocess.run(["make", f"-j{os.cpu_count()}", "CC=gcc", unoptimized], capture_output=True)
    assert made.stderr.decode() == ""
    assert subprocess.check_output("build/firmware.elf", text=True).splitlines() == [shown for _, shown in CALLS]


@pytest.mark.parametrize("name", ["time", "class"])
def test_a_name_that_could_not_be_imported_is_refused(firmware, name):
    assert "another --name" in firmware(counter(), "--format", "micropython", "--name", name, refused=True)
