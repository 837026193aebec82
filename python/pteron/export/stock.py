"""An inference program from the stock ExecuTorch exporter, with its state put right."""

import contextlib
import dataclasses
import warnings
from collections.abc import Iterable, Mapping
from typing import Any

import torch
from executorch.exir import EdgeCompileConfig, ExecutorchBackendConfig, to_edge
from executorch.exir.dialects._ops import ops as edge_operators
from torch.export.graph_signature import TensorArgument
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.utils._pytree import tree_leaves, tree_map_only, tree_structure, treespec_dumps

from .. import formats
from ..compiler.plan import plan
from ..errors import Error
from ..ir.graph import Method
from ..runner.program import refuse_unsupported
from .arrays import to_array
from .assignments import DataAssignments, store_assigned
from .decompositions import for_inference
from .runs import Exported, results_of
from .subject import Subject, copies
from .write_backs import keep_old_values


def export(subject: Subject, dynamic_shapes: Any) -> Exported:
    program, signature = _as_it_is(subject, dynamic_shapes) or _simplified(subject, dynamic_shapes)
    if signature.parameters_to_mutate:
        with subject.borrowed():
            _make_buffers(subject, signature.parameters_to_mutate.values())
            program, signature = _simplified(subject, dynamic_shapes)
    (args, kwargs), _ = subject.arguments(subject.examples)
    is_given = [True] * len(tree_leaves(args)) + [torch.is_tensor(leaf) for leaf in tree_leaves(kwargs)]
    if not signature.buffers_to_mutate and all(is_given):
        return Exported(program, {})
    model = formats.read(program)
    method = model.methods["forward"]
    method.inputs = [each for each, is_kept in zip(method.inputs, is_given, strict=True) if is_kept]
    if not all(is_given):
        tensors = {name: value for name, value in kwargs.items() if any(map(torch.is_tensor, tree_leaves(value)))}
        method.containers = treespec_dumps(tree_structure((args, tensors))), method.containers[1]
    _set_first_values(method, subject)
    keep_old_values(method)
    program = formats.write(plan(model))
    return Exported(program, {x.name: x for x in method.tensors() if x.state}, method)


def _as_it_is(subject: Subject, dynamic_shapes: Any) -> tuple[bytes, Any] | None:
    """None if the stock exporter fails, writes an operator that Pteron lacks, or returns an input that it changed."""
    with contextlib.suppress(Exception), subject.borrowed():
        program, signature = _lower(_capture(subject, dynamic_shapes))
        refuse_unsupported(formats.summary(program))
        if not signature.user_inputs_to_mutate:
            return program, signature
    return None


def _simplified(subject: Subject, dynamic_shapes: Any) -> tuple[bytes, Any]:
    """With copies of the inputs, plain attention, and the decompositions that training uses."""
    with subject.borrowed(), sdpa_kernel(SDPBackend.MATH):
        subject.module.requires_grad_(False)  # or else an embedding bag prepares for a backward pass
        subject.module.register_forward_pre_hook(_with_copies, with_kwargs=True)
        program, signature = _lower(_capture(subject, dynamic_shapes).run_decompositions(for_inference()))
    refuse_unsupported(formats.summary(program))
    return program, signature


def _make_buffers(subject: Subject, names: Iterable[str]) -> None:
    """The stock exporter stores no new value of a parameter."""
    tensors, modules = subject.every_name(), dict(subject.module.named_modules(remove_duplicate=False))
    buffers = {id(tensors[name]): tensors[name].detach() for name in names}
    for name, tensor in tensors.items():
        if id(tensor) in buffers:
            owner, _, attribute = name.rpartition(".")
            delattr(modules[owner], attribute)
            modules[owner].register_buffer(attribute, buffers[id(tensor)])


def _capture(subject: Subject, dynamic_shapes: Any) -> Any:
    before: dict[str, Any] = {}

    def store(module: Any, args: Any, output: Any) -> Any:
        output = store_assigned(before, subject.every_name(), _without_objects(output))
        for name, buffer in list(module.named_buffers(remove_duplicate=False)):
            if buffer is not before.get(name, buffer):
                owner, _, attribute = name.rpartition(".")
                setattr(module.get_submodule(owner), attribute, before[name])
        return output

    subject.module.eval().register_forward_pre_hook(lambda *_: before.update(subject.every_name()))
    subject.module.register_forward_hook(store)
    (args, kwargs), _ = subject.arguments(copies(subject.examples))
    with torch.no_grad(), DataAssignments(detaches=True):
        return torch.export.export(subject.module, args, kwargs, dynamic_shapes=dynamic_shapes)


def _with_copies(module: Any, args: Any, kwargs: Any) -> Any:
    return tree_map_only(torch.Tensor, torch.clone, (args, kwargs))


def _without_objects(output: Any) -> Any:
    """A program cannot return an object, such as the cache of a language model. The rest keeps its keys and nesting."""
    results = results_of(output)
    if not results:
        raise Error(f"the module returns {type(output).__name__}, but must return tensors")
    if isinstance(output, tuple | list):  # the stock exporter refuses a named tuple
        items = [_without_objects(item) for item in output if results_of(item)]
        return items if isinstance(output, list) else tuple(items)
    if type(output) is not dict and list(map(id, results)) == list(map(id, tree_leaves(output))):
        return output
    if isinstance(output, Mapping):
        return {key: _without_objects(value) for key, value in output.items() if results_of(value)}
    if dataclasses.is_dataclass(output):
        return _without_objects({field.name: getattr(output, field.name) for field in dataclasses.fields(output)})
    return tuple(results)


def _lower(captured: Any) -> tuple[bytes, Any]:
    edge = to_edge(captured, compile_config=EdgeCompileConfig(_check_ir_validity=False))
    _copy_moved_state(edge.exported_program())
    signature = edge.exported_program().graph_signature
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Mutation on a buffer")  # that it has no first value, which it gets later
        return edge.to_executorch(ExecutorchBackendConfig(emit_mutable_buffer_names=True)).buffer, signature


def _copy_moved_state(edge: Any) -> None:
    """The stock exporter takes a buffer's new value that is another buffer for the same one, and stores nothing."""
    output = edge.graph.output_node()
    results = list(output.args[0])
    for at, spec in enumerate(edge.graph_signature.output_specs):
        if spec.target and results[at].op == "placeholder":
            with edge.graph.inserting_before(output):
                copy = edge.graph.call_function(edge_operators.edge.aten.clone.default, (results[at],))
            copy.meta["val"] = results[at].meta["val"].clone()
            results[at], spec.arg = copy, TensorArgument(copy.name)
    output.args = (tuple(results),)
    edge.graph_module.recompile()


def _set_first_values(method: Method, subject: Subject) -> None:
    """State that starts at zero, such as a cache, takes no room in the file."""
    tensors = subject.every_name()
    for state in (each for each in method.tensors() if each.state):
        if state.name not in tensors:
            raise Error(f"forward changes {state.name!r}, which is not a buffer: make it one with register_buffer")
        first = to_array(tensors[state.name])
        state.data = first if first.reshape(-1).view("uint8").any() else None
