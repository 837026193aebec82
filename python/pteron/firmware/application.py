"""The main.c that loads a model, makes some calls on a board, and prints the outputs."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ..ir.graph import Operand, Tensor
from . import c_text
from .library import Library

_PROFILED_RUN = """\
/* Like pt_run, but print what each instruction of the program costs. */
static pt_status run_in_steps(pt_method *method) {
    pt_status status = PT_MORE;
    while (status == PT_MORE) {
        board_report("step", method->next);
        const uint64_t start = board_instructions();
        status = pt_step(method);
        board_report("cost", board_instructions() - start);
    }
    return status;
}

"""

_RUN = """\
static void run(pt_method *method) {
    const uint64_t start = board_instructions();
    board_check(method, pt_run(method));
    board_report("instructions", board_instructions() - start);
    board_report_outputs(method);
}

"""


class Invocation(NamedTuple):
    """One call of a method."""

    inputs: Sequence[Any]
    method: str = "forward"
    model: int = 0  # among the library's


class Application:
    """The text of main.c, and of input_data.c, which keeps the inputs in flash. The inputs are already checked."""

    def __init__(self, library: Library, calls: Sequence[Invocation], profile: bool) -> None:
        self.library = library
        self.arrays: list[bytes] = []
        self.variables: list[str] = []
        self.headers = {"string.h"}
        methods = dict.fromkeys((library.models[call.model], call.method) for call in calls)
        blocks = [*(self._load(*pair) for pair in methods), *map(self._call, calls)]
        inputs = ", ".join(f"input_{at}[]" for at in range(len(self.arrays)))
        self.main = (
            '#include "board/board.h"\n'
            + "".join(f'#include "{model.name}.h"\n' for model in library.models)
            + "\n"
            + "".join(f"#include <{header}>\n" for header in sorted(self.headers))
            + (f"\nextern const uint32_t {inputs};\n\n" if inputs else "\n")
            + "".join(f"static {variable};\n" for variable in self.variables)
            + "\n"
            + (_PROFILED_RUN + _RUN.replace("pt_run", "run_in_steps") if profile else _RUN)
            + "int main(void) {\n"
            + "\n".join("".join(f"    {line}\n" for line in block) for block in blocks)
            + "    return 0;\n}\n"
        )

    def files(self) -> dict[str, str]:
        arrays = "".join(c_text.aligned_array(f"input_{at}", data) for at, data in enumerate(self.arrays))
        return {"main.c": self.main, "input_data.c": f'#include "pteron/pteron.h"\n\n{arrays}'}

    def _variable(self, model: Library, method: str, role: str) -> str:
        """The names are short where they can be."""
        if len(self.library.models) > 1:
            return f"{role}_of_{model.config(method)}"
        return role if len(model.stems) == 1 else f"{role}_of_{model.stems[method]}"

    def _load(self, model: Library, method: str) -> list[str]:
        config = model.config(method)
        handle, memory = self._variable(model, method, "method"), self._variable(model, method, "memory")
        self.variables += [
            f"_Alignas(PT_ALIGNMENT) uint8_t {memory}[{config.upper()}_MEMORY_BYTES]",
            f"pt_method {handle}",
        ]
        lines = [f"board_check(&{handle}, pt_load(&{handle}, &{config}, {memory}, sizeof {memory}));"]
        for side in "input", "output":
            for at, tensor in model.supplied(method, side).items():
                room = self._variable(model, method, f"{side}_room_{at}")
                self.variables.append(f"_Alignas(PT_ALIGNMENT) uint8_t {room}[{tensor.nbytes or 1}]")
                if side == "output":
                    lines.append(f"board_check(&{handle}, pt_bind_output(&{handle}, {at}, {room}, sizeof {room}));")
        return lines

    def _call(self, call: Invocation) -> list[str]:
        model = self.library.models[call.model]
        declared = model.model.methods[call.method].inputs
        pairs = enumerate(zip(declared, call.inputs, strict=True))
        lines = [line for at, pair in pairs for line in self._set_input(model, call.method, at, *pair)]
        return [*lines, f"run(&{self._variable(model, call.method, 'method')});"]

    def _set_input(self, model: Library, method: str, at: int, declared: Operand, given: Any) -> list[str]:
        handle = self._variable(model, method, "method")
        if not isinstance(declared, Tensor):
            return [f"board_check(&{handle}, pt_set_input(&{handle}, {at}, &(pt_value){self._constant(given)}));"]
        content = np.asarray(given).transpose(declared.order).tobytes()
        if content not in self.arrays:
            self.arrays.append(content)
        array = f"input_{self.arrays.index(content)}"
        if not (declared.dynamic or declared.supplied):
            size = f"{model.config(method).upper()}_INPUT_{at}_BYTES"
            return [f"memcpy(pt_input_data(&{handle}, {at}), {array}, {size});"]
        data = f"(void *){array}"
        lines = ["pt_value input = {.kind = PT_TENSOR};"]
        if declared.supplied:
            data = self._variable(model, method, f"input_room_{at}")
            lines.append(f"memcpy({data}, {array}, {len(content)});")
        shape = f"{given.ndim}, (const int32_t[]){c_text.braces(given.shape or [1])}"
        lines.append(f"pt_tensor_init(&input.tensor, {data}, {c_text.dtype_constant(declared.dtype)}, {shape});")
        if list(declared.order) != sorted(declared.order):
            lines.append(f"memcpy(input.tensor.order, (const uint8_t[]){c_text.braces(declared.order)}, {given.ndim});")
            lines.append("pt_restride(&input.tensor);")
        lines.append(f"board_check(&{handle}, pt_set_input(&{handle}, {at}, &input));")
        return ["{", *(f"    {line}" for line in lines), "}"]

    def _constant(self, given: Any) -> str:
        if given is None:
            return "{.kind = PT_NONE}"
        if isinstance(given, str):
            return f"{{.kind = PT_STRING, .string = {c_text.string(given)}}}"
        kind, field = {bool: ("PT_BOOLEAN", "i"), int: ("PT_INT", "i"), float: ("PT_FLOAT", "f")}[type(given)]
        if not np.isfinite(given):
            self.headers.add("math.h")
        return f"{{.kind = {kind}, .scalar.{field} = {c_text.number(given)}}}"
