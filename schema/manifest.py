"""The parser of operators.txt."""

import ast
import re
from dataclasses import dataclass
from pathlib import Path

# An ATen type, without its list length and alias mark -> the unboxer's code and the C type of the field.
KINDS = {
    "Tensor": ("T", "const pt_tensor *"),
    "Tensor?": ("t", "const pt_tensor *"),
    "Tensor!": ("O", "pt_tensor *"),
    "Tensor[]": ("L", "pt_tensors "),
    "Tensor?[]": ("l", "pt_tensors "),
    "Tensor![]": ("W", "pt_tensors "),
    "int": ("I", "int64_t "),
    "float": ("F", "double "),
    "bool": ("B", "bool "),
    "Scalar": ("S", "pt_scalar "),
    "Scalar?": ("s", "pt_scalar "),
    "int?": ("i", "pt_scalar "),
    "float?": ("f", "pt_scalar "),
    "bool?": ("b", "pt_scalar "),
    "ScalarType": ("I", "int64_t "),
    "ScalarType?": ("i", "pt_scalar "),
    "MemoryFormat?": ("i", "pt_scalar "),
    "Scalar!": ("R", "pt_scalar *"),
    "int[]": ("N", "pt_ints "),
    "int[]?": ("n", "pt_ints "),
    "float[]?": ("d", "pt_doubles "),
    "bool[]": ("M", "pt_mask "),
    "str": ("Z", "const char *"),
    "str?": ("z", "const char *"),
}


@dataclass(frozen=True)
class Argument:
    name: str
    type: str
    length: int  # N of `int[N]`, else 0
    keyword: bool
    default: object  # Ellipsis when there is none


@dataclass(frozen=True)
class Operator:
    name: str
    family: str
    arguments: tuple[Argument, ...]
    flags: dict[str, str]

    @property
    def symbol(self) -> str:
        """The stem of its C names: `aten::add.Scalar_out` is `add_scalar`."""
        space, base, overload = re.split(r"::|\.", self.name + ".")[:3]
        prefix = {"executorch_prim": "prim", "cortex_m": "cortex_m", "quantized_decomposed": "quantized"}.get(space)
        base = re.sub(r"_$", "_inplace", base.lstrip("_"))
        overload = re.sub(r"^(out|default|grad_input)$|_out$|^out_", "", overload)
        return "_".join(part for part in (prefix, base, overload) if part).lower()


def _argument(text: str, keyword: bool) -> Argument:
    declaration, _, default = text.partition("=")
    kind, name = declaration.split()
    length = re.search(r"\[(\d+)\]", kind)
    kind = re.sub(r"\d", "", re.sub(r"\(\w!\)", "!", kind))
    if kind not in KINDS:
        raise ValueError(f"unknown type in `{text}`")
    return Argument(name, kind, int(length[1]) if length else 0, keyword, ast.literal_eval(default) if default else ...)


def _flags(words: list[str]) -> dict[str, str]:
    flags: dict[str, str] = {}
    for word in words:
        name, _, value = word.partition("=")
        if name.startswith("-"):
            del flags[name[1:]]
        else:
            flags[name] = value
    return flags


def _operator(signature: str, family: str, flags: dict[str, str]) -> Operator:
    name, _, rest = signature.partition("(")
    items = re.split(r", (?![^\[]*\])", rest[: rest.index(") -> ")])
    star = items.index("*") if "*" in items else len(items)
    arguments = [_argument(item, at > star) for at, item in enumerate(items) if at != star]
    if not any("!" in argument.type for argument in arguments):
        arguments.append(Argument("out", "Scalar!", 0, True, ...))
    return Operator(name, family, tuple(arguments), flags)


def flag_names(path: Path) -> list[str]:
    """The flags that the head of the file explains. No other may be used."""
    return re.findall(r"^#   (\w+)", path.read_text(), re.M)


def parse(path: Path) -> list[Operator]:
    operators, family, family_flags = [], "", ""
    for line in path.read_text().splitlines():
        text, _, flags = line.partition(" | ")
        if line.startswith("["):
            family, family_flags = text.strip("[]"), flags
        elif line and not line.startswith("#"):
            operators.append(_operator(text, family, _flags([*family_flags.split(), *flags.split()])))
    if unknown := {flag for op in operators for flag in op.flags} - set(flag_names(path)):
        raise ValueError(f"the head of {path.name} does not explain these flags: {', '.join(sorted(unknown))}")
    return operators
