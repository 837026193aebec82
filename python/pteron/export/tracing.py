"""Record a module's forward and backward pass as one graph of ATen operators that change nothing in place."""

import copy
from collections.abc import Callable
from typing import Any, NamedTuple

import torch
from torch._decomp import core_aten_decompositions
from torch._dispatch.python import enable_python_dispatcher
from torch.fx.experimental.proxy_tensor import make_fx
from torch.nn import functional
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.utils._pytree import tree_leaves

from ..errors import Error

# Pteron has kernels for these, which need less memory than their decompositions.
_WHOLE = (
    "embedding_dense_backward",
    "native_batch_norm_backward",
    "native_group_norm_backward",
    "native_layer_norm_backward",
)
_CHANNEL_DROPOUTS = {functional.dropout1d: 1, functional.dropout2d: 2, functional.dropout3d: 3}


class Trace(NamedTuple):
    """The graph takes the module's tensors and then the examples. It returns the results and then the gradients."""

    graph: Any
    tensors: dict[str, Any]
    trained: list[str]
    unlisted: set[str]  # buffers that `state_dict` leaves out


class _PlainDropout(torch.overrides.TorchFunctionMode):  # type: ignore[misc]
    """Dropping whole channels becomes a product with ordinary dropout, which a prediction knows how to turn off."""

    def __torch_function__(self, function: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if function not in _CHANNEL_DROPOUTS:
            return function(*args, **kwargs or {})
        (x,), spatial = args, _CHANNEL_DROPOUTS[function]
        ones = torch.ones(*x.shape[:-spatial], *[1] * spatial, dtype=x.dtype)
        return x * functional.dropout(ones, kwargs["p"], kwargs["training"])


def trace(module: Any, loss: Callable[..., Any], inputs: tuple[Any, ...], targets: tuple[Any, ...]) -> Trace:
    module = copy.deepcopy(module).cpu()
    tensors = dict(module.named_parameters()) | dict(module.named_buffers())
    trained = [name for name, parameter in module.named_parameters() if parameter.requires_grad]
    if not trained:
        raise Error("the module has no parameter that requires a gradient")
    if not all(isinstance(example, torch.Tensor) for example in inputs + targets):
        raise Error("the example inputs and targets must be tensors")

    def step(*flat: Any) -> list[Any]:
        state, examples = dict(zip(tensors, flat, strict=False)), flat[len(tensors) :]
        with _PlainDropout():
            output = torch.func.functional_call(module, state, examples[: len(inputs)])
            value = loss(output, *examples[len(inputs) :])
        if not isinstance(value, torch.Tensor) or value.numel() != 1 or not value.requires_grad:
            raise Error("the loss must be one number, as a tensor that depends on the parameters")
        gradients = torch.autograd.grad(value, [state[name] for name in trained], materialize_grads=True)
        return [value, *(leaf for leaf in tree_leaves(output) if isinstance(leaf, torch.Tensor)), *gradients]

    def fresh(gradients: bool) -> list[Any]:
        state = [x.detach().clone().requires_grad_(gradients and name in trained) for name, x in tensors.items()]
        return state + [example.detach().cpu().contiguous().clone() for example in inputs + targets]

    table = {
        op: rule for op, rule in core_aten_decompositions().items() if op.name().removeprefix("aten::") not in _WHOLE
    }
    with torch.random.fork_rng([]), torch.enable_grad(), torch.backends.mkldnn.flags(False, allow_tf32=None):
        with enable_python_dispatcher(), sdpa_kernel(SDPBackend.MATH):
            recorded = make_fx(step)(*fresh(gradients=True))
        graph = make_fx(torch.func.functionalize(recorded), table)(*fresh(gradients=False))
    graph.graph.eliminate_dead_code()
    return Trace(graph, tensors, trained, tensors.keys() - module.state_dict().keys())
