"""Imported BART against transformers, on a tiny random model."""

import json
import os
import shutil
import sys
import threading
import time
from functools import partial
from hashlib import sha1
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import huggingface_hub
import pytest
import safetensors.torch
import torch
from hypothesis import given
from hypothesis import strategies as st
from tokenizers import ByteLevelBPETokenizer
from transformers import BartConfig, BartForConditionalGeneration, BartTokenizer

from pointer_generator_src import Summarizer
from pointer_generator_src.cli import main
from pointer_generator_src.decoding.search import search
from pointer_generator_src.storage.pretrained import import_bart
from pointer_generator_src.text.codec import BOS, EOS, PAD, UNK
from pointer_generator_src.text.errors import InputError
from pointer_generator_src.text.markers import SPECIAL_SYMBOLS

from .files import ROOT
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
    "variant",
    [
        {},
        {"forced_bos": None, "scale_embedding": True, "activation_function": "relu"},
        {"activation_function": "silu"},
    ],
)
@torch.no_grad()
def test_logits_are_those_of_transformers(variant, tmp_path):
    theirs, tokenizer = write_bart(tmp_path / "bart", **variant)
    main(["import", str(tmp_path / "bart"), "--out", str(tmp_path / "model")])
    ours = Summarizer.load(tmp_path / "model", "fp32", "cpu")

    batch = tokenizer([" ".join(text.split()) for text in TEXTS], padding=True, return_tensors="pt")
    source = batch.input_ids[:, 1:]
    assert [ours.pipeline.codec.encode(text).ids for text in TEXTS] == [
        row[row != PAD].tolist() for row in source
    ]
    words = torch.randint(4, 300, (len(TEXTS), 7))
    start = torch.tensor([[EOS] if "forced_bos" in variant else [EOS, BOS]]).expand(len(TEXTS), -1)
    expected = theirs(**batch, decoder_input_ids=torch.cat([start, words], 1)).logits[:, -8:]
    found = ours.pipeline.model(source, torch.cat([start[:, :1], words], 1))
    torch.testing.assert_close(found.logits, expected, atol=1e-3, rtol=0)

    results = ours.summarize([" ".join(TEXTS)], faithful=False)
    words = [word for result in results for word in result.words]
    assert words and all(word.copied is None for word in words)


@pytest.mark.parametrize("forced_bos", [BOS, None])
@pytest.mark.parametrize(
    ("beam", "early_stopping"), [(1, False), (4, True), (4, False), (4, "never")]
)
def test_the_search_is_that_of_transformers(tmp_path, beam, early_stopping, forced_bos):
    theirs, tokenizer = write_bart(tmp_path, forced_bos)
    with torch.no_grad():  # so that beams end at many lengths
        theirs.model.decoder.layers[-1].final_layer_norm.weight *= 0.5
        theirs.model.decoder.layers[-1].final_layer_norm.bias += theirs.lm_head.weight[EOS] * 0.8
    theirs.generation_config.update(num_beams=beam, max_length=25, forced_eos_token_id=None)
    if beam > 1:
        penalty = 1.05 if early_stopping == "never" else 1.3  # or all would reach the limit
        theirs.generation_config.update(early_stopping=early_stopping, length_penalty=penalty)
    theirs.save_pretrained(tmp_path)
    ours, lengths = import_bart(str(tmp_path)), set()
    for text in (" ".join(text.split()[start:]) for text in TEXTS for start in range(5)):
        source = tokenizer(text, return_tensors="pt").input_ids
        expected = theirs.generate(source, suppress_tokens=[PAD, UNK])[0].tolist()
        expected = expected[1 if forced_bos is None else 2 :]
        if len(expected) < ours.search.max_length:  # at the limit, we end a summary in our own way
            assert search(ours.model, source[:, 1:], ours.search)[0][0].tokens == expected
            lengths.add(len(expected))
    assert len(lengths) > (early_stopping != "never")


