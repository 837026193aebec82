"""Each operator's signature and flags. schema/operators.txt is the source, and explains the flags."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from .dtypes import DType, select
from .errors import Error
from .generated.operators import FLAGS, ROWS


class Argument(NamedTuple):
    name: str
    type: str  # the ATen type, with `!` where it is written: "Tensor?", "int[]", "Tensor!", "Scalar!"
    code: str  # its letter in the C descriptor
    length: int  # N of `int[N]`, else 0
    keyword: bool
    default: Any  # Ellipsis when there is none

    @property
    def written(self) -> bool:
        return "!" in self.type

    @property
    def is_output(self) -> bool:
        """Written and not read. An argument that is updated in place is written, but is an input."""
        return self.written and self.keyword


@dataclass(frozen=True, eq=False)
class Operator:
    name: str
    family: str
    symbol: str  # the stem of its C names
    source: str  # the C file of its kernel
    flags: Mapping[str, str]
    arguments: tuple[Argument, ...]

    @property
    def stem(self) -> str:
        """Its name less the overload."""
        return self.name.partition(".")[0]

    @cached_property
    def inputs(self) -> tuple[Argument, ...]:
        """The arguments before the outputs."""
        return tuple(argument for argument in self.arguments if not argument.is_output)

    @cached_property
    def outputs(self) -> tuple[Argument, ...]:
        return tuple(argument for argument in self.arguments if argument.is_output)

    @cached_property
    def updated(self) -> tuple[int, ...]:
        """The positions of the inputs that it changes in place."""
        return tuple(position for position, argument in enumerate(self.inputs) if argument.written)

    @property
    def is_primitive(self) -> bool:
        """Whether a call leaves out the repeated return value."""
        return self.family == "primitive"

    @property
    def dtypes(self) -> list[DType]:
        """The dtypes that it must take."""
        return select(self.flags.get("dtypes", "all"))

    def has(self, flag: str) -> bool:
        """Whether it has a flag or a trait, such as "elementwise"."""
        if flag not in FLAGS:
            raise ValueError(f"the manifest has no flag {flag!r}")
        return flag in self.flags

    def position(self, name: str) -> int:
        return self._names.index(name)

    @cached_property
    def _names(self) -> list[str]:
        return [argument.name for argument in self.arguments]

    def bind(self, args: Sequence[Any], kwargs: Mapping[str, Any]) -> list[Any]:
        """The inputs of a Python call in manifest order, with defaults filled in."""
        inputs = self.inputs
        if len(args) > len(inputs):
            raise Error(f"{self.name} takes {len(inputs)} arguments, but got {len(args)}")
        rest = {argument.name: argument.default for argument in inputs[len(args) :]}
        if unknown := kwargs.keys() - rest.keys():
            raise Error(f"{self.name} got an unknown or repeated argument: {', '.join(sorted(unknown))}")
        rest |= kwargs
        if missing := [name for name, value in rest.items() if value is ...]:
            raise Error(f"{self.name} needs {', '.join(missing)}")
        return [*args, *rest.values()]

    def wanted(self, args: Sequence[Any]) -> list[bool]:
        """For each output, whether the call's `output_mask`, if it has one, asks for it."""
        masks = [args[position] for position in self.masks if position < len(args)]
        return [bool(bit) for bit in masks[0]] if masks else [True] * len(self.outputs)

    @cached_property
    def masks(self) -> list[int]:
        """The position of its `output_mask`, if it has one."""
        return [position for position, argument in enumerate(self.arguments) if argument.code == "M"]


OPERATORS: dict[str, Operator] = {
    name: Operator(name, family, symbol, source, flags, tuple(map(Argument._make, arguments)))
    for name, family, symbol, source, flags, arguments in ROWS
}

# Those that a file may name. The others exist only between the compiler's stages.
RUNNABLE = {name: operator for name, operator in OPERATORS.items() if not operator.has("internal")}
