"""`pteron.generate` and its command, on models whose next token is known."""

import json
from collections import Counter

import numpy as np
import pytest
import tokenizers

import pteron
from pteron import demo, formats
from pteron.cli import main
from pteron.generation.sampling import Sampler
from pteron.ir.graph import Method
from support.programs import Builder

END, SIZE, CONTEXT = 256, 257, 24
ALPHABET = "abcdefghijklmnopqrstuvwxyz"


@pytest.fixture
def folder(tmp_path):
    """A tokenizer whose tokens are bytes, and then one special token."""
    tokenizer = tokenizers.Tokenizer(
        tokenizers.models.BPE({f"<0x{byte:02X}>": byte for byte in range(256)}, [], byte_fallback=True)
    )
    tokenizer.decoder = tokenizers.decoders.ByteFallback()
    tokenizer.add_special_tokens(["<end>"])
    tokenizer.save(str(tmp_path / "tokenizer.json"))
    return tmp_path


def configure(folder, name="tokenizer_config", **settings):
    (folder / f"{name}.json").write_text(json.dumps(settings))


def with_metadata(model, metadata):
    model.methods |= {name: Method(name, [], values, []) for name, values in metadata.items()}
    return formats.write(model)


def successors(chain):
    """Scores by which each token of the chain is followed by the next."""
    scores = np.zeros((SIZE, SIZE), np.float32)
    scores[chain[:-1], chain[1:]] = 1
    return scores


def reciter(*chain, **metadata):
    """A model with no cache that goes along a chain of tokens."""
    b = Builder()
    tokens = b.input(np.zeros((1, CONTEXT), np.int64), dynamic=True)
    return with_metadata(b.model(b.embedding(b.constant(successors(list(chain))), tokens)), metadata)


def summer(convention, longest=5, ring=0, **metadata):
    """A model whose next letter depends on every token in its cache, and on where each lies."""
    b = Builder()
    tokens = b.input(np.zeros((1, longest), np.int64), dynamic=longest > 1)
    if convention == "start":
        positions = b.add(b.arange(b.size(tokens, 1), out_dtype=np.int64), b.input(np.zeros(1, np.int64)))
    else:
        positions = b.input(np.arange(longest), dynamic=longest > 1)
    if ring:
        b.call("aten::index_put_", b.state(np.zeros(ring, np.int64)), [b.remainder_scalar(positions, ring)], positions)
    cache = b.state(np.zeros((1, CONTEXT), np.int64))
    b.call("aten::index_put_", cache, [None, positions], tokens)
    total = b.call("aten::sum.IntList_out", b.mul(cache, b.constant(np.arange(1, CONTEXT + 1))), [1])
    scores = b.embedding(b.constant(np.eye(26, SIZE, ord("a"), np.float32)), b.remainder_scalar(total, 26))
    return with_metadata(b.model(scores), metadata)


def summed(text, count):
    for _ in range(count):
        text += ALPHABET[sum(at * ord(letter) for at, letter in enumerate(text, 1)) % 26]
    return text[-count:]


@pytest.mark.parametrize(("convention", "longest"), [("start", 5), ("positions", 5), ("start", 1)])
def test_a_prompt_goes_in_pieces_and_each_call_starts_with_an_empty_cache(folder, convention, longest):
    program = pteron.load(summer(convention, longest))
    for prompt in "a longer text", "hi":
        generation = pteron.generate(program, prompt, tokenizer=folder, max_tokens=6)
        assert list(generation) == list(summed(prompt, 6))
        assert (generation.ending, generation.prompt_tokens) == ("max_tokens", list(prompt.encode()))
        assert min(generation.reading_speed, generation.writing_speed) > 0