@pytest.mark.parametrize("layout", ["tokenizer.json", "vocab.json"])
@pytest.mark.parametrize("prefix", [False, True])
def test_added_tokens_and_a_prefix_space_are_those_of_transformers(tmp_path, layout, prefix):
    model, _ = write_bart(tmp_path)
    theirs = BartTokenizer.from_pretrained(tmp_path, add_prefix_space=prefix)
    theirs.add_tokens(["#Person1#", "Łódź Fabryczna"])
    theirs.save_pretrained(tmp_path)
    if layout == "vocab.json":
        (tmp_path / "tokenizer.json").unlink()
        (tmp_path / "added_tokens.json").write_text(json.dumps(theirs.get_added_vocab()))
    model.resize_token_embeddings(len(theirs), mean_resizing=False)
    model.save_pretrained(tmp_path)
    import_bart(str(tmp_path)).save(tmp_path / "model")
    codec = Summarizer.load(tmp_path / "model").pipeline.codec
    text = "Rain fell. #Person1#: meet me at Łódź Fabryczna"
    source = codec.encode(text)
    assert source.ids == theirs(text).input_ids[1:]
    assert codec.decode(source.ids, source) == theirs.decode(source.ids[:-1]).strip().replace(
        "  ", " "
    )
    assert codec.tokenizer.locate(text, source.tokens)[-1] == (text.index("Łódź"), len(text))


def test_an_import_of_release_0_2_gains_its_evidence_heads(bart, tmp_path):
    import_bart(str(bart)).save(tmp_path)
    settings = json.loads((tmp_path / "settings.json").read_text())
    heads = settings["model"].pop("evidence_heads")
    (tmp_path / "settings.json").write_text(json.dumps(settings | {"format_version": 2}))
    assert heads and Summarizer.load(tmp_path).pipeline.model.settings.evidence_heads == heads


def test_sharded_weights_give_the_same_model(bart, tmp_path):
    write_bart(tmp_path)[0].save_pretrained(tmp_path, max_shard_size="40KB")
    (tmp_path / "model.safetensors").unlink(missing_ok=True)
    assert len(list(tmp_path.glob("*.safetensors"))) > 1
    found, expected = (import_bart(str(folder)).model.state_dict() for folder in (tmp_path, bart))
    torch.testing.assert_close(found, expected)


def test_older_files_give_the_same_model(bart, tmp_path):
    old = shutil.copytree(bart, tmp_path / "old")
    weights = safetensors.torch.load_file(old / "model.safetensors")
    torch.save({**weights, "model.encoder.version": torch.ones(1)}, old / "pytorch_model.bin")
    config, generation = (
        json.loads((old / f"{name}.json").read_text()) for name in ("config", "generation_config")
    )
    generation |= {"forced_bos_token_id": None, "force_bos_token_to_be_generated": True}
    (old / "config.json").write_text(json.dumps(config | generation))
    for name in ("model.safetensors", "tokenizer.json", "generation_config.json"):
        (old / name).unlink()
    found, expected = import_bart(str(old)), import_bart(str(bart))
    torch.testing.assert_close(found.model.state_dict(), expected.model.state_dict())
    assert (found.search, found.model.settings) == (expected.search, expected.model.settings)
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


@pytest.fixture
def hub(bart, tmp_path, monkeypatch):
    """A local hub that has `bart`. The result maps a file's name to another answer for it."""
    answers = {}

    class Handler(BaseHTTPRequestHandler):
        def do_HEAD(self):
            path = bart / self.path.rpartition("/")[2]
            status, code = answers.get(path.name) or (
                200 if path.exists() else 404,
                "EntryNotFound",
            )
            content = path.read_bytes() if status == 200 else b""
            self.send_response(status)
            headers = {
                "X-Repo-Commit": "a" * 40,
                "ETag": sha1(content).hexdigest(),
                "X-Error-Code": code,
            }
            for name, value in {**headers, "Content-Length": len(content)}.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(content if self.command == "GET" else b"")

        do_GET = do_HEAD

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        endpoint = f"http://127.0.0.1:{server.server_port}"
        download = partial(huggingface_hub.hf_hub_download, endpoint=endpoint, token=False)
        monkeypatch.setattr(huggingface_hub, "hf_hub_download", download)
        monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(tmp_path))
        monkeypatch.setattr(time, "sleep", lambda _: None)  # between the client's retries
        yield answers
        server.shutdown()


