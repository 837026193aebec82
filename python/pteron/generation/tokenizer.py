"""Between text and tokens, by the files that Hugging Face keeps with a model."""

import codecs
import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from ..errors import Error
from ..files import contents

Messages = Sequence[Mapping[str, Any]]
Prompt = str | Messages

# Llama's stop tokens, which exporters and their recipes write for any model unless they are told otherwise.
_DEFAULT_STOP_TOKENS = {2, 128001, 128009}
_PARTIAL = "\N{REPLACEMENT CHARACTER}"  # what the first bytes of a character decode to


class Tokenizer:
    def __init__(self, path: Path, chat: bool) -> None:
        if not (find_spec("tokenizers") and find_spec("jinja2")):
            raise Error("generating text needs tokenizers and jinja2: install Pteron with its `generate` extra")
        file = path / "tokenizer.json" if path.is_dir() else path
        self._tokenizer = _read_tokenizer(file)
        config = _read_settings(file.with_name("tokenizer_config.json"))
        self._named_tokens = _named_tokens(_read_settings(file.with_name("special_tokens_map.json")) | config)
        self._generation = _read_settings(file.with_name("generation_config.json"))
        self._template = _template(file.with_name("chat_template.jinja"), config) if chat else None
        added = self._tokenizer.get_added_tokens_decoder()
        self._special = {token for token, entry in added.items() if entry.special}
        self.size: int = max(self._tokenizer.get_vocab_size(with_added_tokens=False), max(added, default=0) + 1)

    def encode(self, prompt: Prompt) -> list[int]:
        """A chat template writes the first token itself, where a model has one."""
        if self._template is not None:
            from .chat import render

            messages = [{"role": "user", "content": prompt}] if isinstance(prompt, str) else prompt
            text = render(self._template, messages, self._named_tokens)
        elif isinstance(prompt, str):
            text = prompt
        else:
            raise Error(f"with no chat template the prompt must be text, but it is {type(prompt).__name__}")
        try:
            return list(self._tokenizer.encode(text, add_special_tokens=self._template is None).ids)
        except Exception as error:  # the library raises no finer class
            raise Error(f"the tokenizer cannot encode the prompt: {error}") from None

    def stop_tokens(self, in_program: Iterable[int]) -> set[int]:
        """The program's and the tokenizer's own. An exporter's default counts only if it is a special token here."""
        stated = self._generation.get("eos_token_id")
        named = self._tokenizer.token_to_id(text) if (text := self._named_tokens.get("eos_token")) else None
        own = {token for token in (*(stated if isinstance(stated, list) else [stated]), named) if type(token) is int}
        return own | (set(in_program) - (_DEFAULT_STOP_TOKENS - self._special))

    def stream(self, prompt: list[int], tokens: Iterable[int]) -> Iterator[str]:
        """The text of the tokens as they come, in whole characters.

        A token's text can depend on the one before, as a leading space does. An answer in a chat is a text of its own.
        """
        shown = prompt if self._template is None else []
        waiting: list[int] = []
        for token in tokens:
            waiting.append(token)
            text = self._text_after(shown, waiting)
            if text and not text.endswith(_PARTIAL):
                yield text
                shown, waiting = waiting, []
        if text := self._text_after(shown, waiting).rstrip(_PARTIAL):
            yield text

    def _text_after(self, shown: list[int], tokens: list[int]) -> str:
        """Bytes that are not UTF-8 can spoil the text before them, which has been shown."""
        before, whole = self._tokenizer.decode(shown), self._tokenizer.decode(shown + tokens)
        return str(whole[len(before) :] if whole.startswith(before) else self._tokenizer.decode(tokens))


def _read_tokenizer(file: Path) -> Any:
    import tokenizers

    try:
        tokenizer = tokenizers.Tokenizer.from_buffer(bytes(contents(file)).removeprefix(codecs.BOM_UTF8))
    except ValueError as error:
        raise Error(f"{file} is not a tokenizer.json, which most models have on Hugging Face: {error}") from None
    tokenizer.no_truncation()
    tokenizer.no_padding()
    return tokenizer


def _read_text(file: Path) -> str:
    try:
        return str(contents(file), "utf-8-sig")
    except UnicodeDecodeError:
        raise Error(f"{file} is not UTF-8") from None


def _read_settings(file: Path) -> dict[str, Any]:
    """There are none if the file is missing."""
    try:
        settings = json.loads(_read_text(file)) if file.exists() else {}
    except (RecursionError, ValueError) as error:
        raise Error(f"{file} is not JSON: {error}") from None
    if not isinstance(settings, dict):
        raise Error(f"{file} must hold a JSON object")
    return settings


def _named_tokens(config: dict[str, Any]) -> dict[str, str]:
    """The text of `eos_token` and the like."""
    texts = {name: x.get("content") if isinstance(x, dict) else x for name, x in config.items()}
    return {name: text for name, text in texts.items() if name.endswith("_token") and isinstance(text, str)}


def _template(file: Path, config: dict[str, Any]) -> str | None:
    """It has a file of its own, or is in the configuration, where there may be several with names."""
    if file.exists():
        return _read_text(file)
    template = config.get("chat_template")
    if isinstance(template, list):
        defaults = [each for each in template if isinstance(each, dict) and each.get("name") == "default"]
        template = defaults[0].get("template") if defaults else template
    if template is not None and not isinstance(template, str):
        raise Error("the chat_template of tokenizer_config.json must be a text, or a list that has a default one")
    return template
