"""Which kind of value in a file each kind of argument takes."""

from functools import cache

from ..ir.graph import Operand, Symbol, Tensor

_LIST_KINDS = {
    "int": "IntList",
    "float": "DoubleList",
    "bool": "BoolList",
    "Tensor": "TensorList",
    "Tensor?": "OptionalTensorList",
}
_NUMBER = (int, float, Symbol)
_CLASSES: dict[str, tuple[type, ...]] = {"Tensor": (Tensor,), "str": (str,), "float": _NUMBER, "Scalar": _NUMBER}


class FileList(list[Operand]):
    """A list that remembers its kind in the file, which for an unknown operator no signature gives."""

    kind = ""


@cache
def parse_type(text: str) -> tuple[str, str | None, bool]:
    """A manifest type as its name, the type of its items if it is a list, and whether it is optional."""
    name = text.replace("!", "").removesuffix("?")
    return name, name.partition("[")[0] if name.endswith("]") else None, text.endswith("?")


def fits(operand: Operand, text: str) -> bool:
    name, item, optional = parse_type(text)
    if operand is None:
        return optional
    if item:
        if not isinstance(operand, list):
            return False
        one_of_each_type = dict(zip(map(type, operand), operand, strict=True))
        return all(fits(each, item) for each in one_of_each_type.values())
    return isinstance(operand, _CLASSES.get(name, (int, Symbol)))


def list_kind(items: list[Operand], text: str = "") -> str:
    """The kind of list for an argument of this type, or else for these items."""
    item = parse_type(text)[1]
    if item in _LIST_KINDS:
        return _LIST_KINDS[item]
    if isinstance(items, FileList):
        return items.kind
    for kind, example in ("Tensor?", type(None)), ("Tensor", Tensor), ("float", float), ("bool", bool):
        if any(isinstance(each, example) for each in items):
            return _LIST_KINDS[kind]
    return "IntList"