@pytest.mark.parametrize(
    ("answer", "message"),
    [((429, ""), "429"), ((403, ""), "403"), ((503, ""), "503"), ((403, "GatedRepo"), "gated")],
)
def test_trouble_at_the_hub_is_not_a_missing_file(hub, answer, message):
    hub["generation_config.json"] = answer
    with pytest.raises(InputError, match=message):
        import_bart("owner/model")


def test_what_the_hub_once_answered_holds_while_it_is_down(hub, bart):
    expected = import_bart("owner/model").search
    assert expected.max_length == 12
    hub.update(dict.fromkeys([*os.listdir(bart), "added_tokens.json"], (503, "")))
    assert import_bart("owner/model").search == expected


def test_a_hub_name_is_imported_once_and_then_needs_no_hub(hub, tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("PGSUM_CACHE", str(tmp_path / "cache"))
    first = Summarizer.load("owner/name")
    assert "downloading owner/name: 0.0 GB" in capsys.readouterr().err
    monkeypatch.setitem(sys.modules, "huggingface_hub", None)
    assert Summarizer.load("owner/name").summarize(TEXTS) == first.summarize(TEXTS)
    assert not first.summarize("One more word. " * 500).truncated


@pytest.mark.parametrize("name", ["work/model", "tests/absent", "absent", "a/b/c"])
def test_a_mistyped_folder_is_not_sent_to_the_hub(name, monkeypatch):
    monkeypatch.chdir(ROOT)
    monkeypatch.setitem(sys.modules, "huggingface_hub", None)
    with pytest.raises(InputError, match="not a model folder"):
        Summarizer.load(name)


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


@pytest.mark.slow
def test_fine_tuning_starts_from_the_weights_and_adds_provenance(bart, tmp_path):
    recipe("prepare", write_corpus(tmp_path / "data"), tmp_path, PRESET="bart", INIT=bart)
    recipe("train", tmp_path, PRESET="bart", LEARNING_RATE=1e-4, WARMUP_UPDATES=1)
    tuned, start = Summarizer.load(tmp_path / "model"), import_bart(str(bart)).model
    before, after = start.decoder.state_dict(), tuned.pipeline.model.decoder.state_dict()
    torch.testing.assert_close(after, before, atol=1e-3, rtol=0)
    assert torch.equal(after["embed_tokens.weight"], before["embed_tokens.weight"])
    assert not torch.equal(after["project_p_gens.weight"], before["project_p_gens.weight"])
    assert tuned.pipeline.model.settings.has_outliers
    result = tuned.summarize("word " * 500, min_length=4, max_length=8)
    assert result.truncated and result.words
    assert all(word.copied is not None for word in result.words)


@pytest.mark.slow
def test_fine_tuning_through_adapters_resumes_and_gives_an_ordinary_model(bart, tmp_path):
    settings = {"PRESET": "bart", "INIT": bart, "ADAPTER_RANK": 2, "FROZEN_LAYERS": 1}
    settings |= {"WARMUP_UPDATES": 1, "PROCESSES": 2, "BATCHES_PER_UPDATE": 2}
    recipe("prepare", write_corpus(tmp_path / "data"), tmp_path, **settings)
    recipe("train", tmp_path, UPDATES=2, **settings)
    assert "going on from update 2" in recipe("train", tmp_path, UPDATES=4, **settings)
    recipe("generate", tmp_path, PRESET="bart")
    before = import_bart(str(bart)).model.encoder.layers
    after = Summarizer.load(tmp_path / "model").pipeline.model.encoder.layers
    assert torch.equal(after[0].fc1.weight, before[0].fc1.weight)
    assert not torch.equal(after[1].fc1.weight, before[1].fc1.weight)
