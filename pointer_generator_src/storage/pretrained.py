"""Reading a BART checkpoint of the transformers library, from a folder or the Hugging Face hub."""

import json
import sys
from dataclasses import replace
from pathlib import Path
from typing import Any

import safetensors.torch
import torch
from torch import Tensor

from ..networks.transformer import bart
from ..networks.transformer.network import TransformerNetwork
from ..options import SearchOptions
from ..text.byte_pairs import BytePairTokenizer
from ..text.codec import BOS, EOS, PAD
from ..text.conventions import Conventions
from ..text.errors import InputError, warn
from ..text.markers import SPECIAL_SYMBOLS
from .model_folder import ModelFolder, holding
from .probe import find_evidence_heads_

_WEIGHTS = ("model.safetensors", "pytorch_model.bin")
_SHARD_LIST = ".index.json"
_STOPPING = {True: "early", False: "estimate", "never": "never"}  # by early_stopping
# Generation settings that our search lacks, with the values at which they do nothing.
_IGNORED = {
    "do_sample": False,
    "repetition_penalty": 1.0,
    "encoder_no_repeat_ngram_size": 0,
    "num_beam_groups": 1,
    "bad_words_ids": None,
    "suppress_tokens": None,
}


def _download(name: str, file: str) -> Path | None:
    """None only if the hub says, or once said, that the model has no such file."""
    from huggingface_hub import errors, hf_hub_download, try_to_load_from_cache

    try:
        if file.endswith((".safetensors", ".bin")) and not try_to_load_from_cache(name, file):
            size = hf_hub_download(name, file, dry_run=True).file_size or 0
            print(f"downloading {name}: {size / 1e9:.1f} GB", file=sys.stderr)
        return Path(hf_hub_download(name, file))
    except errors.RemoteEntryNotFoundError:
        return None
    except errors.GatedRepoError:
        raise InputError(
            "the model is gated; accept its terms on the hub, and log in with `hf auth login`"
        ) from None
    except (errors.RepositoryNotFoundError, errors.HFValidationError):
        raise InputError(
            "it is no folder, and the hub does not offer it; check the name, or log in with "
            "`hf auth login` if the model is private"
        ) from None
    except Exception as error:  # its HTTP client's errors are not OSErrors
        cause = error.__cause__ or error
        if isinstance(cause, errors.HfHubHTTPError) and cause.response.status_code == 404:
            return None  # a mirror may say no more than that
        cached = try_to_load_from_cache(name, file)
        if cached is not None and not isinstance(cached, str):  # the mark of an absent file
            return None
        reason = " ".join(str(cause).split())[:200]
        raise InputError(f"downloading {file} failed ({reason}); try again while online") from None


class _Files:
    """A folder's files, or a hub model's, each downloaded when it is asked for."""

    def __init__(self, name: str) -> None:
        self.name = name

    def find(self, file: str) -> Path | None:
        if Path(self.name).is_dir():
            return path if (path := Path(self.name, file)).is_file() else None
        return _download(self.name, file)

    def read_json(self, file: str) -> dict[str, Any]:
        """Empty if there is no such file."""
        path = self.find(file)
        return json.loads(path.read_bytes()) if path else {}

    def require(self, *choices: str) -> Path:
        for file in choices:
            if path := self.find(file):
                return path
        raise InputError(
            f"{' or '.join(choices)} was not found; give a folder that save_pretrained wrote the "
            "model and its tokenizer to, or a model's name on the hub"
        )


def import_bart(name: str) -> ModelFolder:
    try:
        return _import(_Files(name))
    except InputError as error:
        raise InputError(f"cannot import {name}: {error}") from None
    except (OSError, MemoryError):
        raise
    except Exception as error:  # the tokenizers library raises nothing more specific
        raise InputError(
            f"cannot import {name}: a file is damaged ({error!r:.200}); fetch it again"
        ) from None


