"""What the manifest's flag `shrinks` allows. The planner and its checkers all read it here."""

from ...ir.graph import Call, Tensor

_CHANNELS_LAST = (0, 2, 3, 1)


def shrinks_over(call: Call, source: Tensor) -> bool:
    """Whether the result, a smaller image, may start where `source` does.

    Each channel then keeps to its own bytes, and each output row ends before the first input row that is still unread.
    """
    result = call.result
    if not (call.has("shrinks") and call.is_fixed) or source.dynamic or result.dynamic:
        return False
    is_alike = source.dtype == result.dtype and source.order == result.order == _CHANNELS_LAST
    if not is_alike or source.shape[0] != 1 or source.shape[:2] != result.shape[:2]:
        return False
    is_smaller = result.shape[2] <= source.shape[2] and result.shape[3] <= source.shape[3]
    top, rows = call["padding"][:1], call["kernel_size"][:1]  # a damaged call may have neither
    return is_smaller and bool(top < rows)
