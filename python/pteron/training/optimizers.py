"""The settings of each update rule, with the names and defaults of `torch.optim`. The rules themselves are in C."""

import math
from dataclasses import dataclass, fields
from typing import Any

from ..errors import Error
from ..native import lib


def require_setting(name: str, value: float, below: float = math.inf) -> float:
    try:
        is_in_range = 0 <= value < below
    except (TypeError, ValueError):
        raise Error(f"{name} is {value!r}, but must be a number") from None
    if not is_in_range:
        raise Error(f"{name} is {value}, but must be at least 0" + (f" and below {below}" if below < math.inf else ""))
    return float(value)


def moment_count(settings: dict[str, Any]) -> int:
    """The floats of state for each weight, given the fields of a `pt_optimizer`."""
    return int(settings["momentum"] != 0) if settings["rule"] == lib.PT_SGD else 2


@dataclass
class Optimizer:
    def __setattr__(self, name: str, value: Any) -> None:
        """A setting that the rule lacks would be ignored, so it is refused. A subclass may have more attributes."""
        if type(self) in (SGD, Adam, AdamW) and not hasattr(self, name):
            known = ", ".join(field.name for field in fields(self))
            raise Error(f"{type(self).__name__} has no setting {name!r}, but has {known}")
        super().__setattr__(name, value)


@dataclass
class SGD(Optimizer):
    lr: float = 1e-3
    momentum: float = 0.0
    dampening: float = 0.0
    weight_decay: float = 0.0
    nesterov: bool = False

    def _fields(self) -> dict[str, Any]:
        if self.nesterov and (not self.momentum or self.dampening):
            raise Error("nesterov needs a momentum, and no dampening")
        require_setting("the size of dampening", abs(self.dampening))
        return {
            "rule": lib.PT_SGD,
            "learning_rate": require_setting("lr", self.lr),
            "weight_decay": require_setting("weight_decay", self.weight_decay),
            "momentum": require_setting("momentum", self.momentum),
            "dampening": self.dampening,
            "nesterov": bool(self.nesterov),
        }


@dataclass
class Adam(Optimizer):
    lr: float = 1e-3
    betas: tuple[float, float] = (0.9, 0.999)
    eps: float = 1e-8
    weight_decay: float = 0.0

    def _fields(self) -> dict[str, Any]:
        try:
            beta1, beta2 = self.betas
        except (TypeError, ValueError):
            raise Error(f"betas is {self.betas!r}, but must be two numbers") from None
        if beta1 == beta2 == self.eps == 0:  # C takes that to mean the defaults
            raise Error("eps must be above 0 if both betas are 0")
        return {
            "rule": lib.PT_ADAM,
            "learning_rate": require_setting("lr", self.lr),
            "weight_decay": require_setting("weight_decay", self.weight_decay),
            "beta1": require_setting("a beta", beta1, below=1),
            "beta2": require_setting("a beta", beta2, below=1),
            "epsilon": require_setting("eps", self.eps),
        }


@dataclass
class AdamW(Adam):
    weight_decay: float = 1e-2

    def _fields(self) -> dict[str, Any]:
        return {**super()._fields(), "rule": lib.PT_ADAMW}
