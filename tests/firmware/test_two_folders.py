"""Folders that were generated apart work in one image, and files that were compiled differently do not link."""

import re
import subprocess
from pathlib import Path

import numpy as np
import pytest

from pteron import demo
from pteron.firmware import Image, Invocation, Library, emulator
from pteron.firmware.folder import write_folder
from pteron.firmware.packages import FORMATS
from pteron.firmware.settings import version
from pteron.firmware.spare import Spare
from pteron.firmware.toolchain import Toolchain
from support.c_projects import build_with_tcc
from support.programs import Builder
from support.toolchains import need_board, need_tools

PYPROJECT = Path(__file__).parents[2] / "pyproject.toml"

# Both average neighbours, with the same kernel file. `flat` has float32 and rank 5; `deep` float64, 6 and messages.
RUNS_BOTH = """
#include <stdalign.h>
#include <string.h>

alignas(PT_ALIGNMENT) static uint8_t flat_memory[FLAT_FORWARD_MEMORY_BYTES], deep_memory[DEEP_FORWARD_MEMORY_BYTES];
static pt_method flat, deep;

int main(void) {
    char text[80];
    if (pt_load(&flat, &flat_forward, flat_memory, sizeof flat_memory - 1) != PT_NO_MEMORY) return 1;
    if (pt_load(&deep, &deep_forward, deep_memory, sizeof deep_memory - 1) != PT_NO_MEMORY) return 2;
    if (pt_explain(&deep, text, sizeof text) && !strstr(text, "bytes of memory")) return 3;
    if (pt_load(&flat, &flat_forward, flat_memory, sizeof flat_memory)) return 4;
    if (pt_load(&deep, &deep_forward, deep_memory, sizeof deep_memory)) return 5;
    ((flat_forward_input_0_type *)pt_input_data(&flat, 0))[2] = 12;
    ((deep_forward_input_0_type *)pt_input_data(&deep, 0))[5] = -8;
    if (pt_run(&flat) || pt_run(&deep)) return 6;
    if (((const float *)pt_output_data(&flat, 0))[2] != 6) return 7;
    return ((const double *)pt_output_data(&deep, 0))[5] == -4 ? 0 : 8;
}
"""

# Each gives weight * x, and a step takes 1 from the weight of 3.
TRAINS_BOTH = """
#include "flat/flat.h"
#include "one/one.h"
#include "two/two.h"

static _Alignas(PT_ALIGNMENT) uint8_t one[ONE_FORWARD_MEMORY_BYTES], two[TWO_FORWARD_MEMORY_BYTES];

static bool trains(const pt_config *config, void *memory, size_t size) {
    pt_method method;
    pt_trainer trainer;
    if (pt_load(&method, config, memory, size)) return false;
    if (pt_trainer_init(&trainer, &method, &(pt_optimizer){.learning_rate = 0.5}, NULL, 0)) return false;
    for (int step = 0; step < 2; step++) {
        *(float *)pt_input_data(&method, 0) = 10;
        if (pt_train_step(&trainer)) return false;
    }
    return *(const float *)pt_output_data(&method, 0) == 20;
}

int main(void) { return !trains(&one_forward, one, sizeof one) || !trains(&two_forward, two, sizeof two); }
"""


def flat_program(size=4):
    b = Builder()
    return b.pte(b.avg_pool2d(b.input((1, 1, 1, size)), [1, 2], [1, 1], [0, 0]))


def deep_program():
    b = Builder()
    return b.pte(b.avg_pool3d(b.input((1, 1, 1, 1, 7), np.float64), [1, 1, 2], [1, 1, 1], [0, 0, 0]))


def libraries():
    return Library(flat_program(), name="flat"), Library(deep_program(), name="deep", messages=True)


def main_c(*names):
    return "".join(f'#include "{name}/{name}.h"\n' for name in names) + RUNS_BOTH


class Project:
    """Both folders, each compiled once."""

    def __init__(self, directory):
        self.directory = directory
        for library in libraries():
            folder = directory / library.name
            write_folder(folder, library.files("scalar"))
            subprocess.run(["tcc", "-std=c11", "-c", *folder.rglob("*.c")], cwd=folder, check=True)

    def link(self, text, *flags, name="main.c", without=""):
        """The compiler's complaints, if it has any."""
        (self.directory / name).write_text(text)
        objects = [path for path in self.directory.glob("*/*.o") if path != self.directory / without]
        command = ["gcc", "-Wall", "-Wextra", "-Werror", "-Wl,-z,noexecstack", *flags, name, *objects, "-lm"]
        return subprocess.run(command, cwd=self.directory, capture_output=True, text=True).stderr

    def run(self):
        return subprocess.run([self.directory / "a.out"]).returncode


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    need_tools("gcc", "g++", "tcc")
    return Project(tmp_path_factory.mktemp("project"))


def test_both_headers_in_one_file_of_c_or_cpp(project):
    assert project.link(main_c("flat", "deep"), "-std=c11", "-pedantic") == ""
    assert project.run() == 0
    assert project.link(main_c("deep", "flat"), name="main.cpp") == ""
    assert project.run() == 0


