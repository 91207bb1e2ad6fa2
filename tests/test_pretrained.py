"""Imported BART against transformers, on a tiny random model."""

import json
import shutil
import sys

import pytest
import safetensors.torch
import torch
from hypothesis import given
from hypothesis import strategies as st
from tokenizers import ByteLevelBPETokenizer
from transformers import BartConfig, BartForConditionalGeneration, BartTokenizer

from pointer_generator_src import Summarizer
from pointer_generator_src.cli import main
from pointer_generator_src.pretrained import import_bart
from pointer_generator_src.text.codec import BOS, EOS, PAD
from pointer_generator_src.text.errors import InputError
from pointer_generator_src.text.markers import SPECIAL_SYMBOLS

from .recipes.running import recipe, write_corpus

TEXTS = [
    "Heavy rain has brought floods to Łódź, where 4,210 homes are under water.",
    "The side from Town3 won.\nIt paid £8.8m  for O'Neill 🙂",
    "Short",
]


def write_bart(folder, forced_bos=BOS, **sizes):
    folder.mkdir(exist_ok=True)
    pairs = ByteLevelBPETokenizer()
    pairs.train_from_iterator(TEXTS, 300, 1, False, [*SPECIAL_SYMBOLS, "<mask>"])
    pairs.save_model(str(folder))
    tokenizer = BartTokenizer.from_pretrained(folder)
    tokenizer.save_pretrained(folder)
    stacks = {"layers": 2, "attention_heads": 4, "ffn_dim": 24}
    sizes |= {f"{side}_{key}": n for side in ("encoder", "decoder") for key, n in stacks.items()}
    torch.manual_seed(1)
    model = BartForConditionalGeneration(
        BartConfig(vocab_size=300, d_model=32, max_position_embeddings=160, **sizes)
    ).eval()
    for name, parameter in model.named_parameters():  # so that no bias or norm is neutral
        parameter.data += torch.randn_like(parameter) * (0.1 if "norm" in name else 0.3)
    model.generation_config.update(
        forced_bos_token_id=forced_bos, min_length=6, max_length=15, no_repeat_ngram_size=3
    )
    model.save_pretrained(folder)
    return model, tokenizer


@pytest.fixture(scope="module")
def bart(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tiny bart")
    write_bart(folder)
    return folder


@pytest.mark.parametrize(
    "variant", [{}, {"forced_bos": None, "scale_embedding": True, "activation_function": "relu"}]
)
@torch.no_grad()
def test_logits_and_greedy_text_are_those_of_transformers(variant, tmp_path):
    theirs, tokenizer = write_bart(tmp_path / "bart", **variant)
    main(["import", str(tmp_path / "bart"), "--out", str(tmp_path / "model")])
    ours = Summarizer.load(tmp_path / "model", "fp32", "cpu")

    batch = tokenizer(TEXTS, padding=True, return_tensors="pt")
    source = batch.input_ids[:, 1:]
    assert [ours.codec.encode(text).ids for text in TEXTS] == [
        row[row != PAD].tolist() for row in source
    ]
    words = torch.randint(4, 300, (len(TEXTS), 7))
    start = torch.tensor([[EOS] if variant else [EOS, BOS]]).expand(len(TEXTS), -1)
    expected = theirs(**batch, decoder_input_ids=torch.cat([start, words], 1)).logits[:, -8:]
    found = ours.model(source, None, torch.cat([start[:, :1], words], 1), unmixed=True)
    torch.testing.assert_close(found.logits, expected, atol=1e-3, rtol=0)

    written = theirs.generate(**batch, suppress_tokens=[PAD, 3, 4])
    texts = tokenizer.batch_decode(written, skip_special_tokens=True)
    results = ours.summarize(TEXTS)
    assert [result.summary.replace("\ufffd", "") for result in results] == [
        " ".join(text.replace("\ufffd", "").split()) for text in texts
    ]
    words = [word for result in results for word in result.words]
    assert words and all(word.copied is None and word.source is None for word in words)


def test_older_files_give_the_same_model(bart, tmp_path):
    old = shutil.copytree(bart, tmp_path / "old")
    torch.save(safetensors.torch.load_file(old / "model.safetensors"), old / "pytorch_model.bin")
    config, generation = (
        json.loads((old / f"{name}.json").read_text()) for name in ("config", "generation_config")
    )
    (old / "config.json").write_text(json.dumps(config | generation))
    for name in ("model.safetensors", "tokenizer.json", "generation_config.json"):
        (old / name).unlink()
    found, expected = import_bart(str(old)), import_bart(str(bart))
    torch.testing.assert_close(found.model.state_dict(), expected.model.state_dict())
    assert found.search == expected.search
    assert found.tokenizer.split(TEXTS[1]) == expected.tokenizer.split(TEXTS[1])


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda f: (f / "config.json").write_text('{"model_type": "t5"}'), "only BART"),
        (lambda f: (f / "config.json").write_text("{"), "damaged"),
        (lambda f: (f / "model.safetensors").write_text("cut"), "damaged"),
        (lambda f: (f / "model.safetensors").unlink(), "model.safetensors or .* not found"),
    ],
)
def test_what_cannot_be_imported(bart, tmp_path, damage, message):
    damage(folder := shutil.copytree(bart, tmp_path / "copy"))
    with pytest.raises(InputError, match=message):
        import_bart(str(folder))


def test_a_folder_needs_no_hub_and_a_missing_extra_is_named(bart, monkeypatch):
    monkeypatch.setitem(sys.modules, "huggingface_hub", None)
    assert import_bart(str(bart)).search.max_length == 12
    with pytest.raises(InputError, match=r"\[hub\]"):
        import_bart("owner/model")


@pytest.fixture(scope="module")
def pairs(bart):
    return import_bart(str(bart)).tokenizer


@given(text=st.text() | st.sampled_from([*TEXTS, "a </s> b <mask>"]), limit=st.integers(1, 9))
def test_byte_pairs_lose_only_spacing(pairs, text, limit):
    for tokenizer in (pairs, pairs.for_training()):
        tokens = tokenizer.split(text)
        assert not set(tokens) & set(SPECIAL_SYMBOLS)
        assert tokenizer.join(tokens) == " ".join(text.split())
        assert tokenizer.split(text, limit) == tokens[:limit]
        found = "".join(text[start:end] for start, end in tokenizer.locate(text, tokens))
        assert found == "".join(text.split())


def test_fine_tuning_starts_from_the_weights_and_adds_provenance(bart, tmp_path):
    recipe("prepare", write_corpus(tmp_path / "data"), tmp_path, PRESET="bart", INIT=bart)
    recipe("train", tmp_path, PRESET="bart", LEARNING_RATE=1e-4, WARMUP_UPDATES=1)
    tuned, start = Summarizer.load(tmp_path / "model"), import_bart(str(bart)).model
    before, after = start.decoder.state_dict(), tuned.model.decoder.state_dict()
    torch.testing.assert_close(after, before, atol=1e-3, rtol=0)
    assert torch.equal(after["embed_tokens.weight"], before["embed_tokens.weight"])
    assert not torch.equal(after["project_p_gens.weight"], before["project_p_gens.weight"])
    result = tuned.summarize("word " * 500, min_length=4, max_length=8)
    assert result.truncated and result.words
    assert all(word.copied is not None for word in result.words)
