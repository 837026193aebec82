"""The C library from other build systems. Zephyr's and ESP-IDF's CMake functions are stood in for."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from pteron import demo
from support.programs import Builder
from support.toolchains import need_tools

ROOT = Path(__file__).parents[2]
EXAMPLES = ROOT / "examples/c"
SCALAR = "-DCMAKE_C_FLAGS=-DPT_HOSTED=0"  # which compiles several times as fast


def run(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def build(source, folder, *definitions):
    run("cmake", "-S", source, "-B", folder, f"-DPTERON_COMMAND={sys.executable};-m;pteron", SCALAR, *definitions)
    run("cmake", "--build", folder, "-j", os.cpu_count())


def project(folder, text, language="C"):
    folder.mkdir(exist_ok=True)
    (folder / "CMakeLists.txt").write_text(f"cmake_minimum_required(VERSION 3.20)\nproject(user {language})\n{text}\n")
    return folder


def test_fetch_content_add_subdirectory_find_package_and_pkg_config(tmp_path):
    """One test, so that the library is compiled once."""
    need_tools("cmake", "make", "gcc", "g++", "pkg-config")
    for way in (
        f'include(FetchContent)\nFetchContent_Declare(pteron SOURCE_DIR "{ROOT}")\nFetchContent_MakeAvailable(pteron)',
        f'add_subdirectory("{ROOT}" _deps/pteron-build)',
    ):
        source = project(tmp_path / "user", f'{way}\nadd_subdirectory("{EXAMPLES}" example)')
        (tmp_path / "build/example/classify").unlink(missing_ok=True)
        build(source, tmp_path / "build", "-DPTERON_INSTALL=ON", "-DPTERON_MAX_RANK=6", "-DCMAKE_INSTALL_LIBDIR=lib")
        assert run(tmp_path / "build/example/classify") == "it is a 1\n"
    assert b"pt_op_sort" not in (tmp_path / "build/example/classify").read_bytes()

    (source / "main.cpp").write_text('#include "digits.h"\nint main() { return !digits_forward.program_size; }\n')
    uses = (
        f'pteron_add_model(digits "{demo.CLASSIFIER}")\nadd_executable(app main.cpp)\ntarget_link_libraries(app digits)'
    )
    build(project(source, f"{way}\n{uses}", "CXX"), tmp_path / "build")
    run(tmp_path / "build/app")

    run("cmake", "--install", tmp_path / "build", "--prefix", tmp_path / "first")
    prefix = shutil.move(tmp_path / "first", tmp_path / "moved")
    build(EXAMPLES, tmp_path / "found", f"-DCMAKE_PREFIX_PATH={prefix}")
    assert run(tmp_path / "found/classify") == "it is a 1\n"

    flags = run(
        "pkg-config", "--cflags", "--libs", "pteron", env=os.environ | {"PKG_CONFIG_PATH": f"{prefix}/lib/pkgconfig"}
    )
    run("gcc", EXAMPLES / "run_file.c", *shlex.split(flags), "-o", tmp_path / "run_file")
    assert "output 0 has 10 elements" in run(tmp_path / "run_file", demo.CLASSIFIER)


def test_the_plain_sources_need_no_flag(firmware, tmp_path):
    need_tools("gcc")
    firmware(demo.CLASSIFIER, "--name", "digits")
    shutil.copy(EXAMPLES / "classify.c", tmp_path / "out")
    run("gcc", *(tmp_path / "out").rglob("*.c"), "-lm", "-o", tmp_path / "classify")
    assert run(tmp_path / "classify") == "it is a 1\n"


@pytest.fixture
def identity():
    b = Builder()
    return b.pte(b.input((3,)))


# What a project says before it adds the folder, and the library that it then links to.
STAND_INS = {
    "cmake": ("", "pteron::model"),
    "zephyr": (
        """enable_language(C)
set(CONFIG_PTERON_MODEL y)
macro(zephyr_library_named name)
    add_library(component STATIC)
endmacro()
macro(zephyr_library_sources)
    target_sources(component PRIVATE ${ARGN})
endmacro()
macro(zephyr_include_directories)
    target_include_directories(component PUBLIC ${ARGN})
endmacro()""",
        "component",
    ),
    "esp-idf": (
        """enable_language(C)
function(idf_component_register)
    cmake_parse_arguments(arg "" "" "SRCS;INCLUDE_DIRS" ${ARGN})
    add_library(component STATIC ${arg_SRCS})
    target_include_directories(component PUBLIC ${arg_INCLUDE_DIRS})
endfunction()""",
        "component",
    ),
}


@pytest.mark.parametrize("sdk", STAND_INS)
def test_a_component_builds_and_loads_in_a_cpp_project(sdk, firmware, identity, tmp_path):
    need_tools("cmake", "make", "gcc", "g++")
    firmware(identity, "--format", sdk)
    (tmp_path / "main.cpp").write_text(
        '#include "model.h"\nalignas(PT_ALIGNMENT) char memory[MODEL_FORWARD_MEMORY_BYTES];\npt_method m;\n'
        "int main() { return pt_load(&m, &model_forward, memory, sizeof memory) || pt_run(&m); }\n"
    )
    stand_in, library = STAND_INS[sdk]
    uses = f"add_subdirectory(out)\nadd_executable(app main.cpp)\ntarget_link_libraries(app {library})"
    build(project(tmp_path, f"{stand_in}\n{uses}", "CXX"), tmp_path / "build", f"{SCALAR} -ffast-math")
    run(tmp_path / "build/app")


def test_zephyr_refuses_a_small_main_stack_unless_the_model_has_a_thread(firmware, identity, tmp_path):
    need_tools("cmake")
    firmware(identity, "--format", "zephyr")
    needed = re.search(r"^ +default (\d+)$", (tmp_path / "out/Kconfig").read_text(), re.M)[1]
    macros = ("zephyr_library_named", "zephyr_library_sources", "zephyr_include_directories")
    script = "".join(f"macro({name})\nendmacro()\n" for name in macros) + "include(out/CMakeLists.txt)\n"
    (tmp_path / "zephyr.cmake").write_text(script)

    def complaint(*options):
        options = ("PTERON_MODEL=y", f"PTERON_MODEL_STACK_SIZE={needed}", *options)
        command = ["cmake", *(f"-DCONFIG_{option}" for option in options), "-P", "zephyr.cmake"]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True).stderr

    assert f"CONFIG_MAIN_STACK_SIZE={needed}" in complaint("MAIN_STACK_SIZE=1024")
    assert complaint(f"MAIN_STACK_SIZE={needed}") == ""
    assert complaint("MAIN_STACK_SIZE=1024", "PTERON_MODEL_OWN_THREAD=y") == ""


def test_the_arduino_sketch_runs_as_cpp(firmware, identity, tmp_path):
    need_tools("gcc", "g++")
    firmware(identity, "--format", "arduino")
    library = tmp_path / "out"
    assert "\nincludes=model.h\n" in (library / "library.properties").read_text()
    (tmp_path / "core.cpp").write_text(
        "#include <iostream>\nstruct { void begin(int) {} void print(unsigned long x) { std::cout << x; }\n"
        "void println(const char *x) { std::cout << x; } } Serial;\n"
        "unsigned long micros() { return 0; }\nvoid delay(int) {}\n"
        '#include "out/examples/run_model/run_model.ino"\nint main() { setup(); loop(); }\n'
    )
    run("gcc", f"-I{library}/src", "core.cpp", *library.rglob("*.c"), "-lstdc++", "-o", "sketch", cwd=tmp_path)
    assert run(tmp_path / "sketch") == "0 us"
