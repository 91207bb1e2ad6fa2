"""BART (Lewis et al. 2020) as a configuration of our Transformer."""

from typing import Any

import torch
from torch import Tensor

from ...text.codec import EOS, UNK
from ...text.errors import InputError
from .settings import StackSettings, TransformerSettings

_ACTIVATIONS = {
    "gelu_new": "gelu_accurate",
    "gelu_pytorch_tanh": "gelu_accurate",
    "gelu_python": "gelu",
    "silu": "swish",
}
_TABLES = ("shared", "encoder.embed_tokens", "decoder.embed_tokens", "lm_head")
_STARTING_GATE = 3.0  # the logit of 0.95


def bart_settings(config: dict[str, Any], starts_with_bos: bool) -> TransformerSettings:
    """From the config.json of transformers."""
    stacks = {
        side: StackSettings(
            config["d_model"],
            config[f"{side}_ffn_dim"],
            config[f"{side}_layers"],
            config[f"{side}_attention_heads"],
            learned_pos=True,
        )
        for side in ("encoder", "decoder")
    }
    activation = config.get("activation_function", "gelu")
    return TransformerSettings(
        **stacks,  # type: ignore[arg-type]
        source_position_markers=0,
        force_generation=1.0,
        has_outliers=True,
        max_source_positions=config["max_position_embeddings"] - 1,  # <s> takes one
        max_target_positions=config["max_position_embeddings"] - starts_with_bos,
        activation_fn=_ACTIVATIONS.get(activation, activation),
        share_all_embeddings=True,
        no_scale_embedding=not config.get("scale_embedding", False),
        layernorm_embedding=True,
        leading_bos="both" if starts_with_bos else "source",
    )


def bart_weights(stored: dict[str, Tensor]) -> dict[str, Tensor]:
    """Under our names, with a gate that starts near "generate"."""
    weights = {
        key.removeprefix("model."): value
        for key, value in stored.items()
        if not key.endswith(".version")
    }
    table, *copies = (weights.pop(key) for name in _TABLES if (key := f"{name}.weight") in weights)
    bias = weights.pop("final_logits_bias", torch.zeros(1))
    if bias.any() or not all(torch.equal(table, copy) for copy in copies):
        raise InputError("its embeddings are not tied, or its logits have a bias, unlike BART's")
    return {
        **weights,
        "encoder.embed_tokens.weight": table,
        "decoder.project_p_gens.weight": torch.zeros(1, 2 * table.size(1)),
        "decoder.project_p_gens.bias": torch.tensor([_STARTING_GATE]),
    }


@torch.no_grad()
def find_aligning_head(model: Any) -> list[int]:
    """The layer and head that look most at the next token while the model copies random text."""
    length = min(32, model.settings.max_source_positions - 1)
    generator = torch.Generator().manual_seed(0)
    text = torch.randint(UNK + 1, min(model.decoder.size, 5000), (8, length), generator=generator)
    ends = torch.full((len(text), 1), EOS)
    state: Any = model.decoder.start(model.encoder(torch.cat([text, ends], dim=1)))
    queries: list[Tensor] = []
    hooks = [
        layer.register_forward_hook(lambda _, __, result: queries.append(result[1]))
        for layer in model.decoder.layers
    ]
    model.decoder.step(torch.cat([ends, text[:, :-1]], dim=1), state)
    for hook in hooks:
        hook.remove()
    shares = []
    for query, blocks in zip(queries[-len(hooks) :], state.blocks, strict=True):
        keys = torch.cat([block.keys for block in blocks])[:, :, 1:]  # without <s>
        scores = query @ keys.mT * query.size(-1) ** -0.5  # [B, H, T, S]
        shares.append(scores.softmax(-1).diagonal(dim1=2, dim2=3).mean((0, 2)))
    return list(divmod(int(torch.stack(shares).argmax()), len(shares[0])))


def put_head_first(weights: dict[str, Tensor], layer: int, head: int, heads: int) -> None:
    """The first head is the one that points. The order of heads does not change the output."""
    name = f"decoder.layers.{layer}.encoder_attn"
    order = torch.arange(len(weights[f"{name}.q_proj.bias"])).view(heads, -1)
    order = order.roll(-head, dims=0).flatten()
    for key in (f"{name}.{part}_proj.{kind}" for part in "qkv" for kind in ("weight", "bias")):
        weights[key] = weights[key][order]
    weights[f"{name}.out_proj.weight"] = weights[f"{name}.out_proj.weight"][:, order]
