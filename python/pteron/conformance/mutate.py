"""Random changes to a case. The result need not be a valid call: both sides must then refuse it."""

import copy
import math
from collections.abc import Callable
from dataclasses import replace
from random import Random
from typing import Any

import numpy as np

from ..dtypes import CODES, DType
from ..manifest import OPERATORS, Argument
from .case import Case, T
from .values import map_tensors, tensors_in

SIZES = (0, 1, 1, 2, 3, 4, 5, 7, 9, 17)
LONG_SIZES = (31, 33, 64, 70, 257, 530)
EXTREME_INTS = (2**31 - 1, 2**31, -(2**31), 2**32 + 1, 2**62, 2**63 - 1, -(2**63))
EXTREME_FLOATS = (math.nan, math.inf, -math.inf)
FLOATS = (0.0, -0.0, 0.5, 1.0, -1.0, 2.0, -1.5, 2.5, 3.0)

# Arguments whose numbers are dimensions, and those whose numbers are sizes of the tensors.
DIM_NAMES = {"dim", "dims", "dim0", "dim1", "dim2", "dimension"}
SIZE_NAMES = {"size", "normalized_shape", "bias_sizes", "N", "C"}


def _specs(case: Case) -> list[T]:
    return [spec for spec in tensors_in(case.inputs) if isinstance(spec, T)]


def _with(spec: T, **changes: Any) -> T:
    changed = copy.copy(spec)
    vars(changed).update(changes)
    return changed


def _map_specs(case: Case, change: Callable[[T], T]) -> Case:
    inputs = map_tensors(lambda spec: change(spec) if isinstance(spec, T) else spec, case.inputs)
    return replace(case, inputs=tuple(inputs))


def _change_one_spec(case: Case, random: Random, change: Callable[[T], T]) -> Case:
    chosen = random.choice(_specs(case) or [T()])
    return _map_specs(case, lambda spec: change(spec) if spec is chosen else spec)


def _map_ints(case: Case, names: set[str], change: Callable[[int], int]) -> Case:
    def visit(value: Any) -> Any:
        if isinstance(value, list | tuple):
            return [visit(item) for item in value]
        return change(value) if type(value) is int else value

    pairs = zip(OPERATORS[case.op].inputs, case.inputs, strict=True)
    return replace(case, inputs=tuple(visit(value) if argument.name in names else value for argument, value in pairs))


def resize(case: Case, random: Random, sizes: tuple[int, ...] = SIZES) -> Case:
    """Give one size a new value wherever it stands, so that the call is likely to stay valid."""
    old = random.choice([size for spec in _specs(case) for size in spec.shape] or [2])
    new = random.choice(sizes)

    def change(spec: T) -> T:
        indexes_it = spec.dtype is not None and spec.high == old - 1 and new > 0
        return _with(
            spec, shape=tuple(new if n == old else n for n in spec.shape), high=new - 1 if indexes_it else spec.high
        )

    return _map_ints(_map_specs(case, change), SIZE_NAMES, lambda size: new if size == old else size)


def make_empty(case: Case, random: Random) -> Case:
    return resize(case, random, (0,))


def stretch(case: Case, random: Random) -> Case:
    """Make one size cross the edges of vectors, tiles and chunks."""
    return resize(case, random, LONG_SIZES)


def add_dimension(case: Case, random: Random) -> Case:
    """Put a new dimension in front of each tensor that has the highest rank."""
    rank, size = max((len(spec.shape) for spec in _specs(case)), default=0), random.choice((1, 2, 3))
    raised = _map_specs(case, lambda spec: _with(spec, shape=(size, *spec.shape)) if len(spec.shape) == rank else spec)
    return _map_ints(raised, DIM_NAMES, lambda dim: dim + (dim >= 0))


def make_zero_d(case: Case, random: Random) -> Case:
    return _map_ints(_map_specs(case, lambda spec: _with(spec, shape=())), DIM_NAMES, lambda _: random.choice((0, -1)))


def broadcast(case: Case, random: Random) -> Case:
    """Drop leading dimensions of one tensor, and set some of the others to 1."""

    def change(spec: T) -> T:
        kept = spec.shape[random.randint(0, len(spec.shape)) :]
        return _with(spec, shape=tuple(random.choice((size, 1)) for size in kept))

    return _change_one_spec(case, random, change)


def negate_dims(case: Case, random: Random) -> Case:
    rank = max((len(spec.shape) for spec in _specs(case)[:1]), default=1)
    return _map_ints(case, DIM_NAMES, lambda dim: dim - rank if dim >= 0 else dim + rank)


def reshape_one(case: Case, random: Random) -> Case:
    """Replace, add or remove one dimension of one tensor."""

    def change(spec: T) -> T:
        at, new = random.randint(0, len(spec.shape)), (random.choice(SIZES[:7]),)
        put, skip = random.choice(((new, 1), (new, 1), (new, 0), ((), 1)))
        return _with(spec, shape=spec.shape[:at] + put + spec.shape[at + skip :])

    return _change_one_spec(case, random, change)


