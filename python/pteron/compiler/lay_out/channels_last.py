"""Keep images channels-last between the operators that are fastest that way. Only dim orders change, never shapes.

    a = ir::convolution(x)                      a = ir::convolution(x)              channels-last
    b = leaky_relu(a)                   ->      b = leaky_relu(a)                   channels-last
    y = ir::linear(view of b, w)                y = ir::linear(view of b, w with its terms permuted)

On a host the order also spreads backwards, up to the permutations that turn tokens into images. Those become views.
A tensor whose order cannot change (an input, an output, state, a dynamic view) gets a copy in the other order.
"""

import math
from itertools import product

from ...ir.graph import Call, Tensor, View, reads, tensors_in, writes
from ...ir.rewriter import Rewriter, new_call, new_constant, with_arguments
from ..layers import CONVOLUTION, LINEAR, QUANTIZED_LINEAR
from ..options import Options

_COMPUTING_FAMILIES = ("activation", "arithmetic", "convolution", "normalization", "resampling", "unary")
_PLANAR = "aten::convolution.out"  # it is slow on channels-last images
_PERMUTE = "aten::permute_copy.out"
_FEW_CHANNELS = 4  # a dense convolution reads so many planes as fast as they lie

_Order = tuple[int, ...]
_Linears = tuple[str, ...]  # the operators whose weights may have their terms permuted


def run(graph: Rewriter, options: Options) -> None:
    _lay_out(graph, options.processor.has_caches, (LINEAR, QUANTIZED_LINEAR))


def keeping_weights(graph: Rewriter, options: Options) -> None:
    """For training, where a gradient reads the weight of a float layer in the order that it came in."""
    _lay_out(graph, options.processor.has_caches, (QUANTIZED_LINEAR,))


def keeping_all_weights(graph: Rewriter, options: Options) -> None:
    """For a quantized program whose weights are about to be named and trained."""
    _lay_out(graph, options.processor.has_caches, ())


def _lay_out(graph: Rewriter, has_caches: bool, linears: _Linears) -> None:
    for call in list(graph.calls()):
        if call not in graph.position:
            continue
        if call.has("channels_last"):
            _serve(graph, call, has_caches, linears)
        elif call.op == _PLANAR and has_caches:
            _restore_planes(graph, call)
        elif follows_its_inputs(call):
            _follow(graph, call, has_caches, linears)


def follows_its_inputs(call: Call) -> bool:
    """Whether it is fastest when its results lie as its inputs do."""
    return call.has("elementwise") or call.has("keeps_order")


def _follow(graph: Rewriter, call: Call, has_caches: bool, linears: _Linears) -> None:
    sources = tensors_in(reads(call))
    ranks = {len(x.shape) for x in sources if x.order == order_of(x) and not is_either_order(x)}
    results = [x for x in tensors_in(writes(call)) if len(x.shape) in ranks]
    has_followed = [_reorder(graph, result, linears) for result in results]
    for x in sources if has_caches and any(has_followed) else ():
        if len(x.shape) in ranks:
            _pull(graph, x, linears)


def order_of(image: Tensor) -> _Order:
    """Channels-last."""
    return (*(dim for dim in range(len(image.shape)) if dim != 1), 1)


def is_either_order(image: Tensor) -> bool:
    return len(image.shape) < 3 or image.shape[1] == 1 or math.prod(image.shape[2:]) == 1


def lies_channels_last(image: Tensor) -> bool:
    if len(image.shape) < 3:
        return True
    found, wanted = ([dim for dim in order if image.shape[dim] > 1] for order in (image.order, order_of(image)))
    return found == wanted


def _reads_any_order(call: Call, has_caches: bool) -> bool:
    is_dense = call.op == CONVOLUTION and call["groups"] == 1
    return is_dense and (call["input"].shape[1] <= _FEW_CHANNELS or not has_caches)


def _serve(graph: Rewriter, call: Call, has_caches: bool, linears: _Linears) -> None:
    before, after, copies = [], [], {}
    for name in call.operator.flags["channels_last"].split(","):
        image = call[name]
        if image is None or (name == "input" and _reads_any_order(call, has_caches)):
            continue
        if has_caches and image not in writes(call):
            _pull(graph, image, linears)
        is_cheap = image in writes(call) or not _is_slow_to_reorder(graph, image, has_caches)
        if is_cheap and _reorder(graph, image, linears):
            continue
        copies[name] = copy = Tensor(image.dtype, image.shape, order_of(image), image.dynamic)
        copy.quantization = image.quantization
        if image in writes(call):
            after.append(new_call("aten::clone.out", copy, out=image))
        else:
            before.append(new_call("aten::clone.out", image, out=copy))
    if copies:
        graph.replace(call, *before, with_arguments(call, **copies), *after)


