"""The settings of each update rule, with the names and defaults of `torch.optim`. The rules themselves are in C."""

import math
from dataclasses import dataclass
from typing import Any

from ..errors import Error
from ..native import lib


def require_setting(name: str, value: float, below: float = math.inf) -> float:
    if not 0 <= value < below:
        raise Error(f"{name} is {value}, but must be at least 0" + (f" and below {below}" if below < math.inf else ""))
    return value


@dataclass
class SGD:
    lr: float = 1e-3
    momentum: float = 0.0
    dampening: float = 0.0
    weight_decay: float = 0.0
    nesterov: bool = False

    def _fields(self) -> dict[str, Any]:
        if self.nesterov and (not self.momentum or self.dampening):
            raise Error("nesterov needs a momentum, and no dampening")
        momentum = require_setting("momentum", self.momentum)
        return {"rule": lib.PT_SGD, "momentum": momentum, "dampening": self.dampening, "nesterov": self.nesterov}


@dataclass
class Adam:
    lr: float = 1e-3
    betas: tuple[float, float] = (0.9, 0.999)
    eps: float = 1e-8
    weight_decay: float = 0.0

    def _fields(self) -> dict[str, Any]:
        beta1, beta2 = (require_setting("a beta", beta, below=1) for beta in self.betas)
        return {"rule": lib.PT_ADAM, "beta1": beta1, "beta2": beta2, "epsilon": require_setting("eps", self.eps)}


@dataclass
class AdamW(Adam):
    weight_decay: float = 1e-2

    def _fields(self) -> dict[str, Any]:
        return {**super()._fields(), "rule": lib.PT_ADAMW}
