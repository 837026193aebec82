"""Render a chat template as `transformers` does. It comes with a model, so it runs in Jinja's sandbox."""

import json
import time
from collections.abc import Mapping, Sequence
from typing import Any, NoReturn

from jinja2 import TemplateError, nodes
from jinja2.ext import Extension, loopcontrols
from jinja2.parser import Parser
from jinja2.sandbox import ImmutableSandboxedEnvironment

from ..errors import Error


class _GenerationTag(Extension):
    """`{% generation %}` marks the model's own turns for training, and changes no text."""

    tags = {"generation"}  # noqa: RUF012

    def parse(self, parser: Parser) -> list[nodes.Node]:
        next(parser.stream)
        return parser.parse_statements(("name:endgeneration",), drop_needle=True)


def _refuse(message: str) -> NoReturn:
    raise TemplateError(message)


def _to_json(value: Any, ensure_ascii: bool = False, **options: Any) -> str:
    """Jinja's own escapes HTML."""
    return json.dumps(value, ensure_ascii=ensure_ascii, **options)


def render(template: str, messages: Sequence[Mapping[str, Any]], named_tokens: Mapping[str, str]) -> str:
    """The conversation, up to where the model's answer begins."""
    is_list = isinstance(messages, list | tuple) and len(messages) > 0
    if not (is_list and all(isinstance(each, Mapping) and {"role", "content"} <= each.keys() for each in messages)):
        raise Error('the prompt must be a text, or a list of messages that each have a "role" and a "content"')
    extensions = loopcontrols, _GenerationTag
    environment = ImmutableSandboxedEnvironment(trim_blocks=True, lstrip_blocks=True, extensions=extensions)
    environment.filters["tojson"] = _to_json
    environment.globals.update(raise_exception=_refuse, strftime_now=time.strftime, tools=None, documents=None)
    try:
        return environment.from_string(template).render(named_tokens, messages=messages, add_generation_prompt=True)
    except Exception as error:  # a template is a program, and can fail in any way
        raise Error(f"the chat template fails: {error}") from None
