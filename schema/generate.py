"""Write the glue that follows from the .fbs files and the manifest. With --check, only report stale files."""

import argparse
import re
import sys
from pathlib import Path

import manifest
import support
import wire
from manifest import KINDS, Operator

ROOT = Path(__file__).resolve().parent.parent
MANIFEST = ROOT / "schema/operators.txt"
NOTICE = "Written by schema/generate.py. Do not edit."


def kernel_sources() -> dict[str, str]:
    """The file under kernels/ that defines each kernel."""
    return {
        symbol: path.relative_to(ROOT).as_posix()
        for path in sorted((ROOT / "kernels/portable").rglob("*.c"))
        for symbol in re.findall(r"^void pt_op_(\w+)\(", path.read_text(), re.M)
    }


def declaration(op: Operator) -> str:
    fields = "".join(f"    {KINDS[argument.type][1]}{argument.name};\n" for argument in op.arguments)
    return (
        f"/* {op.name} */\ntypedef struct pt_{op.symbol}_args {{\n{fields}}} pt_{op.symbol}_args;\n"
        f"void pt_op_{op.symbol}(pt_context *ctx, const pt_{op.symbol}_args *a);\n"
        f"extern const pt_operator pt_operator_{op.symbol};\n\n"
    )


def descriptor(op: Operator) -> str:
    codes = "".join(KINDS[argument.type][0] for argument in op.arguments)
    names = "\\0".join(argument.name for argument in op.arguments)
    flags = " | ".join(f"PT_OP_{flag.upper()}" for flag in ("scratch", "view") if flag in op.flags) or "0"
    return f'PT_OPERATOR({op.symbol}, "{op.name}", "{codes}", "{names}", {flags});'


def operators_header(operators: list[Operator]) -> str:
    return (
        '#ifndef PTERON_OPERATORS_H\n#define PTERON_OPERATORS_H\n\n#include "pteron/kernel.h"\n\n'
        '#ifdef __cplusplus\nextern "C" {\n#endif\n\n'
        "/* Every operator here. Naming it links them all. */\nextern const pt_operator_table pt_all_operators;\n\n"
        + "".join(map(declaration, operators))
        + "#ifdef __cplusplus\n}\n#endif\n\n#endif\n"
    )


def operators_source(operators: list[Operator]) -> str:
    entries = "".join(f"    &pt_operator_{op.symbol},\n" for op in operators)
    return (
        '#include "pteron/operators.h"\n\n'
        + "".join(descriptor(op) + "\n" for op in operators)
        + f"\nstatic const pt_operator *const entries[] = {{\n{entries}}};\n\n"
        "const pt_operator_table pt_all_operators = {entries, sizeof entries / sizeof *entries, NULL};\n"
    )


def operators_module(operators: list[Operator], sources: dict[str, str]) -> str:
    def row(op: Operator) -> str:
        arguments = tuple((a.name, a.type, KINDS[a.type][0], a.length, a.keyword, a.default) for a in op.arguments)
        return f"    {(op.name, op.family, op.symbol, sources.get(op.symbol, ''), op.flags, arguments)!r},\n"

    flags, rows = tuple(manifest.flag_names(MANIFEST)), "".join(map(row, operators))
    return f"from typing import Any\n\nFLAGS = {flags!r}\n\nROWS: list[Any] = [\n{rows}]\n"


def generated() -> dict[str, str]:
    device_formats = [ROOT / "schema/data.fbs", ROOT / "schema/program.fbs"]
    host_formats = [ROOT / "schema/bundle.fbs", ROOT / "schema/tflite.fbs", ROOT / "schema/xnnpack.fbs"]
    operators, sources = manifest.parse(MANIFEST), kernel_sources()
    runnable = [op for op in operators if "internal" not in op.flags]
    if len({op.symbol for op in runnable}) != len(runnable):
        raise ValueError("two operators in the manifest have the same C name")
    return {
        "runtime/src/generated/wire.h": wire.c_header(*wire.parse(device_formats)),
        "kernels/include/pteron/operators.h": operators_header(runnable),
        "kernels/generated/operators.c": operators_source([op for op in runnable if op.symbol in sources]),
        "python/pteron/generated/wire.py": wire.python_module(*wire.parse(device_formats + host_formats)),
        "python/pteron/generated/operators.py": operators_module(operators, sources),
        "docs/reference/operators.md": support.page([op for op in runnable if op.symbol in sources]),
    }


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true")
    check, stale = parser.parse_args().check, False
    for name, body in generated().items():
        path = ROOT / name
        notice = {".py": f'"""{NOTICE}"""', ".md": f"<!-- {NOTICE} -->"}.get(path.suffix, f"/* {NOTICE} */")
        text = f"{notice}\n\n{body}"
        if path.exists() and path.read_text() == text:
            continue
        if check:
            stale = True
            print(f"{name} is stale: run `python schema/generate.py`")
        else:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text)
    return int(stale)


if __name__ == "__main__":
    sys.exit(main())
