"""Record what a module does as one graph of ATen operators that change nothing in place, until its very end."""

import contextlib
from collections.abc import Callable, Collection, Iterator, Sequence
from typing import Any, NamedTuple

import torch
from torch._dispatch.python import enable_python_dispatcher
from torch._export.utils import _compiling_state_context
from torch._guards import TracingContext, tracing
from torch._subclasses import FakeTensorMode
from torch.fx.experimental.proxy_tensor import make_fx
from torch.nn.attention import SDPBackend, sdpa_kernel

from ..errors import Error
from .assignments import DataAssignments, store_assigned
from .decompositions import for_lacking, for_training
from .draws import PlainDraws
from .readings import Reading, Readings
from .subject import Subject, copies, tensors_of
from .substitutes import Substitutes

aten = torch.ops.aten

_Work = Callable[[Sequence[Any]], Any]


class Trace(NamedTuple):
    """The graph takes the module's tensors and then the examples."""

    graph: Any
    results: list[Any]  # nodes
    gradients: list[Any]  # a node, or None, for each trained parameter
    written: set[str]  # the names of the module's tensors that it changes


def trace_step(subject: Subject, check: bool) -> Trace:
    return _trace(subject, subject.step, subject.trained, check)


def trace_evaluation(subject: Subject, changing: Collection[str], check: bool) -> Trace:
    """`changing` names the tensors that training changes."""

    def evaluate(examples: Sequence[Any]) -> Any:
        subject.module.eval()
        return tensors_of(subject.forward(examples)), []

    return _trace(subject, evaluate, changing, check)


def _trace(subject: Subject, work: _Work, changing: Collection[str], check: bool) -> Trace:
    readings, names = Readings(), list(subject.tensors())

    def whole(*flat: Any) -> Any:
        before = subject.every_name()
        with _plain_operators(readings):
            results, gradients = work(flat[len(names) :])
        results = store_assigned(before, subject.every_name(), results)
        return results, gradients, [reading.tensor for reading in readings.found]

    def examples() -> list[Any]:
        return [example.contiguous() for example in copies(subject.examples)]

    with subject.borrowed(), torch.backends.mkldnn.flags(False, allow_tf32=None), _one_fake_mode():
        tensors = list(subject.tensors().values())
        first_values = copies(tensors)
        with _tracing_settings():
            recorded = make_fx(whole, for_lacking())(*tensors, *examples())
        _require_constants_unchanged(recorded)
        with torch.no_grad():
            graph = make_fx(torch.func.functionalize(recorded), for_training())(*first_values, *examples())
    results, gradients, read = graph.graph.process_outputs(graph.graph.output_node().args[0])
    placeholders = graph.graph.find_nodes(op="placeholder")
    stored = {node.args[0] for node in graph.graph.find_nodes(op="call_function", target=aten.copy_.default)}
    written = {name for name, node in zip(names, placeholders, strict=False) if node in stored}
    if check:
        fixed = {node for name, node in zip(names, placeholders, strict=False) if name not in {*changing, *written}}
        varying = _varying(graph, fixed)
        for reading, node in zip(readings.found, read, strict=True):
            if node in varying and not _is_assertion(subject, work, reading):
                raise Error(reading.problem)
    graph.graph.output_node().args = ([*results, *gradients],)
    graph.graph.eliminate_dead_code()
    return Trace(graph, list(results), list(gradients), written)


def _one_fake_mode() -> Any:
    """Or else `make_fx` sets one up to describe each result, which takes most of its time."""
    return tracing(TracingContext(FakeTensorMode(allow_fallback_kernels=True)))


@contextlib.contextmanager
def _tracing_settings() -> Iterator[None]:
    """Libraries that are told of an export skip their shortcuts for particular values, such as a mask of ones."""
    with (
        _compiling_state_context(),
        torch.enable_grad(),
        enable_python_dispatcher(),
        sdpa_kernel(SDPBackend.MATH),
        torch.autograd._force_original_view_tracking(True),  # or else the gradients of views use as_strided
    ):
        yield


@contextlib.contextmanager
def _plain_operators(readings: Readings) -> Iterator[None]:
    with DataAssignments(), Substitutes(readings), readings, PlainDraws():
        yield


def _require_constants_unchanged(recorded: Any) -> None:
    for node in recorded.graph.nodes:
        if not isinstance(node.target, torch._ops.OpOverload) or not node.target._schema.is_mutable:
            continue
        written = node.target._schema.arguments[0].is_write and node.args[0]
        while isinstance(written, torch.fx.Node) and getattr(written.target, "is_view", False):
            written = written.args[0]
        if isinstance(written, torch.fx.Node) and written.op == "get_attr":
            shape = list(getattr(recorded, written.target).shape)
            raise Error(f"the step changes a tensor of shape {shape} that is not a buffer: use register_buffer for it")


def _varying(graph: Any, fixed: set[Any]) -> set[Any]:
    """The nodes whose values can differ from one call to the next."""
    found = set(graph.graph.find_nodes(op="placeholder")) - fixed
    for node in graph.graph.nodes:
        is_random = torch.Tag.nondeterministic_seeded in getattr(node.target, "tags", ())
        if is_random or not found.isdisjoint(node.all_input_nodes):
            found.add(node)
    return found


def _is_assertion(subject: Subject, work: _Work, reading: Reading) -> bool:
    """Whether the other answer only raises an error, so that the trace holds for every valid input."""
    if reading.question is None:
        return False
    try:
        with subject.borrowed(), _tracing_settings(), _plain_operators(Readings(reading.question)):
            work(copies(subject.examples))
    except (AssertionError, ValueError):
        return True
    return False