@pytest.mark.parametrize("window", [{"ring": 6}, {"sliding_window": [3]}])
def test_no_piece_is_longer_than_a_sliding_window(folder, monkeypatch, window):
    program, lengths = pteron.load(summer("positions", **window)), []
    generation, run = pteron.generate(program, "abcdefg", folder, max_tokens=1), program.run
    monkeypatch.setattr(program, "run", lambda tokens, at: lengths.append(tokens.size) or run(tokens, at))
    assert (list(generation), lengths) == ([summed("abcdefg", 1)], [3, 3, 1])


def test_a_static_model_with_no_cache_is_padded(folder):
    b = Builder()
    program = b.pte(b.embedding(b.constant(successors(list(b"abcd"))), b.input(np.zeros((1, 8), np.int64))))
    assert "".join(pteron.generate(program, "a", folder / "tokenizer.json", max_tokens=3)) == "bcd"


@pytest.mark.parametrize("metadata", [{}, {"get_max_seq_len": [5], "get_max_context_len": [CONTEXT]}])
def test_a_full_context_is_a_plain_message(folder, metadata):
    program = pteron.load(summer("positions", **metadata))
    generation = pteron.generate(program, "hello", folder)
    with pytest.warns(UserWarning, match=f"context is full after {CONTEXT} tokens"):
        assert "".join(generation) == summed("hello", CONTEXT - 4)
    assert generation.ending == "context"
    with pytest.raises(pteron.Error, match=r"the prompt .* context"):
        list(pteron.generate(program, "x" * 30, folder))


def test_a_text_cannot_go_on_after_another_has_begun(folder):
    program = pteron.load(summer("start"))
    first, second = (pteron.generate(program, prompt, folder) for prompt in ("one", "two"))
    assert (next(first), next(second)) == (summed("one", 1), summed("two", 1))
    with pytest.raises(pteron.Error, match="another text"):
        next(first)


def test_text_comes_in_whole_characters(folder):
    program = pteron.load(reciter(*"aé🙂z".encode()))
    assert list(pteron.generate(program, "a", folder, max_tokens=7)) == ["é", "🙂", "z"]
    assert list(pteron.generate(program, "a", folder, max_tokens=4)) == ["é"]


def test_stop_tokens_come_from_the_program_and_the_tokenizer_but_not_from_a_default(folder):
    def written(**metadata):
        program = reciter(ord("a"), 2, ord("b"), ord("c"), END, ord("d"), **metadata)
        return "".join(pteron.generate(program, "a", folder, max_tokens=5))

    assert written(get_eos_id=[2]) == "\x02bcd"
    assert written(get_eos_ids=[2, ord("c")]) == "\x02b"
    configure(folder, eos_token={"content": "<end>"})
    assert written() == "\x02bc"
    configure(folder, "generation_config", eos_token_id=[2])
    assert written() == ""


def test_the_chat_template_makes_the_prompt(folder):
    template = "{% for m in messages %}{{ m.role[0] }}:{{ m.content }}{{ eos_token }}{% endfor %}"
    configure(folder, eos_token="<end>", chat_template=template + "{% if add_generation_prompt %}>{% endif %}")
    program = pteron.load(reciter(0, 0))
    messages = [{"role": "system", "content": "1"}, {"role": "user", "content": "2"}]
    assert pteron.generate(program, "hi", folder).prompt_tokens == [*b"u:hi", END, *b">"]
    assert pteron.generate(program, messages, folder).prompt_tokens == [*b"s:1", END, *b"u:2", END, *b">"]
    assert pteron.generate(program, "hi", folder, chat=False).prompt_tokens == [*b"hi"]
    (folder / "chat_template.jinja").write_text("{% generation %}{{ '<é' | tojson }}{% endgeneration %}", "utf-8")
    assert pteron.generate(program, "hi", folder).prompt_tokens == [*'"<é"'.encode()]


def test_the_files_may_start_with_a_byte_order_mark(folder):
    configure(folder, eos_token="<end>")
    (folder / "chat_template.jinja").write_text("{{ messages[0].content }}{{ eos_token }}")
    for file in folder.iterdir():
        file.write_bytes(b"\xef\xbb\xbf" + file.read_bytes())
    assert pteron.generate(reciter(0, 0), "hi", folder).prompt_tokens == [*b"hi", END]


