"""Flags and dictionaries: what is accepted, and how the rest is refused."""

import logging

import pytest
import torch
from fairseq.models import ARCH_CONFIG_REGISTRY

from pointer_generator_src.models.transformer import NAME, SUFFIXES

from ..fairseq_tools import MARKERS, WORDS, make_batch
from ..files import write_lines
from .building import PAIRS, build, make_dictionary, parse


@pytest.mark.parametrize(
    ("suffix", "width", "hidden", "heads", "dropout", "pre_norm"),
    [
        ("", 512, 2048, 8, 0.1, False),
        ("_iwslt_de_en", 512, 1024, 4, 0.1, False),
        ("_wmt_en_de", 512, 2048, 8, 0.1, False),
        ("_vaswani_wmt_en_de_big", 1024, 4096, 16, 0.3, False),
        ("_vaswani_wmt_en_fr_big", 1024, 4096, 16, 0.1, False),
        ("_wmt_en_de_big", 1024, 4096, 16, 0.3, False),
        ("_wmt_en_de_big_t2t", 1024, 4096, 16, 0.3, True),
    ],
)
def test_architectures(suffix, width, hidden, heads, dropout, pre_norm):
    assert suffix in SUFFIXES
    args = parse(f"--arch {NAME}{suffix}")
    assert (args.decoder_embed_dim, args.decoder_ffn_embed_dim) == (width, hidden)
    assert (args.decoder_attention_heads, args.dropout) == (heads, dropout)
    assert (args.decoder_normalize_before, args.alignment_layer, args.alignment_heads) == (
        pre_norm,
        -1,
        1,
    )
    once = dict(vars(args))
    ARCH_CONFIG_REGISTRY[NAME + suffix](args)
    assert vars(args) == once


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--alignment-layer -3", "alignment-layer is -3 .* -2 to 1"),
        ("--alignment-layer 2", "alignment-layer is 2 .* -2 to 1"),
        ("--alignment-heads 9", "alignment-heads is 9 .* 1 to 2"),
        ("--alignment-heads 0", "alignment-heads is 0 .* 1 to 2"),
        ("--force-generation 1.5", "force-generation is 1.5 .* 0 to 1"),
        ("--force-generation nan", "force-generation is nan .* 0 to 1"),
        ("--source-position-markers -1", "--source-position-markers -1 .* 0 to 32"),
        ("--source-position-markers 5", "holds 12 markers; leave the flag out"),
        ("--source-position-markers 0", "holds 12 markers; leave the flag out"),
        ("--decoder-attention-heads 5", "multiple of --decoder-attention-heads"),
        ("--share-all-embeddings --decoder-embed-dim 16", "--share-all-embeddings needs equal"),
        ("--adaptive-softmax-cutoff 5,10", "--adaptive-softmax-cutoff"),
        ("--quant-noise-scalar 0.1", "--quant-noise-scalar"),
        ("--bf16", "--autocast bf16"),
        ("--base-layers 1", "--base-layers"),
        ("--decoder-output-dim 16", "--decoder-output-dim"),
        ("--encoder-xformers-att-config {}", "--encoder-xformers-att-config"),
        ("--decoder-layers-to-keep 0", "must keep layer 1"),
    ],
)
def test_bad_flags_are_refused_by_name(flags, message):
    with pytest.raises(ValueError, match=message):
        build(flags)


def test_dictionaries_must_be_joined():
    with pytest.raises(ValueError, match="--joined-dictionary"):
        build(source_dictionary=make_dictionary(["other"]))


def test_markers_are_counted_and_logged(caplog):
    with caplog.at_level(logging.INFO):
        model = build()
    assert model.encoder.embed_tokens.num_embeddings == 4 + len(WORDS)
    assert "indices from 24 to 35 will be mapped to 3" in caplog.text


@pytest.mark.parametrize("flags", ["", "--source-position-markers 2"])
def test_filler_words_may_follow_the_markers(flags):
    dictionary = make_dictionary([*WORDS, "<unk-0>", "<unk-1>"])
    dictionary.pad_to_multiple_(8)
    assert build(flags, dictionary).encoder.embed_tokens.num_embeddings == 4 + len(WORDS)


@pytest.mark.parametrize(
    "symbols",
    [
        ["a", "<unk-1>", "<unk-0>"],
        ["<unk-0>", "a"],
        ["<unk-0>", "a", "<unk-1>"],
        ["<unk-0>", "<unk-2>"],
    ],
)
def test_disordered_markers_are_refused(symbols):
    with pytest.raises(ValueError, match="--srcdict"):
        build(dictionary=make_dictionary(symbols))


def test_word_vectors_may_include_a_marker(tmp_path):
    rows = [
        f"{word} " + " ".join([value] * 32) for word, value in [("w3", "0.5"), ("<unk-2>", "9")]
    ]
    model = build(f"--encoder-embed-path {write_lines(tmp_path / 'vectors', ['2 32', *rows])}")
    table = model.encoder.embed_tokens.weight
    assert (table[model.decoder.dictionary.index("w3")] == 0.5).all()
    assert table.max() < 9


def test_pruning_keeps_the_same_layer_pointing():
    full = build("--decoder-layers 3 --alignment-layer 2")
    flags = "--decoder-layers 3 --alignment-layer 2 --decoder-layers-to-keep 0,2"
    pruned, args = build(flags), parse(flags)
    args.encoder_layers_to_keep, args.decoder_layers_to_keep = "0,1", "0,2"
    pruned.load_state_dict(full.state_dict(), model_cfg=args)
    assert torch.equal(pruned.decoder.layers[1].fc1.weight, full.decoder.layers[2].fc1.weight)
    assert pruned.settings.pointing_layer == 1


def test_keys_that_other_fairseq_versions_save_are_dropped():
    model, weights = build(), build(seed=2).state_dict()
    weights["encoder.embed_positions._float_tensor"] = torch.zeros(1)
    for layer in ("in_proj", "out_proj", "fc1", "fc2"):
        weights[f"encoder.layers.1.{layer}_weight"] = weights[f"encoder.layers.1.{layer}_bias"] = (
            torch.zeros(1)
        )
    model.load_state_dict(weights)
    inputs = make_batch(model.decoder.dictionary, PAIRS)["net_input"]
    assert torch.equal(model(**inputs)[0], build(seed=2)(**inputs)[0])


def test_weights_for_another_marker_count_name_the_fix():
    other = build(f"--source-position-markers {MARKERS + 3} --trust-marker-count")
    with pytest.raises(ValueError, match="--source-position-markers 15 --trust-marker-count"):
        build().load_state_dict(other.state_dict())
