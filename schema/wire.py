"""Glue from the .fbs files: field slots for C, and table descriptions for Python."""

import re
from pathlib import Path

Tables = dict[str, dict[str, str]]
Unions = dict[str, dict[str, str]]


def parse(paths: list[Path]) -> tuple[Tables, Unions]:
    """Each table's fields in slot order, and each union's members with their tables. A union takes two slots."""
    text = re.sub(r"//.*", "", "\n".join(path.read_text() for path in paths))
    unions = {
        name: {member: table or member for member, table in re.findall(r"(\w+)(?:: (\w+))?", body)}
        for name, body in re.findall(r"union (\w+) \{(.*?)\}", text, re.S)
    }
    tables: Tables = {}
    for name, body in re.findall(r"table (\w+) \{(.*?)\}", text, re.S):
        fields = tables[name] = {}
        for field, kind in re.findall(r"(\w+): ([\[\]\w]+);", body):
            if kind in unions:
                fields[f"{field}_kind"] = "ubyte"
            fields[field] = kind
    return tables, unions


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
