"""Named weights in files that others read: .ptd for ExecuTorch, and safetensors for `load_state_dict`."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, replace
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


@dataclass(frozen=True)
class Weights:
    live: Mapping[str, Array]  # views of the state as it is now
    given: Mapping[str, Tensor]  # every named tensor as it was exported, frozen ones too
    aliases: Mapping[str, str]  # from each further name of a tied tensor to its name in the program

    def save(self, path: str | os.PathLike[str]) -> None:
        from safetensors.numpy import save as safetensors_bytes

        now = {name: replace(tensor, data=self.live.get(name, tensor.data)) for name, tensor in self.given.items()}
        now |= {alias: now[name] for alias, name in self.aliases.items() if name in now}
        if _is_ptd(path):
            content = formats.write_data(dict(sorted(now.items())))
        else:
            content = safetensors_bytes({name: np.asarray(tensor.data, order="C") for name, tensor in now.items()})
        write_atomically(path, content)

    def load(self, path: str | os.PathLike[str]) -> None:
        """Fill the state, or else change nothing."""
        stored = self._read(path)
        if missing := [name for name in self.live if name not in stored]:
            raise Error(f"{path} lacks {', '.join(map(repr, missing))}; it has {', '.join(map(repr, stored))}")
        for name, view in self.live.items():
            found, needed = type_text(stored[name].dtype, stored[name].shape), type_text(view.dtype, view.shape)
            if found != needed:
                raise Error(f"{name!r} is {found} in {path}, but must be {needed}")
        for name in sorted((self.given.keys() & stored.keys()) - self.live.keys()):
            if stored[name].tobytes() != np.asarray(self.given[name].data).tobytes():
                raise Error(f"{name!r} is frozen in the program, but {path} has other values for it")
        for name, view in self.live.items():
            view[...] = stored[name]

    def _read(self, path: str | os.PathLike[str]) -> dict[str, Array]:
        """The file's arrays, with each tied one under its name in the program."""
        entries = formats.read_data(contents(path)) if _is_ptd(path) else read_safetensors(path)
        stored = {name: entry for name, entry in entries.items() if isinstance(entry, np.ndarray)}
        for alias, name in self.aliases.items():
            if alias in stored and not _is_same(stored.setdefault(name, stored[alias]), stored[alias]):
                raise Error(f"{alias!r} is tied to {name!r} in the program, but {path} has different values for them")
        return stored


def _is_same(one: Array, other: Array) -> bool:
    return (one.dtype, one.shape, one.tobytes()) == (other.dtype, other.shape, other.tobytes())
