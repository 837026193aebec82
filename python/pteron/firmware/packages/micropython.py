"""A MicroPython user C module. This writes the tables that describe a model; micropython_binding.inc reads them."""

import keyword
from importlib import resources

from ...errors import Error
from ...formats.int8_ends import End, recorded
from ...ir.graph import Operand, Tensor
from .. import c_text
from ..library import Library
from ..toolchain import CLANG_SCALAR, FAST_FILES, FAST_LEVEL
from . import cmake

_BINDING = "micropython_binding.inc"

_BUILT_IN_MODULES = """
    array asyncio binascii bluetooth btree builtins cmath collections cryptolib deflate errno esp esp32 framebuf gc
    hashlib heapq io json machine marshal math micropython network os platform pyb random re rp2 select socket ssl
    struct sys time tls uctypes vfs weakref
"""

# The typecode of an array with such elements. 16-bit floats are their bits, and complex numbers are pairs.
_TYPECODES = {
    "bool": "B",
    "uint8_t": "B",
    "int8_t": "b",
    "uint16_t": "H",
    "int16_t": "h",
    "int32_t": "i",
    "int64_t": "q",
    "float": "f",
    "double": "d",
}

_MODULE = """\
/* The MicroPython module `{name}`. */
#include "{name}.h"

#include "{binding}"
{ends}
static const method_info methods[] = {{
{methods}}};

static const module_info model = {{
    .methods = methods,
    .method_count = MP_ARRAY_SIZE(methods),
    .main_method = {main_method},
    .has_static_state = {has_static_state},
}};

static mp_obj_t load(void) {{ return load_model(&model); }}
static MP_DEFINE_CONST_FUN_OBJ_0(load_function, load);

static const mp_rom_map_elem_t globals_table[] = {{
    {{MP_ROM_QSTR(MP_QSTR___name__), MP_ROM_QSTR(MP_QSTR_{name})}},
    {{MP_ROM_QSTR(MP_QSTR_load), MP_ROM_PTR(&load_function)}},
}};
static MP_DEFINE_CONST_DICT(globals, globals_table);

const mp_obj_module_t pteron_module_{name} = {{.base = {{&mp_type_module}}, .globals = (mp_obj_dict_t *)&globals}};
MP_REGISTER_MODULE(MP_QSTR_{name}, pteron_module_{name});
"""

_MAKE = """\
SRC_USERMOD_C += {modules}
SRC_USERMOD_LIB_C += \\
{sources}

PTERON_OBJECTS := $(BUILD)/$(notdir $(USERMOD_DIR))
$(PTERON_OBJECTS)/%.o: CFLAGS += {flags} $(PTERON_FLAGS)
$(PTERON_OBJECTS)/{fast_files}%.o: PTERON_FLAGS = {fast_level}

# When Clang 19 vectorizes a comparison for Helium, it gets NaN wrong. The inner loops allow for that.
PTERON_FLAGS = $(if $(findstring clang,$(CC)),{clang_scalar})

# A bare-metal port links a small libm of its own, which lacks functions such as fmaxf. The compiler's has the rest.
PTERON_LIBM_FOLDER = $(dir $(shell $(CC) $(CFLAGS) -print-file-name=libm.a))
$(BUILD)/firmware.elf: LIBS += -L"$(PTERON_LIBM_FOLDER)" -lm -lc "$(shell $(CC) $(CFLAGS) -print-libgcc-file-name)"
"""

_CMAKE = """\
{sources}
add_library(usermod_{name} INTERFACE)
target_sources(usermod_{name} INTERFACE ${{pteron_sources}})
target_link_libraries(usermod INTERFACE usermod_{name})
"""


def _initializer(fields: dict[str, object]) -> str:
    return f"    {c_text.braces(f'.{field} = {value}' for field, value in fields.items())},\n"


def _end(operand: Operand, mapping: End | None, is_supplied: bool) -> str:
    """An end_info."""
    if not isinstance(operand, Tensor):
        return _initializer({"dtype": "PT_NO_DTYPE"})
    fields: dict[str, object] = {
        "dtype": c_text.dtype_constant(operand.dtype),
        "dtype_name": c_text.string(operand.dtype.name),
        "typecode": f"'{_TYPECODES[c_text.element_type(operand.dtype)]}'",
        "rank": len(operand.shape),
        "shape": c_text.braces(operand.shape or [1]),
        "is_dynamic": int(operand.dynamic),
        "is_supplied": int(is_supplied),
    }
    if mapping:
        fields |= {"scale": f"{mapping.scale:.8e}f", "zero_point": mapping.zero_point}
    return _initializer(fields)


def _module(library: Library) -> str:
    name = library.name
    if keyword.iskeyword(name) or name in _BUILT_IN_MODULES.split():
        raise Error(f"{name!r} already has a meaning in MicroPython, so the module needs another --name")
    ends, methods = "", ""
    for method_name in library.stems:
        method, config = library.model.methods[method_name], library.config(method_name)
        fields: dict[str, object] = {"config": f"&{config}", "memory_bytes": f"{config.upper()}_MEMORY_BYTES"}
        mappings = recorded(library.model, method_name)
        for side, operands, ranges in zip(("input", "output"), (method.inputs, method.outputs), mappings, strict=True):
            if operands:
                supplied = library.supplied(method_name, side)
                rows = "".join(_end(x, ranges[at], at in supplied) for at, x in enumerate(operands))
                ends += f"\nstatic const end_info {config}_{side}s[] = {{\n{rows}}};\n"
                fields[f"{side}s"] = f"{{{config}_{side}s, {len(operands)}}}"
        methods += _initializer(fields)
    return _MODULE.format(
        name=name,
        binding=_BINDING,
        ends=ends,
        methods=methods,
        main_method=list(map(library.config, library.stems)).index(library.config(library.main_method)),
        has_static_state="true" if library.shared else "false",
    )


def files(library: Library, target: str | None) -> dict[str, str]:
    code, modules = library.files(target), {f"{model.name}_module.c": _module(model) for model in library.models}
    if clashes := code.keys() & modules.keys():
        raise Error(f"two source files would both be named {min(clashes)}")
    make = _MAKE.format(
        modules=" ".join(f"$(USERMOD_DIR)/{name}" for name in modules),
        sources=" \\\n".join(f"\t$(USERMOD_DIR)/{name}" for name in sorted(code) if name.endswith(".c")),
        flags=cmake.PACKAGE_FLAGS,
        fast_files=FAST_FILES,
        fast_level=FAST_LEVEL,
        clang_scalar=CLANG_SCALAR,
    )
    return {
        **code,
        **modules,
        _BINDING: resources.files(__package__).joinpath(_BINDING).read_text(),
        "micropython.mk": make,
        "micropython.cmake": _CMAKE.format(name=library.name, sources=cmake.sources([*code, *modules])),
    }
