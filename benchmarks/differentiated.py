"""The memory that a differentiated program plans, beside the same network exported for training from PyTorch.

python benchmarks/differentiated.py [NAME ...]
"""

import sys

import networks
import torch
from exports import exported
from timing import print_header, print_row

import pteron
from pteron.compiler.costs import costs

NAMES = "autoencoder", "ds_cnn", "resnet8"
TRAINED = {"all layers": (), "biases": ("*bias",)}


def planned(program: bytes, train: tuple[str, ...] = ()) -> int:
    return costs(pteron.optimize(program, target="dsp", train=train))["forward"].planned_bytes


def main() -> None:
    print_header("Network", "Trained", "Differentiated", "Exported", "Ratio")
    for name in sys.argv[1:] or NAMES:
        network, inputs = networks.build(name)
        target = network(*inputs).detach()
        training = pteron.export.training(network, torch.nn.functional.mse_loss, inputs, target, check=False)
        for label, patterns in TRAINED.items():
            ours = planned(pteron.differentiate(exported(name, "pte"), "squared_error", patterns))
            theirs = planned(training, patterns)
            print_row(name, label, ours, theirs, ours / theirs)


if __name__ == "__main__":
    main()
