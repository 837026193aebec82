"""Train a tiny transformer on a short text, and save it as a 4-bit program that writes a character for each call.

    python examples/language_model/train.py [FOLDER]

The text is "The Zen of Python" by Tim Peters, which is in the public domain. The model learns it by heart.
"""

import codecs
import contextlib
import sys
from pathlib import Path

import tokenizers
import torch
from torch import nn
from torch.nn import functional

import pteron

VOCABULARY, CONTEXT = 128, 96  # a token is an ASCII character
WIDTH, HIDDEN, HEADS, LAYERS = 64, 128, 4, 2
HEAD = WIDTH // HEADS
STEPS, BATCH = 400, 8


def rotated(x, cosines, sines):
    """Rotary position embedding."""
    first, second = x.chunk(2, -1)
    return x * cosines + torch.cat([-second, first], -1) * sines


class Layer(nn.Module):
    """All heads share one head of keys and values, which keeps the cache small."""

    def __init__(self):
        super().__init__()
        self.attention_norm, self.hidden_norm = nn.RMSNorm(WIDTH, 1e-5), nn.RMSNorm(WIDTH, 1e-5)
        self.project, self.mix = nn.Linear(WIDTH, WIDTH + 2 * HEAD), nn.Linear(WIDTH, WIDTH)
        self.hidden = nn.Sequential(nn.Linear(WIDTH, HIDDEN), nn.ReLU(), nn.Linear(HIDDEN, WIDTH))
        self.register_buffer("keys", torch.zeros(1, 1, CONTEXT, HEAD))
        self.register_buffer("values", torch.zeros(1, 1, CONTEXT, HEAD))

    def forward(self, x, positions, angles, mask):
        heads = self.project(self.attention_norm(x)).unflatten(-1, (-1, HEAD)).transpose(1, 2)
        queries, keys, values = heads.split([HEADS, 1, 1], 1)
        queries, keys = rotated(queries, *angles), rotated(keys, *angles)
        if not self.training:
            keys, values = self.keys.index_copy_(2, positions, keys), self.values.index_copy_(2, positions, values)
        attended = functional.scaled_dot_product_attention(queries, keys, values, mask, enable_gqa=True)
        x = x + self.mix(attended.transpose(1, 2).flatten(2))
        return x + self.hidden(self.hidden_norm(x))


class Model(nn.Module):
    def __init__(self):
        super().__init__()
        self.embedding = nn.Embedding(VOCABULARY, WIDTH)
        self.layers = nn.ModuleList(Layer() for _ in range(LAYERS))
        self.scores = nn.Sequential(nn.RMSNorm(WIDTH, 1e-5), nn.Linear(WIDTH, VOCABULARY))
        angles = torch.outer(torch.arange(CONTEXT), 100 ** -torch.linspace(0, 1, HEAD // 2)).repeat(1, 2)
        self.register_buffer("cosines", angles.cos())
        self.register_buffer("sines", angles.sin())

    def forward(self, tokens, positions):
        x, angles = self.embedding(tokens), (self.cosines[positions], self.sines[positions])
        mask = torch.arange(CONTEXT) <= positions[:, None]
        for layer in self.layers:
            x = layer(x, positions, angles, mask)
        return self.scores(x)


def text():
    with contextlib.redirect_stdout(None):  # importing it prints it
        import this
    return codecs.decode(this.s, "rot13") + "\n"


def trained():
    torch.manual_seed(0)
    model, letters = Model(), torch.tensor(list(text().encode()))
    optimizer = torch.optim.AdamW(model.parameters())
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 1e-2, total_steps=STEPS)
    for _ in range(STEPS):
        windows = letters[(torch.randint(len(letters), (BATCH, 1)) + torch.arange(CONTEXT + 1)) % len(letters)]
        scores = model(windows[:, :-1], torch.arange(CONTEXT))
        loss = functional.cross_entropy(scores.transpose(1, 2), windows[:, 1:])
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        schedule.step()
    print(f"loss {loss.item():.3f}")
    return model.eval()


def main(folder):
    token, position = torch.zeros(1, 1, dtype=torch.long), torch.zeros(1, dtype=torch.long)
    exported = pteron.export.inference(trained(), (token, position))
    (folder / "zen.pte").write_bytes(pteron.quantize(exported, weights="int4").program)
    tokenizer = tokenizers.Tokenizer(tokenizers.models.BPE({chr(code): code for code in range(VOCABULARY)}, []))
    tokenizer.decoder = tokenizers.decoders.Fuse()
    tokenizer.save(str(folder / "tokenizer.json"), pretty=False)


if __name__ == "__main__":
    main(Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).parent)
