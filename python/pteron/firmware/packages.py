"""A library laid out as another build system wants it."""

from collections.abc import Callable

from .library import Library
from .toolchain import FAST_FILES, FAST_LEVEL, MATH_FLAGS


def _cmake_sources(files: dict[str, str]) -> str:
    """Sets `sources`, with the flags that a board's image gets."""
    names = sorted(name for name in files if name.endswith(".c"))
    fast = "".join(f"    {name}\n" for name in names if name.startswith(FAST_FILES))
    rest = "".join(f'    "{name}"\n' for name in names if not name.startswith(FAST_FILES))
    return (
        f"set(inner_loops\n{fast})\nset(sources\n{rest}    ${{inner_loops}})\n"
        "if(NOT CMAKE_SCRIPT_MODE_FILE)\n"
        f'    set_source_files_properties(${{sources}} PROPERTIES COMPILE_FLAGS "{MATH_FLAGS}")\n'
        f"    set_property(SOURCE ${{inner_loops}} PROPERTY COMPILE_OPTIONS {FAST_LEVEL})\n"
        "endif()\n"
    )


def _sketch(library: Library) -> str:
    method = "forward" if "forward" in library.stems else next(iter(library.stems), "forward")
    config = library.config(method)
    return f"""\
#include <{library.name}.h>

alignas(PT_ALIGNMENT) static uint8_t memory[{config.upper()}_MEMORY_BYTES];
static pt_method method;

static void report() {{
    char text[128];
    pt_explain(&method, text, sizeof text);
    Serial.println(text);
}}

void setup() {{
    Serial.begin(115200);
    if (pt_load(&method, &{config}, memory, sizeof memory) != PT_OK) report();
}}

void loop() {{
    // Write each input to pt_input_data(&method, index). {library.name}.h has the shapes.
    const unsigned long start = micros();
    if (pt_run(&method) != PT_OK) report();
    // Read each output from pt_output_data(&method, index).
    Serial.print(micros() - start);
    Serial.println(" us");
    delay(1000);
}}
"""


def _arduino(library: Library, target: str | None) -> dict[str, str]:
    name = library.name
    properties = (
        f"name={name}\nversion=1.0.0\nauthor=\nmaintainer=\nsentence=A model that runs on Pteron.\nparagraph=\n"
        f"category=Data Processing\nurl=\narchitectures=*\nincludes={name}.h\n"
    )
    files = {f"src/{path}": text for path, text in library.files(target).items()}
    return files | {"library.properties": properties, f"examples/run_{name}/run_{name}.ino": _sketch(library)}


def _zephyr(library: Library, target: str | None) -> dict[str, str]:
    files, option = library.files(target), f"PTERON_{library.name.upper()}"
    return files | {
        "zephyr/module.yml": f"name: {library.name}\nbuild:\n  cmake: .\n  kconfig: Kconfig\n",
        "Kconfig": f'config {option}\n\tbool "The model {library.name}"\n\tdefault y\n\tselect REQUIRES_FULL_LIBC\n',
        "CMakeLists.txt": f"if(NOT CONFIG_{option})\n    return()\nendif()\n\n{_cmake_sources(files)}\n"
        f"zephyr_library_named(pteron_{library.name})\nzephyr_library_sources(${{sources}})\n"
        "zephyr_include_directories(.)\n",
    }


def _esp_idf(library: Library, target: str | None) -> dict[str, str]:
    files = library.files(target)
    return files | {
        "idf_component.yml": 'version: "1.0.0"\ndescription: A model that runs on Pteron\n',
        "CMakeLists.txt": f"{_cmake_sources(files)}\nidf_component_register(SRCS ${{sources}} INCLUDE_DIRS .)\n",
    }


FORMATS: dict[str, Callable[[Library, str | None], dict[str, str]]] = {
    "sources": Library.files,
    "model": lambda library, _: library.model_files(),
    "arduino": _arduino,
    "zephyr": _zephyr,
    "esp-idf": _esp_idf,
}
