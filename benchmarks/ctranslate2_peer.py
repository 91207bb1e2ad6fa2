"""CTranslate2 on a Transformer with our sizes and weights. It has no pointer, so it does less."""

import sys
from pathlib import Path
from typing import Any

import numpy as np


def convert(model_folder: Path, out: Path) -> None:
    from ctranslate2.specs import TransformerSpec
    from safetensors.numpy import load_file

    weights = load_file(model_folder / "model.safetensors")
    layers = 1 + max(int(key.split(".")[2]) for key in weights if ".layers." in key)
    spec = TransformerSpec.from_config(layers, 8, pre_norm=True, layernorm_embedding=True)

    def linear(target: Any, *names: str) -> None:
        target.weight = np.concatenate([weights[f"{name}.weight"] for name in names])
        target.bias = np.concatenate([weights[f"{name}.bias"] for name in names])

    def norm(target: Any, name: str) -> None:
        target.gamma, target.beta = weights[f"{name}.weight"], weights[f"{name}.bias"]

    def attention(target: Any, name: str, groups: list[list[str]]) -> None:
        norm(target.layer_norm, f"{name}_layer_norm")
        for projection, group in zip(target.linear, groups, strict=True):
            linear(projection, *(f"{name}.{part}_proj" for part in group))

    table = weights["encoder.embed_tokens.weight"]
    spec.encoder.embeddings[0].weight = spec.decoder.embeddings.weight = table
    spec.decoder.projection.weight = table
    for side, stack in (("encoder", spec.encoder), ("decoder", spec.decoder)):
        norm(stack.layernorm_embedding, f"{side}.layernorm_embedding")
        norm(stack.layer_norm, f"{side}.layer_norm")
        for index, layer in enumerate(stack.layer):
            name = f"{side}.layers.{index}"
            attention(layer.self_attention, f"{name}.self_attn", [["q", "k", "v"], ["out"]])
            if side == "decoder":
                attention(layer.attention, f"{name}.encoder_attn", [["q"], ["k", "v"], ["out"]])
            norm(layer.ffn.layer_norm, f"{name}.final_layer_norm")
            linear(layer.ffn.linear_0, f"{name}.fc1")
            linear(layer.ffn.linear_1, f"{name}.fc2")

    entries = (model_folder / "dict.txt").read_text(encoding="utf-8").split("\n")
    words = ["<s>", "<pad>", "</s>", "<unk>", *(entry.split(" ")[0] for entry in entries)]
    spec.register_source_vocabulary(words[: len(table)])
    spec.register_target_vocabulary(words[: len(table)])
    spec.config.add_source_eos = True
    spec.validate()
    spec.optimize(quantization="int8")
    out.mkdir()
    spec.save(str(out))


if __name__ == "__main__":
    convert(*map(Path, sys.argv[1:]))
