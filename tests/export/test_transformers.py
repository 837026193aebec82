"""Stock Hugging Face models, called as their users call them."""

import pteron
from support.stepping import assert_close, torch, train_both
from support.toolchains import need_package

transformers = need_package("transformers")
TOKENS = torch.tensor([[3, 7, 1, 9, 4], [5, 2, 8, 0, 0]])


def bert():
    torch.manual_seed(0)
    sizes = {"hidden_size": 8, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 16}
    return transformers.BertForSequenceClassification(transformers.BertConfig(vocab_size=10, **sizes))


def gpt2(seed=0):
    torch.manual_seed(seed)
    sizes = {"vocab_size": 10, "n_positions": 8, "n_embd": 8, "n_layer": 1, "n_head": 2}
    return transformers.GPT2LMHeadModel(transformers.GPT2Config(**sizes, bos_token_id=0, eos_token_id=0))


def test_bert_trains_with_dropout_and_follows_any_padding_mask():
    module, labels = bert(), torch.tensor([0, 1])
    batch = transformers.BatchEncoding({"input_ids": TOKENS, "attention_mask": torch.ones_like(TOKENS)})
    exported = pteron.export.training(module, lambda output: output.loss, {**batch, "labels": labels})
    trainer, mask = pteron.Trainer(pteron.load(exported), pteron.SGD()), (TOKENS > 0).long()
    expected = module.eval()(TOKENS, attention_mask=mask).logits
    assert_close(*trainer.predict(TOKENS, mask), expected)
    program = pteron.load(pteron.export.inference(module, batch))
    assert_close(*program.run(TOKENS, mask), expected)
    assert_close(program(attention_mask=mask, input_ids=TOKENS).logits, expected)


def test_gpt2_trains_and_its_tied_weights_go_both_ways(tmp_path):
    from safetensors.torch import load_file

    module = gpt2().eval()
    trainer = train_both(module, lambda output: output.loss, {"input_ids": TOKENS, "labels": TOKENS})
    trainer.save_weights(tmp_path / "ours.safetensors")
    other = gpt2(seed=1).eval()
    other.load_state_dict(load_file(tmp_path / "ours.safetensors"))
    assert_close(*trainer.predict(TOKENS), other(TOKENS).logits)

    other = gpt2(seed=2).eval()
    other.save_pretrained(tmp_path)
    trainer.load_weights(tmp_path / "model.safetensors")
    assert_close(*trainer.predict(TOKENS), other(TOKENS).logits)


def test_gpt2_for_inference_leaves_out_its_cache_and_its_fixed_keywords():
    module = gpt2()
    program = pteron.load(pteron.export.inference(module, {"input_ids": TOKENS, "return_dict": True}))
    assert_close(*program.run(TOKENS), module.eval()(TOKENS).logits)
    assert_close(program(input_ids=TOKENS)["logits"], module(TOKENS).logits)
