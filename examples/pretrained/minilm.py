"""Search by meaning with sentence-transformers/all-MiniLM-L6-v2 (Apache-2.0), and compare with PyTorch.

python examples/pretrained/minilm.py minilm.pte
"""

import sys
from pathlib import Path

import numpy as np
import torch
from executorch.exir import to_edge
from transformers import AutoModel, AutoTokenizer

import pteron

NAME = "sentence-transformers/all-MiniLM-L6-v2"
QUESTION = "How can a neural network be made smaller?"
ANSWERS = [
    "Pruning and quantization shrink deep learning models.",
    "The train leaves at noon.",
    "Knead the dough for ten minutes.",
]


class Embedder(torch.nn.Module):
    """The mean of the tokens' vectors, scaled to length 1."""

    def __init__(self) -> None:
        super().__init__()
        self.encoder = AutoModel.from_pretrained(NAME, add_pooling_layer=False)

    def forward(self, tokens: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
        total = (self.encoder(tokens, mask).last_hidden_state * mask[..., None]).sum(1)
        return total * total.square().sum(1, keepdim=True).rsqrt()


def main(path: Path) -> None:
    batch = AutoTokenizer.from_pretrained(NAME)([QUESTION, *ANSWERS], padding=True, return_tensors="pt")
    inputs = batch.input_ids, batch.attention_mask

    model = Embedder().eval().requires_grad_(False)
    sizes = {0: torch.export.Dim("sentences", max=8), 1: torch.export.Dim("tokens", max=128)}
    path.write_bytes(to_edge(torch.export.export(model, inputs, dynamic_shapes=(sizes, sizes))).to_executorch().buffer)

    (vectors,) = pteron.load(path).run(*(tensor.numpy() for tensor in inputs))

    expected = model(*inputs).numpy()
    print(QUESTION)
    for answer, similarity in zip(ANSWERS, vectors[1:] @ vectors[0], strict=True):
        print(f"{similarity:6.2f}  {answer}")
    print(f"largest difference from PyTorch: {np.abs(vectors - expected).max():.1e}")
    np.testing.assert_allclose(vectors, expected, atol=1e-5)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