def _import(files: _Files) -> ModelFolder:
    config = json.loads(files.require("config.json").read_bytes())
    if config.get("model_type") != "bart":
        raise InputError(f"it is a {config.get('model_type')} model, and only BART is supported")
    stated = files.read_json("generation_config.json") or config
    generation = {key: value for key, value in stated.items() if value is not None}
    ids = {**config, **generation}
    starts_with_bos = "forced_bos_token_id" in generation or bool(
        generation.get("force_bos_token_to_be_generated")
    )
    expected = {"pad": PAD, "eos": EOS, "decoder_start": EOS, "forced_bos": BOS}
    if any(ids.get(f"{key}_token_id") not in (None, i, [i]) for key, i in expected.items()):
        raise InputError("its special tokens do not have BART's ids")
    settings = bart.bart_settings(config, starts_with_bos)

    tokenizer = _read_tokenizer(files)
    weights = bart.bart_weights(_read_weights(files))
    size = len(weights["encoder.embed_tokens.weight"])
    layer, head = bart.find_aligning_head(holding(weights, TransformerNetwork, settings, size))
    bart.put_head_first(weights, layer, head, settings.decoder.attention_heads)
    model = holding(weights, TransformerNetwork, replace(settings, alignment_layer=layer), size)
    search = _search_options(generation, starts_with_bos)
    folder = ModelFolder(model, _dictionary(tokenizer, size), tokenizer, search)
    folder = replace(folder, conventions=Conventions(prose_only=True))
    find_evidence_heads_(model, folder.codec)
    return folder


def _read_weights(files: _Files) -> dict[str, Tensor]:
    paths = [files.require(*(name + end for name in _WEIGHTS for end in ("", _SHARD_LIST)))]
    if paths[0].name.endswith(_SHARD_LIST):
        shards = set(json.loads(paths[0].read_bytes())["weight_map"].values())
        paths = [files.require(Path(shard).name) for shard in sorted(shards)]
    weights: dict[str, Tensor] = {}
    for path in paths:
        if path.suffix == ".safetensors":
            weights |= safetensors.torch.load_file(path)
        else:
            weights |= torch.load(path, map_location="cpu", weights_only=True)
    return weights


def _read_tokenizer(files: _Files) -> BytePairTokenizer:
    """transformers spreads a tokenizer over several files, and older releases used other ones."""
    from tokenizers import AddedToken, ByteLevelBPETokenizer, Tokenizer, pre_tokenizers

    path = files.require("tokenizer.json", "vocab.json")
    if path.name == "vocab.json":
        merges = files.require("merges.txt")
        library = Tokenizer.from_str(ByteLevelBPETokenizer(str(path), str(merges)).to_str())
    else:
        library = Tokenizer.from_file(str(path))
    if not isinstance(library.pre_tokenizer, pre_tokenizers.ByteLevel) or library.normalizer:
        raise InputError("its tokenizer is not BART's byte-level one")

    config = files.read_json("tokenizer_config.json")
    library.pre_tokenizer.add_prefix_space = config.get("add_prefix_space", False)
    added = {
        index: {"content": text} for text, index in files.read_json("added_tokens.json").items()
    }
    added |= {int(index): token for index, token in config.get("added_tokens_decoder", {}).items()}
    library.add_tokens([AddedToken(**added[index]) for index in sorted(added)])
    return BytePairTokenizer(library.to_str(), verbatim=True)


def _dictionary(tokenizer: BytePairTokenizer, rows: int) -> str:
    symbols = tokenizer.symbols()[:rows]
    if tuple(symbols[: len(SPECIAL_SYMBOLS)]) != SPECIAL_SYMBOLS:
        raise InputError(f"its vocabulary does not start with {' '.join(SPECIAL_SYMBOLS)}")
    symbols += [f"<unused-{index}>" for index in range(len(symbols), rows)]
    return "".join(f"{symbol} 1\n" for symbol in symbols[len(SPECIAL_SYMBOLS) :])


def _search_options(generation: dict[str, Any], starts_with_bos: bool) -> SearchOptions:
    """The lengths of transformers count the special tokens, and ours do not."""
    for key, idle in _IGNORED.items():
        if generation.get(key, idle) != idle:
            warn(f"the checkpoint's {key} is not used, as our search has no such setting")
    before = 1 + starts_with_bos
    shortest = generation.get("min_new_tokens", generation.get("min_length", 0) - 1) + 1
    usual = SearchOptions.max_length + before + 1
    longest = generation.get("max_new_tokens", generation.get("max_length", usual) - 1) + 1
    return SearchOptions(
        beam=generation.get("num_beams", 1),
        min_length=max(0, min(shortest, longest - 1) - before),
        max_length=longest - before - 1,
        length_penalty=generation.get("length_penalty", 1.0),
        no_repeat_ngram_size=generation.get("no_repeat_ngram_size", 0),
        faithful=True,
        whole=True,
        stopping=_STOPPING[generation.get("early_stopping", False)],
    )
