"""Write sensor.pte, a model with the custom operator of kernels.c. It needs the `torch` extra."""

from pathlib import Path

import torch
from executorch.exir import to_edge

# The exporter traces the functional form, and the program calls the `.out` form.
library = torch.library.Library("sensor", "DEF")
library.define("deadband(Tensor self, float width) -> Tensor")
library.define("deadband.out(Tensor self, float width, *, Tensor(a!) out) -> Tensor(a!)")
library.impl("deadband", lambda x, width: torch.where(x.abs() <= width, 0, x), "CompositeExplicitAutograd")


class Sensor(torch.nn.Module):
    def forward(self, signal, gain):
        return torch.ops.sensor.deadband(signal, 0.5) * gain


program = torch.export.export(Sensor(), (torch.randn(4, 8), torch.randn(4, 8)))
Path("sensor.pte").write_bytes(to_edge(program).to_executorch().buffer)
