"""The cases that the scripts in .ci read: a JSON file of calls, whose arrays are in a .npz."""

from pteron.dtypes import BFLOAT16


def decode(entry, arrays):
    """An input or an output of a call. A bfloat16 array is stored as its bits."""
    if "value" in entry:
        return entry["value"]
    array = arrays[entry["array"]]
    return array.view(BFLOAT16) if entry["dtype"] == "bfloat16" else array