@pytest.mark.parametrize("layout", sorted(FORMATS.keys() - {"model"}))
def test_two_packages_of_a_format(layout, tmp_path):
    """As an SDK builds them: both are on the include path. Their samples and bindings need the SDK itself."""
    roots, sources = [], []
    for library in libraries():
        write_folder(tmp_path / library.name, FORMATS[layout](library, "helium"))
        [root] = (path.parent for path in tmp_path.rglob(f"{library.name}.h"))
        roots.append(root)
        sources += [root / "pteron", root / f"{library.name}.c", root / f"{library.name}_data.c"]
    (tmp_path / "main.c").write_text(f"#include <pteron/pteron.h>\n#include <deep.h>\n#include <flat.h>\n{RUNS_BOTH}")
    app = build_with_tcc(tmp_path / "app", tmp_path / "main.c", *sources, includes=roots)
    assert subprocess.run([app]).returncode == 0


def test_on_a_cortex_m4(tmp_path):
    """One folder has two models and an arena, and runs by itself first. Then a second folder joins its objects."""
    board, (flat, deep) = need_board("mps2-an386"), libraries()
    flat.join([Library(flat_program(5), name="wide")], arena=True)
    calls = [Invocation([np.float32([[[[1, 3, 5, 7]]]])]), Invocation([np.float32([[[[0, 2, 0, 4, 0]]]])], model=1)]
    ran = Image(flat, board, tmp_path, calls).run()
    assert [call.outputs[0].ravel().tolist() for call in ran.calls] == [[2, 4, 6], [1, 1, 2, 2]]

    write_folder(tmp_path / "deep", deep.files(board.target))
    (tmp_path / "main.c").write_text(f'#include "flat.h"\n#include "deep/deep.h"\n{RUNS_BOTH}')
    toolchain = Toolchain(board)
    objects = [path for path in tmp_path.glob("objects/**/*.o") if path.name != "main.o"]
    command = [toolchain.gcc, *toolchain.flags, *board.family.link_flags.split(), "-Wl,--gc-sections"]
    sources = ["main.c", *tmp_path.glob("deep/**/*.c")]
    subprocess.run([*command, *sources, *objects, "-lm", "-o", "firmware.elf"], cwd=tmp_path, check=True)
    assert emulator.boot(emulator.boot_command(board), tmp_path, 60)[0] == 0


def test_each_trainer_goes_to_its_own_folder(tmp_path):
    """The first folder has no trainer, and the other two differ in rank."""
    b = Builder()
    weight = b.state(np.float32([3]), name="weight")
    program = b.pte(b.mul(weight, b.input((1,))), gradients={weight: b.constant(np.float32([2]))})
    trained = [Library(program, name=name, spare=Spare(max_rank=rank)) for name, rank in (("one", 5), ("two", 9))]
    for library in Library(flat_program(), name="flat"), *trained:
        write_folder(tmp_path / library.name, library.files("scalar"))
    (tmp_path / "main.c").write_text(TRAINS_BOTH)
    assert subprocess.run([build_with_tcc(tmp_path / "app", tmp_path)]).returncode == 0


def test_every_symbol_has_the_folders_name(tmp_path):
    need_tools("tcc")
    write_folder(tmp_path, Library(demo.TRAINING.read_bytes(), name="all", spare=Spare(["*"])).files("scalar"))
    subprocess.run(["tcc", "-r", *tmp_path.glob("pteron/*.c"), "-o", "all.o"], cwd=tmp_path, check=True)
    symbols = subprocess.check_output(["nm", "-gj", "--defined-only", tmp_path / "all.o"], text=True).split()
    assert len(symbols) > 1000
    assert [symbol for symbol in symbols if not symbol.startswith("all_pt_")] == []


def test_a_file_with_other_settings_does_not_link(project):
    assert f"flat_pt_load_v{version()}_rank8" in project.link(main_c("flat", "deep"), "-DPT_MAX_RANK=8")
    complaints = project.link(main_c("flat", "deep"), "flat/flat.c", "-DPT_HAS_LARGE_STACK=1", without="flat/flat.o")
    assert re.search(r"undefined reference to .flat_pt_operator_avg_pool2d_v\d+_rank5_settings\d+", complaints)


def test_a_stale_header_does_not_link(project):
    stale = Library(flat_program(3), name="flat").files("scalar")["flat.h"]
    (project.directory / "flat/stale.h").write_text(stale)
    assert "flat_forward_header_" in project.link(main_c("flat", "deep").replace("flat/flat.h", "flat/stale.h"))


def test_headers_of_two_versions_do_not_compile(project):
    newer = (project.directory / "deep/deep.h").read_text().replace(f"!= {version()}", f"!= {version() + 1}")
    (project.directory / "deep/newer.h").write_text(newer)
    assert "two versions of Pteron" in project.link(main_c("flat", "deep").replace("deep/deep.h", "deep/newer.h"))


def test_one_tensor_type_cannot_serve_two_ranks(project):
    reads = "int read_output(pt_value *value) { return pt_get_output(&deep, 0, value); }"
    assert "pt_get_output_needs_one_PT_MAX_RANK" in project.link(main_c("flat", "deep") + reads)


def test_a_file_that_hides_a_folder_from_its_runtime_is_refused(project):
    """It has only the other folder's header, so no compiler can tell. This also declares a config by hand."""
    text = """#include "flat/flat.h"
        extern const pt_config deep_forward;
        static _Alignas(PT_ALIGNMENT) uint8_t memory[4096];
        static pt_method method;
        int main(void) { return pt_load(&method, &deep_forward, memory, sizeof memory) != PT_UNSUPPORTED; }"""
    assert project.link(text) == ""
    assert project.run() == 0


def test_the_version_in_c_is_the_packages():
    major, minor, patch = map(int, re.search(r'^version = "(.*)"', PYPROJECT.read_text(), re.M)[1].split("."))
    assert version() == 10_000 * major + 100 * minor + patch
