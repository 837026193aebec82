"""Give the channels that are sliced from a convolution's image their own memory. A view would tie the image to planes.

    a = ir::convolution(x, w)                   b = ir::convolution(x, first rows of w)
    b = view of a, up to channel 16     ->      c = ir::convolution(x, other rows of w)
    c = view of a, from channel 16 on

Where the convolution cannot be cut, each view becomes a `slice_copy`. Either way all can then be channels-last. This
is for hosts.
"""

from collections import defaultdict
from dataclasses import replace

import numpy as np

from ...ir.graph import Call, Tensor, View, reads, tensors_in, writes
from ...ir.rewriter import Rewriter, constant_data, new_call, new_constant, with_arguments
from ..layers import CONVOLUTION, per_feature
from ..options import Options
from .channels_last import follows_its_inputs


def run(graph: Rewriter, options: Options) -> None:
    images: set[Tensor] = set()  # those that will be channels-last if they can
    slices: dict[Tensor, list[View]] = defaultdict(list)
    for node in graph.walk() if options.processor.has_caches else ():
        if isinstance(node, View) and node.source in images:
            images.add(node.result)
            if _is_slice_of_channels(graph, node):
                slices[node.source].append(node)
        elif isinstance(node, Call) and _gives_images(node, images):
            images.update(tensors_in(writes(node)))
    for image, views in slices.items():
        parts = {span: Tensor(image.dtype, (1, len(span), *image.shape[2:])) for span in map(_channels_of, views)}
        (producer,) = graph.writers[image]
        assert isinstance(producer, Call)
        is_only_sliced = len(graph.users[image]) == len(views) and image not in graph.outputs
        if producer.op == CONVOLUTION and is_only_sliced and _can_cut(producer, list(parts), options.processor.lanes):
            graph.replace(producer, *(_part_of(producer, span, part) for span, part in parts.items()))
        else:  # right after the producer, since a view may lie in one branch of a condition
            copies = [_copy_of(image, span, part) for span, part in parts.items()]
            graph.replace(producer, replace(producer), *copies)
        for view in views:
            graph.replace(view, View(parts[_channels_of(view)], view.result))


def _gives_images(call: Call, images: set[Tensor]) -> bool:
    return call.op == CONVOLUTION or (follows_its_inputs(call) and not images.isdisjoint(reads(call)))


def _is_slice_of_channels(graph: Rewriter, view: View) -> bool:
    image, part = view.source, view.result
    if len(image.shape) < 3 or image.shape[0] != 1 or not 0 < part.nbytes < image.nbytes:
        return False
    plane = image.nbytes // image.shape[1]
    is_plain = image.is_row_major and part.dtype == image.dtype and graph.is_temporary(image)
    return is_plain and plane > image.dtype.itemsize and view.offset % plane == part.nbytes % plane == 0


def _channels_of(view: View) -> range:
    plane = view.source.nbytes // view.source.shape[1]
    return range(view.offset // plane, (view.offset + view.result.nbytes) // plane)


def _can_cut(layer: Call, spans: list[range], lanes: int) -> bool:
    """The parts must fill whole vectors, and repeat no work."""
    is_plain = layer["groups"] == 1 and layer["residual"] is None
    has_known_bias = layer["bias"] is None or constant_data(layer["bias"]) is not None
    is_cheap = all(len(span) % lanes == 0 for span in spans) and sum(map(len, spans)) <= layer.result.shape[1]
    return bool(is_plain and has_known_bias and is_cheap)


def _part_of(layer: Call, span: range, out: Tensor) -> Call:
    rows = {name: new_constant(np.asarray(x.data)[span.start : span.stop]) for name, x in per_feature(layer).items()}
    return with_arguments(layer, **rows, out=out)


def _copy_of(image: Tensor, span: range, out: Tensor) -> Call:
    return new_call("aten::slice_copy.Tensor_out", image, 1, span.start, span.stop, out=out)
