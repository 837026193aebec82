"""Text from a language model: `pteron.generate`. See docs/how-to/language-models.md."""

import os
import time
import warnings
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from ..errors import Error
from ..files import Source
from ..runner.program import Program, load
from .language_model import ContextFullError, LanguageModel
from .sampling import Sampler
from .tokenizer import Prompt, Tokenizer


class ContextFullWarning(UserWarning):
    """The text is cut short, since the model has no room for more."""


def generate(
    program: Program | Source,
    prompt: Prompt,
    tokenizer: str | os.PathLike[str],
    *,
    max_tokens: int | None = None,
    temperature: float = 0.0,
    top_p: float = 1.0,
    seed: int = 0,
    chat: bool = True,
) -> "Generation":
    """The model's answer, as an iterator of pieces of text. This needs the `generate` extra.

    `program` is what `pteron.load` returns or takes. It is reset first. `tokenizer` is a tokenizer.json or its folder.
    `prompt` is a text, or a list of messages that each have a "role" and a "content". It goes through the
    tokenizer's chat template, unless there is none or `chat` is false.
    At a `temperature` of 0 the likeliest token is taken. Above it, each is drawn from the likeliest tokens that
    together have the probability `top_p`, and `seed` starts the draws.
    """
    if max_tokens is not None and not (isinstance(max_tokens, int | np.integer) and max_tokens >= 1):
        raise Error(f"max_tokens is {max_tokens!r}, but must be a positive whole number")
    if not isinstance(tokenizer, str | os.PathLike):
        raise Error(f"the tokenizer is {type(tokenizer).__name__}, but must be the path of a tokenizer.json")
    sampler, vocabulary = Sampler(temperature, top_p, seed), Tokenizer(Path(tokenizer), chat)
    tokens = vocabulary.encode(prompt)
    model = LanguageModel(program if isinstance(program, Program) else load(program))
    model.check_prompt(tokens)
    return Generation(model, vocabulary, sampler, tokens, max_tokens)


class Generation(Iterator[str]):
    """The model runs as this is iterated. Its attributes say what has happened so far."""

    def __init__(
        self, model: LanguageModel, tokenizer: Tokenizer, sampler: Sampler, prompt: list[int], max_tokens: int | None
    ) -> None:
        self.prompt_tokens = prompt
        self.tokens: list[int] = []  # those that the model wrote, less the stop token
        self.ending: str | None = None  # "stop", "max_tokens" or "context"
        self.reading_speed: float | None = None  # in tokens a second, of the prompt
        self.writing_speed: float | None = None  # and of the calls after it
        self._model, self._sampler, self._max_tokens = model, sampler, max_tokens
        self._known = tokenizer.size  # a model may pad its vocabulary
        self._stop_tokens = tokenizer.stop_tokens(model.stop_tokens)
        self._text = tokenizer.stream(prompt, self._write())

    def __next__(self) -> str:
        return next(self._text)

    def _write(self) -> Iterator[int]:
        self._model.start()
        token, seconds = self._token_after(self.prompt_tokens)
        self.reading_speed = len(self.prompt_tokens) / seconds
        writing_seconds = 0.0
        while token not in self._stop_tokens:
            self.tokens.append(token)
            yield token
            if len(self.tokens) == self._max_tokens:
                self.ending = "max_tokens"
                return
            try:
                token, seconds = self._token_after([token])
            except ContextFullError as error:
                self.ending = "context"
                warnings.warn(str(error), ContextFullWarning, stacklevel=4)
                return
            writing_seconds += seconds
            self.writing_speed = len(self.tokens) / writing_seconds
        self.ending = "stop"

    def _token_after(self, tokens: list[int]) -> tuple[int, float]:
        """With the seconds that it took."""
        start = time.perf_counter()
        token = self._sampler.choose(self._model.feed(tokens)[: self._known])
        return token, time.perf_counter() - start
