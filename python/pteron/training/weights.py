"""Named weights in files that others read: .ptd for ExecuTorch, and safetensors for `load_state_dict`."""

import os
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np

from .. import formats
from ..dtypes import Array
from ..errors import Error
from ..files import contents, read_safetensors, write_atomically
from ..ir.graph import Tensor
from ..runner.inputs import type_text

SUFFIXES = (".ptd", ".safetensors")


def _is_ptd(path: str | os.PathLike[str]) -> bool:
    if (suffix := Path(path).suffix.lower()) not in SUFFIXES:
        raise Error(f"{path} must end in {' or '.join(SUFFIXES)}")
    return suffix == ".ptd"


def save(path: str | os.PathLike[str], live: Mapping[str, Array], given: Mapping[str, Tensor]) -> None:
    """`live` is the state as it is now, and `given` every named tensor as it was exported."""
    from safetensors.numpy import save as safetensors_bytes

    now = {name: replace(tensor, data=live.get(name, tensor.data)) for name, tensor in sorted(given.items())}
    if _is_ptd(path):
        write_atomically(path, formats.write_data(now))
    else:
        write_atomically(path, safetensors_bytes({name: np.asarray(x.data, order="C") for name, x in now.items()}))


def load(path: str | os.PathLike[str], live: Mapping[str, Array], given: Mapping[str, Tensor]) -> None:
    """Fill `live`, or else change nothing."""
    entries = formats.read_data(contents(path)) if _is_ptd(path) else read_safetensors(path)
    stored = {name: entry for name, entry in entries.items() if isinstance(entry, np.ndarray)}
    if missing := [name for name in live if name not in stored]:
        raise Error(f"{path} lacks {', '.join(map(repr, missing))}; it has {', '.join(map(repr, stored))}")
    for name, view in live.items():
        found, needed = type_text(stored[name].dtype, stored[name].shape), type_text(view.dtype, view.shape)
        if found != needed:
            raise Error(f"{name!r} is {found} in {path}, but must be {needed}")
    for name in sorted((given.keys() & stored.keys()) - live.keys()):
        if stored[name].tobytes() != np.asarray(given[name].data).tobytes():
            raise Error(f"{name!r} is frozen in the program, but {path} has other values for it")
    for name, view in live.items():
        view[...] = stored[name]
