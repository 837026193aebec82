"""Give each tensor a place in planned memory."""

from collections import Counter

from ..graph import SHARED_MEMORY, Model, Place, Tensor, View


def plan(model: Model) -> Model:
    """Set the places and memory sizes of `model`, and return it."""
    users = Counter(tensor for method in model.methods.values() for tensor in method.tensors())
    shared = [tensor for tensor, count in users.items() if tensor.state and count > 1]
    shared_size = _line_up(shared, SHARED_MEMORY)
    for method in model.methods.values():
        views = [node for node in method.nodes if isinstance(node, View)]
        skipped = {*shared, *(view.result for view in views)}
        own = [x for x in method.tensors() if not (x.constant or x.supplied or x in skipped)]
        method.memory = {1: _line_up(own, 1)} | ({SHARED_MEMORY: shared_size} if shared else {})
        for view in views:
            place = view.source.place
            view.result.place = place and Place(place.memory, place.offset + view.offset)
    return model


def _line_up(tensors: list[Tensor], memory: int) -> int:
    size = 0
    for tensor in tensors:
        tensor.place = Place(memory, size)
        size += tensor.nbytes + -tensor.nbytes % 16
    return size
