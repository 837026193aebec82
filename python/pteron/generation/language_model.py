"""Feed tokens to a program in the way that its exporter expects.

forward(tokens[1, n], start[1])         export_llm
forward(tokens[1, n], positions[n])     transformers and optimum-executorch
forward(tokens[1, n])                   no cache, so each call takes the whole text

The first output has the scores of the next token: after the last of these tokens, or after each of them.
"""

import math
import weakref
from collections.abc import Sequence
from typing import TypeGuard

import numpy as np

from .. import formats
from ..dtypes import Array, kind
from ..errors import ArgumentError, Error
from ..ir.graph import Operand, Tensor
from ..runner.inputs import declared_text
from ..runner.program import Program

_LONGEST_PIECE = 128  # longer ones are hardly faster, and touch more memory

# Whose text is in each program's cache.
_OWNERS: "weakref.WeakKeyDictionary[Program, object]" = weakref.WeakKeyDictionary()


class ContextFullError(Error):
    pass


class LanguageModel:
    def __init__(self, program: Program) -> None:
        self._program, self._identity = program, object()
        engine = program._engine("forward")
        _check_signature(engine.declared, engine.returned)
        self._tokens: Tensor = engine.declared[0]
        self._positions: Tensor | None = engine.declared[1] if len(engine.declared) == 2 else None
        self._text: list[int] = []
        self.vocabulary_size: int = engine.returned[0].shape[-1]
        self.stop_tokens = self._metadata("get_eos_ids", "get_eos_id")
        longest = self._tokens.shape[1]
        stated = self._metadata("get_max_context_len", "get_max_seq_len")
        self.context = longest if self._positions is None else stated[0] if stated else None
        self.piece = longest if self._positions is None else max(min(longest, _LONGEST_PIECE, *self._windows()), 1)

    def _metadata(self, *names: str) -> list[int]:
        """The numbers that these methods return, if the program has them."""
        outputs = [x for name in names if name in self._program.methods for x in self._program.run(method=name)]
        return [int(number) for x in map(np.ravel, outputs) if x.dtype.kind in "iu" for number in x]

    def _windows(self) -> list[int]:
        """A piece that is longer than a sliding window overwrites keys that its first tokens need.

        export_llm does not state its windows. Each is a ring of twice its size, with the position of each slot.
        """
        operators = formats.summary(self._program._program)["forward"].operators
        has_ring = any(name.startswith("aten::remainder") for name in operators)
        tensors = self._program._model.methods["forward"].tensors() if has_ring else []
        rings = [x.shape[0] for x in tensors if x.state and x.dtype == np.int64 and len(x.shape) == 1]
        return [*self._metadata("sliding_window"), *(slots // 2 for slots in rings)]

    def check_prompt(self, tokens: Sequence[int]) -> None:
        if not tokens:
            raise Error("the prompt has no tokens")
        if max(tokens) >= self.vocabulary_size:
            problem = f"the prompt has token {max(tokens):,}, but the model knows only {self.vocabulary_size:,} tokens"
            raise Error(f"{problem}: use the tokenizer that it was trained with")
        if self.context is not None and len(tokens) > self.context:
            raise Error(f"the prompt has {len(tokens):,} tokens, but the model's context holds {self.context:,}")

    def start(self) -> None:
        """Begin a new text."""
        _OWNERS[self._program] = self._identity
        self._program.reset()
        self._text = []

    def feed(self, tokens: Sequence[int]) -> Array:
        """Add to the text, and give the scores of the token after it."""
        if _OWNERS.get(self._program) is not self._identity:
            raise Error("the program has begun another text since this one: load it once for each that is under way")
        for first in range(0, len(tokens), self.piece):
            scores = self._feed_piece(tokens[first : first + self.piece])
        return scores

    def _feed_piece(self, tokens: Sequence[int]) -> Array:
        start, end = len(self._text), len(self._text) + len(tokens)
        if self.context is not None and end > self.context:
            raise _full(start, end)
        try:
            if self._positions is None:
                scores = self._run_whole([*self._text, *tokens])
            else:
                scores = self._run_cached(tokens, _positions(self._positions, start, end))
        except ArgumentError as error:
            if not start:
                raise
            # Earlier calls worked and the tokens are known, so the position is at fault. Not every file states a limit.
            raise _full(start, end) from error
        self._text += tokens
        return scores.astype(np.float32, copy=False)

    def _run_cached(self, tokens: Sequence[int], positions: Array) -> Array:
        scores: Array = self._program.run(np.array([tokens], self._tokens.dtype), positions)[0]
        return scores.reshape(-1, self.vocabulary_size)[-1, :]

    def _run_whole(self, text: list[int]) -> Array:
        """A static input is padded. No token sees those after it."""
        padding = [] if self._tokens.dynamic else [0] * (self._tokens.shape[1] - len(text))
        scores: Array = self._program.run(np.array([text + padding], self._tokens.dtype))[0]
        return scores.reshape(-1, self.vocabulary_size)[-1 - len(padding), :]


def _positions(declared: Tensor, start: int, end: int) -> Array:
    if math.prod(declared.shape) == 1:
        return np.full(declared.shape, start, declared.dtype)
    return np.arange(start, end, dtype=declared.dtype).reshape(*declared.shape[:-1], -1)


def _full(start: int, end: int) -> ContextFullError:
    if end == start + 1:
        return ContextFullError(f"the model's context is full after {start:,} tokens")
    return ContextFullError(f"the prompt is too long: the model's context is full before {end:,} tokens")


def _is_row_of_integers(x: Operand) -> TypeGuard[Tensor]:
    return isinstance(x, Tensor) and x.dtype in (np.int32, np.int64) and math.prod(x.shape[:-1]) == 1


def _check_signature(inputs: list[Operand], outputs: list[Operand]) -> None:
    takes_tokens = len(inputs) in (1, 2) and all(map(_is_row_of_integers, inputs)) and len(inputs[0].shape) == 2
    scores = outputs[0] if outputs else None
    if not (takes_tokens and isinstance(scores, Tensor) and scores.shape and kind(scores.dtype) == "floating"):
        found = ", ".join(map(declared_text, inputs)) or "nothing"
        raise Error(
            f"forward takes {found}, so this is no language model that Pteron knows: "
            "it must take tokens [1, n] and, if it has a cache, their position, and give the next token's scores"
        )
    length = inputs[0].shape[1]
    can_be_padded = len(inputs) == 1 and math.prod(scores.shape[:-1]) == length
    if not (inputs[0].dynamic or length == 1 or can_be_padded):
        raise Error(f"forward takes exactly {length} tokens: export it for one token, or with a dynamic length")
