"""One command takes several models, with one copy of the runtime and, on request, one arena."""

import json
import subprocess

import numpy as np
import pytest

from pteron.cli import main
from support.c_projects import build_with_tcc
from support.programs import Builder

# `small` gives x + x. `large` gives -x in float64, with a higher rank. `counter` adds up its inputs.
TAKES_TURNS = """\
#include "out/counter.h"
#include "out/large.h"
#include "out/small.h"

static _Alignas(PT_ALIGNMENT) uint8_t small_memory[SMALL_FORWARD_MEMORY_BYTES];
static _Alignas(PT_ALIGNMENT) uint8_t large_memory[LARGE_FORWARD_MEMORY_BYTES];
static _Alignas(PT_ALIGNMENT) uint8_t counter_memory[COUNTER_FORWARD_MEMORY_BYTES];
static pt_method small, large, counter;

static float result(pt_method *method, float x) {
    *(float *)pt_input_data(method, 0) = x;
    return pt_run(method) ? 0 : *(const float *)pt_output_data(method, 0);
}

int main(void) {
    pt_value value;
    if (pt_load(&small, &small_forward, small_memory, sizeof small_memory - 1) != PT_NO_MEMORY) return 1;
    if (pt_load(&small, &small_forward, small_memory, sizeof small_memory)) return 2;
    if (pt_load(&large, &large_forward, large_memory, sizeof large_memory)) return 3;
    if (pt_load(&counter, &counter_forward, counter_memory, sizeof counter_memory)) return 4;
    for (int turn = 1; turn <= 3; turn++) {
        if (result(&small, turn) != 2 * turn || result(&counter, 5) != 5 * turn) return 5;
        for (int i = 0; i < LARGE_FORWARD_INPUT_0_ELEMENTS; i++) ((double *)pt_input_data(&large, 0))[i] = i;
        if (pt_run(&large) || pt_get_output(&large, 0, &value) || value.tensor.rank != 6) return 6;
        if (((const double *)value.tensor.data)[999] != -999) return 7;
    }
    return 0;
}
"""


@pytest.fixture
def models(tmp_path):
    small, large, counter = Builder(), Builder(), Builder()
    x, total = small.input((500,)), counter.state(np.zeros(1, np.float32))
    programs = {
        "small": small.pte(small.add(x, x)),
        "large": large.pte(large.neg(large.input((1, 1, 1, 1, 2, 500), np.float64))),
        "counter": counter.pte(counter.call("aten::copy_", total, counter.add(counter.input((1,)), total))),
    }
    for name, program in programs.items():
        (tmp_path / f"{name}.pte").write_bytes(program)
    return [tmp_path / f"{name}.pte" for name in programs]


@pytest.fixture
def together(models, tmp_path, capsys):
    def command(*options, refused=False):
        code = main(["firmware", *map(str, [*models, "-o", tmp_path / "out", "--json", *options])])
        printed = capsys.readouterr()
        assert code == refused, printed.err
        return printed.err if refused else json.loads(printed.out)

    return command


@pytest.mark.parametrize("arena", [False, True])
def test_they_take_turns_and_keep_their_state(arena, together, tmp_path):
    report = together(*["--arena"] * arena)
    planned = [model["memory"]["forward"]["planned"] for model in report["models"].values()]
    assert (planned[:2], report.get("arena_bytes")) == (([0, 0], 8000) if arena else ([2000, 8000], None))
    assert planned[2] > 0
    assert len([*(tmp_path / "out").rglob("runtime_load.c")]) == 1
    (tmp_path / "main.c").write_text(TAKES_TURNS)
    assert subprocess.run([build_with_tcc(tmp_path / "app", tmp_path / "main.c", tmp_path / "out")]).returncode == 0


def test_the_ram_is_that_of_them_all(together):
    together("--arena", "--ram", 11_500)
    assert "does not fit in 11,500 bytes" in together("--ram", 11_500, refused=True)


def test_a_check_names_the_model_that_it_is_about(together, models, tmp_path, capsys):
    together("--no-optimize")
    check = ["check", str(models[0]), "--firmware", str(tmp_path / "out")]
    assert main(check) == 1
    assert "has the models small, large, counter: choose" in capsys.readouterr().err
    assert [main([*check, "--name", name]) for name in ("small", "large")] == [0, 1]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--name a", "give --name once for each"),
        ("--name a --name b --name a", "both be named a"),
        ("--name a --name a_data --name c", "both be named a_data.c"),
        ("--data x.ptd", "--data is for one model"),
        ("--board virt --input x.npy", "--input is for one model"),
        ("--spare aten::nothing", "matches no operator"),
        ("--max-rank 17", "must be from 5 to 16"),
        ("--spare-ram -1", "negative"),
    ],
)
def test_bad_options_name_their_cause(together, options, cause):
    assert cause in together(*options.split(), refused=True)
