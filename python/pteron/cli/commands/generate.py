"""Write text with a language model.

pteron generate model.pte --tokenizer SmolLM2-135M-Instruct --prompt "What is the capital of France?"

The text goes to standard output as it is written, and the tokens a second to standard error.
"""

import argparse
import re
import sys
import warnings
from pathlib import Path

from ...generation import ContextFullWarning, Generation, generate
from .. import loading
from ..report import print_json, printable

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")  # all but tabs and new lines, since a terminal obeys them


def add_arguments(parser: argparse.ArgumentParser) -> None:
    loading.add_model(parser)
    parser.add_argument("--tokenizer", type=Path, required=True, metavar="PATH", help="a tokenizer.json or its folder")
    parser.add_argument("--prompt", required=True, metavar="TEXT")
    chat = parser.add_mutually_exclusive_group()
    chat.add_argument("--system", metavar="TEXT", help="a system message, for the chat template")
    chat.add_argument("--no-chat", action="store_true", help="continue the prompt as it is, with no chat template")
    parser.add_argument("--max-tokens", type=int, metavar="N", help="the most to write (default: until it stops)")
    parser.add_argument("--temperature", type=float, default=0.0, help="default: 0, which takes the likeliest token")
    parser.add_argument("--top-p", type=float, default=1.0, help="draw from the likeliest tokens with this probability")
    parser.add_argument("--seed", type=int, default=0, help="starts the draws")
    loading.add_loading(parser)


def run(args: argparse.Namespace) -> int:
    messages = [{"role": "system", "content": args.system}, {"role": "user", "content": args.prompt}]
    generation = generate(
        loading.loaded(args),
        args.prompt if args.system is None else messages,
        args.tokenizer,
        max_tokens=args.max_tokens,
        temperature=args.temperature,
        top_p=args.top_p,
        seed=args.seed,
        chat=not args.no_chat,
    )
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ContextFullWarning)
        (_report if args.json else _stream)(generation)
    return 0


def _report(generation: Generation) -> None:
    text = "".join(generation)
    names = "prompt_tokens", "tokens", "ending", "reading_speed", "writing_speed"
    print_json({"text": text} | {name: getattr(generation, name) for name in names})


def _stream(generation: Generation) -> None:
    for text in generation:
        print(_CONTROL.sub(lambda match: printable(match[0]), text), end="", flush=True)
    print(flush=True)
    read, written = len(generation.prompt_tokens), len(generation.tokens)
    if generation.ending == "context":
        print(f"The model's context is full, at {read + written - 1:,} tokens, so the text ends here.", file=sys.stderr)
    reading, writing = (
        f" at {speed:,.1f} tokens a second" if speed else ""
        for speed in (generation.reading_speed, generation.writing_speed)
    )
    print(f"Read {read:,}{reading}, and wrote {written:,}{writing}.", file=sys.stderr)
