"""Copy the parts of a split image again, so that a chain of calls can run through the split.

    a = view of x, from channel 16 on       ->      a = slice_copy(x, 1, 16, 32)

The view needs the image in planes, where its rows do not lie together. With the copy, it can be channels-last.
"""

from ...ir.graph import View
from ...ir.rewriter import Rewriter, new_call
from ..options import Options


def run(graph: Rewriter, options: Options) -> None:
    views = [node for node in graph.walk() if isinstance(node, View) and graph.is_temporary(node.source)]
    for view in filter(_takes_channels, views):
        plane_bytes = view.source.nbytes // view.source.shape[1]
        start = view.offset // plane_bytes
        stop = start + view.result.shape[1]
        graph.replace(view, new_call("aten::slice_copy.Tensor_out", view.source, 1, start, stop, out=view.result))


def _takes_channels(view: View) -> bool:
    image, part = view.source, view.result
    if len(image.shape) != 4 or image.shape[0] != 1 or not 0 < part.nbytes < image.nbytes:
        return False
    is_alike = (image.dtype, image.shape[:1], image.shape[2:]) == (part.dtype, part.shape[:1], part.shape[2:])
    return is_alike and image.is_row_major and part.is_row_major and view.offset % (image.nbytes // image.shape[1]) == 0