def _is_slow_to_reorder(graph: Rewriter, image: Tensor, has_caches: bool) -> bool:
    """Whether a host would rather copy the image than have its producer write across the planes that it reads."""
    producer = graph.producer(image)
    computes = producer is not None and producer.operator.family in _COMPUTING_FAMILIES
    return has_caches and computes and not lies_channels_last(image)


def _restore_planes(graph: Rewriter, call: Call) -> None:
    image = call["input"]
    if graph.producer(image) and image.order == order_of(image) and not is_either_order(image):
        planes = Tensor(image.dtype, image.shape, dynamic=image.dynamic)
        graph.replace(call, new_call("aten::clone.out", image, out=planes), with_arguments(call, input=planes))


def _pull(graph: Rewriter, image: Tensor, linears: _Linears) -> None:
    """Make the image channels-last with all that it is computed from, if no call then has to transpose.

    That holds when each way back ends at a channels-last image, or at a permutation, which copies in any case.
    """
    found: dict[Tensor, None] = {}
    waiting = [image]
    while waiting:
        x = waiting.pop()
        if x in found or x.constant or lies_channels_last(x):
            continue
        root = graph.root(x)[0]
        producer = graph.producer(root)
        if producer is None or _new_orders(graph, x, linears) is None:
            return
        found[x] = None
        if follows_its_inputs(producer) and root.shape[:2] == x.shape[:2]:
            waiting += [each for each in tensors_in(reads(producer)) if len(each.shape) == len(root.shape)]
        elif producer.op != _PERMUTE:
            return
    for x in found:
        _reorder(graph, x, linears)


def _reorder(graph: Rewriter, image: Tensor, linears: _Linears) -> bool:
    """Make the image channels-last, with every view of its memory, if that can be done."""
    if lies_channels_last(image):
        return True
    orders = _new_orders(graph, image, linears)
    for alias, order in (orders or {}).items():
        if order is not None:
            alias.order = order
            continue
        for user in [user for user in graph.users[alias] if isinstance(user, Call)]:
            _permute_terms(graph, user, image.shape[1])
    return orders is not None


def _new_orders(graph: Rewriter, image: Tensor, linears: _Linears) -> dict[Tensor, _Order | None] | None:
    """The dim order of each view of an image that went channels-last, or None for one that is flattened for layers."""
    aliases = [x for x in tensors_in(graph.storage(image).members) if graph.writers[x] or graph.is_used(x)]
    if not graph.is_temporary(graph.root(image)[0]) or not all(_is_private(graph, x, image) for x in aliases):
        return None
    if len(aliases) > 1 and not all(alias.is_row_major for alias in aliases):
        return None
    orders = {alias: _order_as_view(graph, alias, image) for alias in aliases}
    flattened = [alias for alias, order in orders.items() if order is None]
    return orders if all(_feeds_only_linears(graph, alias, image, linears) for alias in flattened) else None


def _is_private(graph: Rewriter, alias: Tensor, image: Tensor) -> bool:
    """Whether it covers the image, and nothing depends on its order."""
    sees_memory = any(isinstance(user, Call) and user.has("sees_memory") for user in graph.users[alias])
    is_whole = alias.dtype == image.dtype and alias.nbytes == image.nbytes
    return is_whole and not (sees_memory or alias in graph.outputs or graph.is_rebound(alias))


def _order_as_view(graph: Rewriter, alias: Tensor, image: Tensor) -> _Order | None:
    """The order in which a row-major view has the image's channels innermost.

    It may cut the channels into several dimensions only to permute them, as a shuffle of channels or of pixels does.
    """
    shape, dims = alias.shape, range(len(alias.shape))
    calls = [node for node in (*graph.writers[alias], *graph.users[alias]) if isinstance(node, Call)]
    longest = len(shape) if all(call.op == _PERMUTE for call in calls) else 1
    for count, first in product(range(1, longest + 1), dims):
        channels = dims[first : first + count]
        if (math.prod(shape[:first]), math.prod(shape[first : first + count])) == image.shape[:2]:
            return (*(dim for dim in dims if dim not in channels), *channels)
    return None


def _feeds_only_linears(graph: Rewriter, rows: Tensor, image: Tensor, linears: _Linears) -> bool:
    def is_linear(user: object) -> bool:
        if not isinstance(user, Call) or user.op not in linears:
            return False
        return reads(user).count(rows) == 1 and user["input"] is rows

    is_flattened = rows.shape[-1:] == (math.prod(image.shape[1:]),) and graph.root(rows)[0] is not rows
    return is_flattened and all(isinstance(user, View) or is_linear(user) for user in graph.users[rows])


def _permute_terms(graph: Rewriter, linear: Call, channels: int) -> None:
    weight = linear["weight"].data
    permuted = weight.reshape(len(weight), channels, -1).swapaxes(1, 2).reshape(weight.shape)
    graph.replace(linear, with_arguments(linear, weight=new_constant(permuted)))