@pytest.mark.parametrize(
    ("template", "problem"),
    [
        ("{{ messages.__class__.__name__ }}", "unsafe"),
        ("{{ raise_exception('no') }}", "no"),
        ("{% if", "Expected|unexp"),
    ],
)
def test_a_template_that_fails_is_an_error(folder, template, problem):
    configure(folder, chat_template=template)
    with pytest.raises(pteron.Error, match=f"the chat template fails: .*({problem})"):
        pteron.generate(reciter(0, 0), "hi", folder)


@pytest.mark.parametrize(
    ("temperature", "top_p", "shares"),
    [(0, 1, [0, 1, 0, 0]), (1, 1, [0.2, 0.5, 0, 0.3]), (1, 0.7, [0, 5, 0, 3]), (0.5, 1, [4, 25, 0, 9])],
)
def test_tokens_are_drawn_with_their_probabilities(temperature, top_p, shares):
    scores = np.float32([np.log(0.2), np.log(0.5), -np.inf, np.log(0.3)]) + 1000
    sampler = Sampler(temperature, top_p, seed=1)
    counts = Counter(sampler.choose(scores) for _ in range(2000))
    assert set(counts) == set(np.flatnonzero(shares))
    np.testing.assert_allclose([counts[token] / 2000 for token in range(4)], np.divide(shares, sum(shares)), atol=0.03)


def test_a_seed_gives_one_text(folder):
    def tokens(seed):
        generation = pteron.generate(summer("start"), "a", folder, max_tokens=12, temperature=2, seed=seed)
        list(generation)
        return generation.tokens

    assert tokens(1) == tokens(1) != tokens(2)


@pytest.mark.parametrize(
    ("changes", "problem"),
    [
        ({"program": demo.CLASSIFIER}, "no language model"),
        ({"prompt": ""}, "no tokens"),
        ({"prompt": [{"role": "user", "content": "a"}]}, "no chat template"),
        ({"tokenizer": demo.CLASSIFIER}, "not a tokenizer.json"),
        ({"tokenizer": demo.CLASSIFIER.parent}, "cannot read .*tokenizer.json"),
        ({"temperature": float("nan")}, "temperature"),
        ({"top_p": 0}, "top_p"),
        ({"max_tokens": 0}, "max_tokens"),
    ],
)
def test_a_mistake_is_named(folder, changes, problem):
    with pytest.raises(pteron.Error, match=problem):
        pteron.generate(**{"program": reciter(0, 0), "prompt": "a", "tokenizer": folder} | changes)


def test_a_model_that_does_not_fit_its_tokenizer_or_gives_nan_is_refused(folder):
    b = Builder()
    tokens = b.input(np.zeros((1, 4), np.int64), dynamic=True)
    program = b.pte(b.embedding(b.constant(np.full((100, 100), np.nan, np.float32)), tokens))
    with pytest.raises(pteron.Error, match="token 122, but the model knows only 100"):
        pteron.generate(program, "z", folder)
    with pytest.raises(pteron.Error, match="score nan"):
        list(pteron.generate(program, "a", folder))


def test_the_command_prints_the_text_and_its_speed(folder, capsys):
    (folder / "model.pte").write_bytes(reciter(*b"a\x1b\nbb"))
    command = ["generate", str(folder / "model.pte"), "--tokenizer", str(folder), "--prompt", "a"]
    assert main(command) == 0
    text, notes = capsys.readouterr()
    assert text == "\\x1b\n" + "b" * (CONTEXT - 2) + "\n"
    assert f"context is full, at {CONTEXT} tokens" in notes
    assert "tokens a second" in notes
    assert main([*command, "--json", "--max-tokens", "3"]) == 0
    report = json.loads(capsys.readouterr().out)
    assert (report["text"], report["tokens"], report["ending"]) == ("\x1b\nb", [*b"\x1b\nb"], "max_tokens")
