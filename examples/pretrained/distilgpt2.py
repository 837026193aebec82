"""Continue a text with distilbert/distilgpt2 (Apache-2.0), and compare each step with PyTorch.

The program takes one token a call, and keeps its cache of keys and values as state.

python examples/pretrained/distilgpt2.py distilgpt2.pte
"""

import sys
from pathlib import Path

import numpy as np
import torch
from executorch.exir import to_edge
from transformers import AutoModelForCausalLM, AutoTokenizer

import pteron

NAME = "distilbert/distilgpt2"
PROMPT, NEW_TOKENS, CONTEXT = "The smallest computer in the world is", 16, 128


class Step(torch.nn.Module):
    """The scores of the token that follows `token`, which is at `position`."""

    def __init__(self, model: torch.nn.Module) -> None:
        super().__init__()
        self.body, self.head, self.heads = model.transformer, model.lm_head, model.config.n_head
        for layer in range(model.config.n_layer):
            for name in f"keys{layer}", f"values{layer}":
                self.register_buffer(name, torch.zeros(1, self.heads, CONTEXT, model.config.n_embd // self.heads))

    def forward(self, token: torch.Tensor, position: torch.Tensor) -> torch.Tensor:
        x = self.body.wte(token) + self.body.wpe(position)
        visible = (torch.arange(CONTEXT) <= position)[None]
        for layer, block in enumerate(self.body.h):
            query, key, value = block.attn.c_attn(block.ln_1(x)).view(3, 1, self.heads, 1, -1)
            keys, values = self.get_buffer(f"keys{layer}"), self.get_buffer(f"values{layer}")
            keys[:, :, position], values[:, :, position] = key, value
            mixed = torch.nn.functional.scaled_dot_product_attention(query, keys, values, visible)
            x = x + block.attn.c_proj(mixed.reshape(1, -1))
            x = x + block.mlp(block.ln_2(x))
        return self.head(self.body.ln_f(x))[0]


def main(path: Path) -> None:
    tokenizer = AutoTokenizer.from_pretrained(NAME)
    model = AutoModelForCausalLM.from_pretrained(NAME).eval().requires_grad_(False)
    exported = torch.export.export(Step(model).eval(), (torch.tensor([0]), torch.tensor([0])))
    path.write_bytes(to_edge(exported).to_executorch().buffer)

    program = pteron.load(path)
    tokens, scores = tokenizer.encode(PROMPT), []
    for position in range(len(tokens) + NEW_TOKENS - 1):
        scores += program.run([tokens[position]], [position])
        if position == len(tokens) - 1:
            tokens.append(int(scores[-1].argmax()))

    expected = model(torch.tensor([tokens[:-1]])).logits[0].numpy()
    print(tokenizer.decode(tokens))
    print(f"largest difference from PyTorch: {np.abs(scores - expected).max():.1e}")
    np.testing.assert_allclose(scores, expected, atol=1e-3)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
