"""The stage `import`: from a user's files to a planned graph of operators that Pteron has."""

from .. import formats
from ..formats import xnnpack
from ..formats.reader import NamedData
from ..formats.tables import Buffer
from ..ir.graph import Method, Model
from .plan import place_shared_state, plan_method


def read(program: Buffer, data: Buffer | None = None) -> Model:
    """Like `formats.read`, with ordinary operators for each XNNPACK delegate, and a new plan where there was one."""
    changed: list[str] = []

    def expand(method: Method, named: NamedData) -> None:
        if xnnpack.expand_delegates(method, named):
            changed.append(method.name)

    model = formats.read(program, data, expand)
    if changed:
        place_shared_state(list(model.methods.values()))
    for name in changed:
        plan_method(model.methods[name])
    return model


def converted(program: Buffer, data: Buffer | None = None) -> Buffer:
    """The bytes of what `read` gives. A program with no XNNPACK delegate stays as it is."""
    is_delegated = any(xnnpack.BACKEND in method.backends for method in formats.summary(program).values())
    return formats.write(read(program, data)) if is_delegated else program
