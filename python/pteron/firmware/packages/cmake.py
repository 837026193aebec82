"""A folder for add_subdirectory, and the list of sources that every format with CMake starts from."""

from collections.abc import Iterable

from ..library import Library
from ..toolchain import CLANG_SCALAR, FAST_FILES, FAST_LEVEL, MATH_FLAGS

# They come after the project's own, which may have -Ofast, or -Werror with a compiler that is newer than ours.
PACKAGE_FLAGS = f"-Wno-error -fno-fast-math {MATH_FLAGS}"

_SOURCES = """\
set(pteron_inner_loops
{inner_loops})
set(pteron_sources
{others})
list(TRANSFORM pteron_inner_loops PREPEND "${{CMAKE_CURRENT_LIST_DIR}}/")
list(TRANSFORM pteron_sources PREPEND "${{CMAKE_CURRENT_LIST_DIR}}/")

if(CMAKE_C_COMPILER_ID MATCHES "GNU|Clang" AND NOT MSVC AND NOT CMAKE_SCRIPT_MODE_FILE)
    set_property(SOURCE ${{pteron_inner_loops}} ${{pteron_sources}} PROPERTY COMPILE_OPTIONS
        -ffunction-sections -fdata-sections {flags})
    set_property(SOURCE ${{pteron_inner_loops}} APPEND PROPERTY COMPILE_OPTIONS {fast_level})
    if(CMAKE_C_COMPILER_ID MATCHES "Clang" AND CMAKE_CROSSCOMPILING)
        # When Clang 19 vectorizes a comparison for Helium, it gets NaN wrong. The inner loops allow for that.
        set_property(SOURCE ${{pteron_sources}} APPEND PROPERTY COMPILE_OPTIONS {clang_scalar})
    endif()
endif()
list(APPEND pteron_sources ${{pteron_inner_loops}})
"""

_LIBRARY = """\
# add_subdirectory this folder, and link to pteron::{name}.
cmake_minimum_required(VERSION 3.13)
project(pteron_{name} LANGUAGES C)

{sources}
add_library(pteron_{name} STATIC ${{pteron_sources}})
add_library(pteron::{name} ALIAS pteron_{name})
set_target_properties(pteron_{name} PROPERTIES C_STANDARD 11)
target_include_directories(pteron_{name} INTERFACE .)
if(CMAKE_C_COMPILER_ID MATCHES "GNU|Clang" AND NOT WIN32)
    # Only the linker can drop the kernels that the model does not use.
    target_link_options(pteron_{name} INTERFACE LINKER:$<IF:$<PLATFORM_ID:Darwin>,-dead_strip,--gc-sections>)
    target_link_libraries(pteron_{name} INTERFACE m)
endif()
"""


def sources(names: Iterable[str]) -> str:
    """CMake that sets `pteron_sources` to the C files among these, with the flags that a board's image gets."""
    lines = {name: f'    "{name}"\n' for name in sorted(names) if name.endswith(".c")}
    return _SOURCES.format(
        inner_loops="".join(line for name, line in lines.items() if name.startswith(FAST_FILES)),
        others="".join(line for name, line in lines.items() if not name.startswith(FAST_FILES)),
        flags=PACKAGE_FLAGS,
        fast_level=FAST_LEVEL,
        clang_scalar=CLANG_SCALAR,
    )


def files(library: Library, target: str | None) -> dict[str, str]:
    code = library.files(target)
    return code | {"CMakeLists.txt": _LIBRARY.format(name=library.name, sources=sources(code))}
