"""Functions that are traced as simpler ones, so that autograd derives a backward pass that Pteron can run."""

from collections.abc import Callable
from typing import Any

import torch
from torch._decomp import decompositions
from torch.nn import functional

from ..errors import Error
from .ctc import ctc_loss
from .readings import Readings
from .recurrent import one_layer


def _one_hot(tensor: Any, num_classes: int = -1) -> Any:
    if num_classes < 0:
        raise Error("one_hot takes its width from the values of the examples: give it num_classes")
    return tensor.new_zeros(*tensor.shape, num_classes).scatter(-1, tensor.unsqueeze(-1), 1)


def _embedding(input: Any, weight: Any, **options: Any) -> Any:
    """A sparse gradient has the same values as a dense one."""
    return functional.embedding(input, weight, **options | {"sparse": False})


def _embedding_bag(input: Any, weight: Any, offsets: Any, mode: str, per_sample_weights: Any, **options: Any) -> Any:
    if options["scale_grad_by_freq"]:
        raise Error("an embedding bag with scale_grad_by_freq cannot be exported: turn that off")
    indices, padding = input.reshape(-1), options["padding_idx"]
    if input.dim() == 2:
        starts, count = torch.arange(len(input)) * input.shape[1], len(input)
    else:
        starts, count = offsets.long(), len(offsets) - options["include_last_offset"]
    bags = torch.searchsorted(starts, torch.arange(len(indices)), right=True) - 1
    if padding is not None:
        bags = bags.masked_fill(indices == padding % len(weight), count)  # a spare bag, which is dropped
    rows = functional.embedding(indices, weight, max_norm=options["max_norm"], norm_type=options["norm_type"])
    if per_sample_weights is not None:
        rows = rows * per_sample_weights.reshape(-1, 1)
    empty, places = rows.new_zeros(count + 1, weight.shape[1]), bags[:, None].expand_as(rows)
    if mode == "max":
        return _bag_maxima(rows, places, empty)[:count]
    sums = empty.scatter_add(0, places, rows)
    if mode == "mean":
        sums = sums / rows.new_zeros(count + 1).scatter_add(0, bags, rows.new_ones(len(rows))).clamp(min=1)[:, None]
    return sums[:count]


def _bag_maxima(rows: Any, places: Any, empty: Any) -> Any:
    """The first of equal rows gets the whole gradient, and an empty bag is zero."""
    largest = empty.scatter_reduce(0, places, rows.detach(), "amax", include_self=False)
    ranks = torch.where(rows < largest.gather(0, places), len(rows), torch.arange(len(rows))[:, None])
    winners = torch.full(empty.shape, len(rows)).scatter_reduce(0, places, ranks, "amin")
    return functional.pad(rows, (0, 0, 0, 1)).gather(0, winners)


def _recurrent(function: Callable[..., Any]) -> Callable[..., Any]:
    """A layer at a time, which is one call if it can be. PyTorch's own decomposition would leave out the dropout."""

    def layer_by_layer(x: Any, hidden: Any, weights: Any, *options: Any) -> Any:
        if torch.is_tensor(hidden) and not hidden.is_floating_point():
            raise Error("a packed sequence has no fixed shape: give the layer the padded batch, and mask its output")
        has_biases, layers, p, train, bidirectional, batch_first = options
        states = [hidden] if torch.is_tensor(hidden) else list(hidden)
        x, share, ends = x.transpose(0, 1) if batch_first else x, len(weights) // layers, []
        for layer in range(layers):
            starts, own = [state.chunk(layers)[layer] for state in states], weights[layer * share : (layer + 1) * share]
            x = functional.dropout(x, p) if layer and p and train else x
            x, *end = one_layer(function, x, starts, own, has_biases) or function(
                x,
                starts[0] if torch.is_tensor(hidden) else starts,
                own,
                has_biases,
                1,
                0.0,
                train,
                bidirectional,
                False,
            )
            ends.append(end)
        return x.transpose(0, 1) if batch_first else x, *map(torch.cat, zip(*ends, strict=True))

    return layer_by_layer


def _cdist(x1: Any, x2: Any, p: float = 2.0, compute_mode: Any = None) -> Any:
    return torch.linalg.vector_norm(x1.unsqueeze(-2) - x2.unsqueeze(-3), p, dim=-1)


def _pdist(input: Any, p: float = 2.0) -> Any:
    first, second = torch.triu_indices(len(input), len(input), 1)
    return torch.linalg.vector_norm(input[first] - input[second], p, dim=-1)


def _grid_sample(input: Any, grid: Any, mode: str, padding_mode: str, align_corners: bool | None) -> Any:
    if input.dim() != 4:
        return functional.grid_sample(input, grid, mode, padding_mode, align_corners)
    modes = ("bilinear", "nearest", "bicubic").index(mode), ("zeros", "border", "reflection").index(padding_mode)
    return decompositions._grid_sampler_2d(input, grid, *modes, bool(align_corners))


_SUBSTITUTES: dict[Any, Callable[..., Any]] = {
    functional.ctc_loss: ctc_loss,
    functional.embedding: _embedding,
    functional.embedding_bag: _embedding_bag,
    functional.grid_sample: _grid_sample,
    functional.one_hot: _one_hot,
    functional.pdist: _pdist,
    torch.cdist: _cdist,
    **{function: _recurrent(function) for function in (torch.lstm, torch.gru, torch.rnn_tanh, torch.rnn_relu)},
}

# These read a tensor's memory with no operator.
_READERS = (torch.Tensor.tolist, torch.Tensor.numpy, torch.Tensor.__array__)


class Substitutes(torch.overrides.TorchFunctionMode):  # type: ignore[misc]
    def __init__(self, readings: Readings) -> None:
        super().__init__()
        self._readings = readings

    def __torch_function__(self, function: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if function in _READERS:
            self._readings.note(args[:1])
        return _SUBSTITUTES.get(function, function)(*args, **kwargs or {})
