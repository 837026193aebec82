"""What is being exported: a module, how it is called, and for training its loss."""

import contextlib
import dataclasses
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import torch
from torch.utils._pytree import tree_flatten, tree_leaves, tree_unflatten

from ..errors import Error
from .borrowing import borrowed


class Subject:
    """`examples` is the tensors among the inputs and then among the targets. Other arguments are fixed."""

    def __init__(self, module: Any, inputs: Any, loss: Callable[..., Any] | None = None, targets: Any = ()) -> None:
        if not isinstance(module, torch.nn.Module):
            raise Error(f"the module is {type(module).__name__}, but must be a torch.nn.Module")
        if any(isinstance(each, torch.jit.ScriptModule) and each.state_dict() for each in module.modules()):
            raise Error("the module has weights in TorchScript: export it as it was before it was scripted or traced")
        self.module, self.loss = module, loss
        self.has_targets = bool(tensors_of(_arguments(targets)))
        self._leaves, self._nesting = tree_flatten((_arguments(inputs), _arguments(targets)))
        if any(hasattr(leaf, "__array__") and not torch.is_tensor(leaf) for leaf in self._leaves):
            raise Error("the example inputs and targets must be tensors: convert an array with torch.from_numpy")
        self.examples = copies(tensors_of(self._leaves))
        self.trained = [name for name, tensor in self.tensors().items() if _is_trained(tensor)] if loss else []

    def borrowed(self) -> contextlib.AbstractContextManager[None]:
        return borrowed(self.module, self.loss)

    def tensors(self) -> dict[str, Any]:
        """The parameters and buffers as they are now, each under its first name. Those of the loss come last."""
        first: dict[int, tuple[str, Any]] = {}
        for name, tensor in self.every_name().items():
            first.setdefault(id(tensor), (name, tensor))
        return dict(first.values())

    def every_name(self) -> dict[str, Any]:
        found = _named(self.module, "")
        owner = getattr(self.loss, "__self__", self.loss)
        if isinstance(owner, torch.nn.Module):
            own = set(map(id, found.values()))
            prefix = "loss_" if any(name.startswith("loss.") for name in found) else "loss"
            found |= {name: tensor for name, tensor in _named(owner, prefix).items() if id(tensor) not in own}
        return found

    def modules(self) -> dict[str, Any]:
        """Those of the module and of the loss, by path."""
        of_loss = dict(self.loss.named_modules(prefix="loss")) if isinstance(self.loss, torch.nn.Module) else {}
        return of_loss | dict(self.module.named_modules())

    def arguments(self, examples: Sequence[Any]) -> Any:
        """The positional and the keyword arguments of the module, and those of the loss, around these tensors."""
        given = iter(examples)
        return tree_unflatten([next(given) if torch.is_tensor(leaf) else leaf for leaf in self._leaves], self._nesting)

    def forward(self, examples: Sequence[Any]) -> Any:
        (args, kwargs), _ = self.arguments(examples)
        return self.module(*args, **kwargs)

    def step(self, examples: Sequence[Any]) -> tuple[list[Any], list[Any]]:
        """The loss and the module's outputs, and the gradient of each trained parameter, or None if it has none."""
        assert self.loss
        parameters = [tensor for name, tensor in self.tensors().items() if name in self.trained]
        for parameter in parameters:
            parameter.grad = None
        first_node = torch.autograd._get_sequence_nr()
        _, (args, kwargs) = self.arguments(examples)
        output = self.forward(examples)
        value = self.loss(output, *args, **kwargs)
        if not torch.is_tensor(value) or value.numel() != 1 or not value.requires_grad:
            raise Error("the loss must be one number, as a tensor that depends on the parameters")
        _require_known_sources(value, parameters, first_node)
        value.backward()
        return [value, *tensors_of(output)], [parameter.grad for parameter in parameters]


def leaves(nested: Any) -> list[Any]:
    """PyTorch's own flattening, which also opens any dataclass."""
    found = []
    for leaf in tree_leaves(nested):
        is_record = dataclasses.is_dataclass(leaf) and not isinstance(leaf, type)
        found += leaves([getattr(leaf, field.name) for field in dataclasses.fields(leaf)]) if is_record else [leaf]
    return found


def tensors_of(nested: Any) -> list[Any]:
    return [leaf for leaf in leaves(nested) if torch.is_tensor(leaf)]


def copies(tensors: Sequence[Any]) -> list[Any]:
    with torch.inference_mode(False):
        return [tensor.detach().cpu().clone() for tensor in tensors]


def _arguments(examples: Any) -> tuple[tuple[Any, ...], dict[str, Any]]:
    if isinstance(examples, Mapping):
        return (), dict(examples)
    return tuple(examples) if isinstance(examples, tuple | list) else (examples,), {}


def _named(module: Any, prefix: str) -> dict[str, Any]:
    parameters = dict(module.named_parameters(prefix, remove_duplicate=False))
    return parameters | dict(module.named_buffers(prefix, remove_duplicate=False))


def _is_trained(tensor: Any) -> bool:
    return isinstance(tensor, torch.nn.Parameter) and tensor.requires_grad


def _require_known_sources(loss: Any, parameters: list[Any], first_node: int) -> None:
    """Gradients may flow only through what this step computed, and only to the parameters that it trains."""
    known, pending, seen = set(map(id, parameters)), [loss.grad_fn], {None}
    while pending:
        if (node := pending.pop()) in seen:
            continue
        seen.add(node)
        if isinstance(getattr(node, "variable", None), torch.nn.Parameter) and id(node.variable) not in known:
            raise Error(
                f"the loss depends on a parameter of shape {list(node.variable.shape)} that is not the module's. To "
                "train it, make the loss a torch.nn.Module that holds it. Otherwise call requires_grad_(False) on it"
            )
        if node._sequence_nr() < first_node:
            raise Error(
                f"the loss depends on a tensor that was computed before the step (by {node.name()}), and that would "
                "not follow the weights. Compute it in forward, or detach it"
            )
        pending += [source for source, _ in node.next_functions]
