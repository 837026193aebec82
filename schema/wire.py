"""Glue from the .fbs files: field slots for C, and table descriptions for Python."""

import json
import re
import subprocess
import tempfile
from pathlib import Path
from typing import Any

Tables = dict[str, dict[str, str]]
Unions = dict[str, dict[str, str]]

_REFLECTION = Path(__file__).with_name("reflection.fbs")


def parse(paths: list[Path]) -> tuple[Tables, Unions]:
    """Each table's fields in slot order, and each union's members with their tables. A union takes two slots."""
    tables: Tables = {}
    unions: Unions = {}
    for schema in map(_compiled, paths):
        tables |= {table["name"]: _fields(schema, table) for table in schema["tables"]}
        unions |= {union["name"]: _members(schema, union) for union in schema["unions"]}
    return tables, unions


def _compiled(path: Path) -> Any:
    """The schema as flatc understands it, in the tables of reflection.fbs."""
    with tempfile.TemporaryDirectory() as folder:
        binary = Path(folder, f"{path.stem}.bfbs")
        flatc = ["flatc", "--no-warnings", "-o", folder]
        subprocess.run([*flatc, "--binary", "--schema", path], check=True)
        subprocess.run([*flatc, "--json", "--strict-json", "--defaults-json", _REFLECTION, "--", binary], check=True)
        return json.loads(binary.with_suffix(".json").read_text())


def _fields(schema: Any, table: Any) -> dict[str, str]:
    if table["is_struct"]:
        raise ValueError(f"{table['name']} is a struct, but the readers know only tables")
    fields = {}
    for field in sorted(table["fields"], key=lambda field: field["slot"]):
        name, kind = field["name"], field["type"]
        if field["default_integer"] or field["default_real"]:
            raise ValueError(f"{table['name']}.{name} has a default, but the readers take a missing number as 0")
        if kind["base"] == "Kind":
            fields[f"{name.removesuffix('_type')}_kind"] = "ubyte"
        elif kind["base"] == "Vector":
            fields[name] = f"[{_type_name(schema, kind['item'], kind['index'])}]"
        else:
            fields[name] = _type_name(schema, kind["base"], kind["index"])
    return fields


def _members(schema: Any, union: Any) -> dict[str, str]:
    none, *members = union["members"]
    if none["name"] != "NONE" or members[-1]["code"] != len(members):
        raise ValueError(f"{union['name']} must be a union whose members are numbered from 1")
    return {member["name"]: _type_name(schema, "Table", member["type"]["index"]) for member in members}


def _type_name(schema: Any, base: str, index: int) -> str:
    declared = {"Table": schema["tables"], "Union": schema["unions"]}
    return str(declared[base][index]["name"]) if base in declared else base.lower()


def _constant(*words: str) -> str:
    return "_".join(re.sub(r"(?<=[a-z])(?=[A-Z])", "_", word) for word in ("FB", *words)).upper()


def c_header(tables: Tables, unions: Unions) -> str:
    groups = [[_constant(name, field) for field in fields] for name, fields in tables.items() if fields]
    groups += [[_constant(name, member) for member in ["missing", *members]] for name, members in unions.items()]
    enums = "".join(f"enum {{ {', '.join(group)} }};\n" for group in groups)
    return f"#ifndef PT_WIRE_H\n#define PT_WIRE_H\n\n{enums}\n#endif\n"


def python_module(tables: Tables, unions: Unions) -> str:
    def entries(mapping: Tables | Unions) -> str:
        return "".join(f"    {name!r}: {body!r},\n" for name, body in mapping.items())

    return (
        f"TABLES: dict[str, dict[str, str]] = {{\n{entries(tables)}}}\n\n"
        f"UNIONS: dict[str, dict[str, str]] = {{\n{entries(unions)}}}\n"
    )