def retype_one(case: Case, random: Random) -> Case:
    """Give one tensor another dtype. It is complex only if the operator must take complex."""
    listed = OPERATORS[case.op].dtypes
    choices = [dtype for dtype in CODES if dtype.kind != "c" or dtype in listed]
    # These references take float64 too, to measure rounding errors.
    is_narrow = np.float32 in listed and np.float64 not in listed and OPERATORS[case.op].has("backward")
    if is_narrow or listed == [np.float32] or OPERATORS[case.op].family == "packed_weights":
        choices.remove(np.dtype(np.float64))
    dtype = random.choice(choices)
    return _change_one_spec(case, random, lambda spec: _with(spec, dtype=dtype))


def stray_indices(case: Case, random: Random) -> Case:
    """Let an index tensor reach a little, or very far, past its range."""
    reach = random.choice((1, 1, 3, 2**31, 2**40))

    def change(spec: T) -> T:
        if spec.dtype is None or spec.dtype.kind != "i" or spec.low is None or spec.high is None:
            return spec
        return _with(spec, low=spec.low - reach) if random.random() < 0.5 else _with(spec, high=spec.high + reach)

    return _change_one_spec(case, random, change)


def _int(old: Any, random: Random) -> int:
    near = old if isinstance(old, int) and abs(old) < 2**31 else 0
    return random.choice((near + 1, near - 1, -near, 0, 1, 2, -1, random.randint(-5, 6)))


def _list(old: Any, random: Random, item: Callable[[Any], Any]) -> list[Any]:
    items = list(old) if isinstance(old, list | tuple) else [] if old is None else [old]
    at = random.randrange(len(items) or 1)
    new = [item(items[at] if items else None)]
    return items[:at] + random.choice((new, new, new, new * 2, [])) + items[at + 1 :]


def _new_value(argument: Argument, old: Any, random: Random, case: Case) -> Any:
    if argument.code in "tnszifbd" and old is not None and random.random() < 0.3:
        return None
    if argument.type.startswith("ScalarType"):
        return random.choice([CODES[dtype] for dtype in OPERATORS[case.op].dtypes])
    match argument.code.upper() if argument.code != "f" else "F":
        case "B":
            return not old
        case "I" if not argument.type.startswith("MemoryFormat"):
            return _int(old, random)
        case "F":
            return random.choice(FLOATS)
        case "S":
            return random.choice((_int(old, random), random.choice(FLOATS), random.random() < 0.5))
        case "N" if argument.name != "dim_order":
            return _list(old, random, lambda item: _int(item, random))
        case "D":
            return _list(old, random, lambda _: random.choice(FLOATS))
        case "L" if old:
            return _list(old, random, lambda item: item)
        case "Z":
            return random.choice((old, "unknown"))
    return old


def _change_argument(case: Case, random: Random, codes: str, new: Callable[[Argument, Any], Any]) -> Case:
    inputs, arguments = list(case.inputs), OPERATORS[case.op].inputs
    if positions := [position for position, argument in enumerate(arguments) if argument.code in codes]:
        position = random.choice(positions)
        inputs[position] = new(arguments[position], inputs[position])
    return replace(case, inputs=tuple(inputs))


def change_argument(case: Case, random: Random) -> Case:
    return _change_argument(
        case, random, "tLlIiFfBbSsNndZz", lambda argument, old: _new_value(argument, old, random, case)
    )


def make_extreme(case: Case, random: Random) -> Case:
    def new(argument: Argument, old: Any) -> Any:
        if argument.type.startswith(("ScalarType", "MemoryFormat")):
            return old
        if argument.code in "Nn":
            return _list(old, random, lambda _: random.choice(EXTREME_INTS))
        pool = EXTREME_FLOATS if argument.code in "Ff" else EXTREME_INTS
        return random.choice(pool + EXTREME_FLOATS if argument.code in "Ss" else pool)

    return _change_argument(case, random, "IiFfSsNn", new)


SHAPE_CHANGES = (make_empty, make_zero_d, broadcast, negate_dims, stretch, add_dimension)
_CHANGES = (*SHAPE_CHANGES, resize, resize, resize, reshape_one, retype_one, retype_one, stray_indices)


def mutate(case: Case, random: Random) -> Case:
    """One to three changes of any kind but extreme numbers."""
    for _ in range(random.choice((1, 1, 2, 3))):
        case = (change_argument if random.random() < 0.35 else random.choice(_CHANGES))(case, random)
    return case


def fixed_dtypes(case: Case) -> set[DType]:
    """The dtypes of the tensors that do not follow the dtype under test."""
    return {spec.dtype for spec in _specs(case) if spec.dtype is not None}


def elements(case: Case) -> int:
    return sum(math.prod(spec.shape) for spec in _specs(case)) + sum(
        array.size for array in tensors_in(case.inputs) if isinstance(array, np.ndarray)
    )
