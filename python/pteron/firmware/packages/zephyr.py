"""A Zephyr module, with its Kconfig, a check of the main thread's stack, and a sample application."""

from ...compiler.memory import LEAST_RANK
from ...ir.graph import Tensor
from ..boards import KB
from ..image import STACK_BYTES
from ..library import Library
from . import cmake

_CALLER_BYTES = 512  # of stack: the thread's entry, a small caller, and an interrupt's frame with the FPU's registers
_BYTES_PER_DIMENSION = 256  # of stack, since the tensors on it grow with PT_MAX_RANK
_LARGE_STACK_BYTES = 128 * KB  # with PT_HAS_LARGE_STACK

_KCONFIG = """\
menuconfig {option}
    bool "The model {name}"
    default y
    select REQUIRES_FULL_LIBC

if {option}

config {option}_STACK_SIZE
    int "Stack for a thread that runs it"
{large_stack}    default {doubled_stack} if NO_OPTIMIZATIONS || 64BIT
    default {stack}
    help
      What loading and running the model takes, with a few hundred bytes for
      the caller. Lower it only if you have measured your own application.

config {option}_OWN_THREAD
    bool "It does not run on the main thread"
    help
      The build fails if MAIN_STACK_SIZE is too small for the model. This turns
      that check off. Give the thread that runs the model a stack of at least
      CONFIG_{option}_STACK_SIZE bytes.

endif
"""

_CMAKE = """\
if(NOT CONFIG_{option})
    return()
endif()

if(NOT CONFIG_{option}_OWN_THREAD AND CONFIG_MAIN_STACK_SIZE LESS CONFIG_{option}_STACK_SIZE)
    message(FATAL_ERROR
        "The model {name} would overflow the main thread's stack of ${{CONFIG_MAIN_STACK_SIZE}} bytes. "
        "In prj.conf, set CONFIG_MAIN_STACK_SIZE=${{CONFIG_{option}_STACK_SIZE}} or more. "
        "If the model runs on another thread, set CONFIG_{option}_OWN_THREAD=y.")
endif()
{fpu_check}
{sources}
zephyr_library_named(pteron_{name})
zephyr_library_sources(${{pteron_sources}})
zephyr_include_directories(.)
"""

_FPU_CHECK = """\
if(CONFIG_CPU_HAS_FPU AND NOT CONFIG_FPU)
    message(WARNING "The model {name} will do its float arithmetic in software. Set CONFIG_FPU=y to use the FPU.")
endif()
"""

_SAMPLE_CMAKE = """\
cmake_minimum_required(VERSION 3.20)
cmake_path(GET CMAKE_CURRENT_LIST_DIR PARENT_PATH module)
list(APPEND EXTRA_ZEPHYR_MODULES "${{module}}")
find_package(Zephyr REQUIRED HINTS $ENV{{ZEPHYR_BASE}})
project(run_{name})

target_sources(app PRIVATE src/main.c)
"""

_SAMPLE_KCONFIG = """\
config FPU
    default y if CPU_HAS_FPU

config MAIN_STACK_SIZE
    default {option}_STACK_SIZE

source "Kconfig.zephyr"
"""

_SAMPLE_MAIN = """\
#include <{name}.h>

#include <string.h>
#include <zephyr/kernel.h>

static _Alignas(PT_ALIGNMENT) uint8_t memory[{macro}_MEMORY_BYTES];
static pt_method method;

static int fail(void) {{
    char text[128];
    pt_explain(&method, text, sizeof text);
    printk("%s\\n", text);
    return 1;
}}

int main(void) {{
    if (pt_load(&method, &{config}, memory, sizeof memory) != PT_OK) return fail();

    /* Write each input before every run. {name}.h has the types and the shapes. */
{inputs}
    const int64_t start = k_uptime_get();
    if (pt_run(&method) != PT_OK) return fail();
    printk("{name} ran in %d ms\\n", (int)(k_uptime_get() - start));
{outputs}    return 0;
}}
"""

_PLANNED_INPUT = "    memset(pt_input_data(&method, {at}), 0, {macro}_BYTES);\n"

_SUPPLIED_INPUT = """\
    static {stem}_type input_{at}[{macro}_BYTES / sizeof({stem}_type)];
    pt_value value_{at};
    pt_get_input(&method, {at}, &value_{at});
    value_{at}.tensor.data = input_{at};
    if (pt_set_input(&method, {at}, &value_{at}) != PT_OK) return fail();
"""

_SUPPLIED_OUTPUT = """\
    static _Alignas(PT_ALIGNMENT) uint8_t room_{at}[{macro}_BYTES];
    if (pt_bind_output(&method, {at}, room_{at}, sizeof room_{at}) != PT_OK) return fail();
"""

_OUTPUT = """
    const {stem}_type *output_{at} = pt_output_data(&method, {at});
    for (int i = 0; i < MIN({macro}_ELEMENTS, 10); i++)
        printk("output {at}[%d] = %g\\n", i, (double)output_{at}[i]);
"""


def stack_bytes(library: Library) -> int:
    """For a thread that runs the model on a 32-bit core, in an optimized build."""
    return STACK_BYTES + _CALLER_BYTES + _BYTES_PER_DIMENSION * (library.settings["PT_MAX_RANK"] - LEAST_RANK)


def _sample_main(library: Library) -> str:
    name = library.main_method
    config, method = library.config(name), library.model.methods[name]

    def filled(template: str, side: str, at: int) -> str:
        stem = f"{config}_{side}_{at}"
        return template.format(at=at, stem=stem, macro=stem.upper())

    inputs = [
        filled(_SUPPLIED_INPUT if x.supplied else _PLANNED_INPUT, "input", at)
        for at, x in enumerate(method.inputs)
        if isinstance(x, Tensor)
    ]
    rooms = [filled(_SUPPLIED_OUTPUT, "output", at) for at in library.supplied(name, "output")]
    outputs = [filled(_OUTPUT, "output", at) for at, x in enumerate(method.outputs) if isinstance(x, Tensor)]
    return _SAMPLE_MAIN.format(
        name=library.name, config=config, macro=config.upper(), inputs="".join(inputs + rooms), outputs="".join(outputs)
    )


def files(library: Library, target: str | None) -> dict[str, str]:
    code, stack = library.files(target), stack_bytes(library)
    names = {"name": library.name, "option": f"PTERON_{library.name.upper()}"}
    large_stack = "" if target else f"    default {_LARGE_STACK_BYTES} if 64BIT\n"
    fpu_check = _FPU_CHECK.format(**names) if library.settings["PT_WITH_F32"] else ""
    return code | {
        "zephyr/module.yml": f"name: {library.name}\nbuild:\n  cmake: .\n  kconfig: Kconfig\n",
        "Kconfig": _KCONFIG.format(**names, stack=stack, doubled_stack=2 * stack, large_stack=large_stack),
        "CMakeLists.txt": _CMAKE.format(**names, fpu_check=fpu_check, sources=cmake.sources(code)),
        "sample/CMakeLists.txt": _SAMPLE_CMAKE.format(**names),
        "sample/prj.conf": "CONFIG_CBPRINTF_FP_SUPPORT=y\n",
        "sample/Kconfig": _SAMPLE_KCONFIG.format(**names),
        "sample/src/main.c": _sample_main(library),
    }
