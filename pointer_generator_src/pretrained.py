"""Reading a BART checkpoint of the transformers library, from a folder or the Hugging Face hub."""

import json
from dataclasses import replace
from pathlib import Path
from typing import Any

import safetensors.torch
import torch
from fairseq.data import Dictionary
from torch import Tensor

from .decoding.options import SearchOptions
from .model_folder import ModelFolder, assemble
from .models.transformer.bart import bart_settings, bart_weights, find_aligning_head, put_head_first
from .text.byte_pairs import BytePairTokenizer
from .text.codec import BOS, EOS, PAD
from .text.errors import InputError, require_extra, warn
from .text.markers import SPECIAL_SYMBOLS

_WEIGHTS = ("model.safetensors", "pytorch_model.bin")
# Generation settings that our search lacks, with the values at which they do nothing.
_IGNORED = {
    "do_sample": False,
    "repetition_penalty": 1.0,
    "encoder_no_repeat_ngram_size": 0,
    "num_beam_groups": 1,
    "bad_words_ids": None,
    "suppress_tokens": None,
}


class _Files:
    """A folder's files, or a hub model's, each downloaded when it is asked for."""

    def __init__(self, name: str) -> None:
        self.name = name

    def find(self, file: str) -> Path | None:
        if Path(self.name).is_dir():
            return path if (path := Path(self.name, file)).is_file() else None
        with require_extra("hub"):
            from huggingface_hub import errors, hf_hub_download
        try:
            return Path(hf_hub_download(self.name, file))
        except errors.EntryNotFoundError:  # or, offline, not in the cache
            return None
        except (errors.HfHubHTTPError, errors.HFValidationError) as error:
            raise InputError(
                f"it is no folder, and the hub does not offer it ({type(error).__name__}); "
                "check the name, or log in with `hf auth login` if the model is private"
            ) from None
        except Exception as error:  # its HTTP client's errors are not OSErrors
            raise InputError(f"downloading {file} failed ({error!r:.200}); try again") from None

    def require(self, *choices: str) -> Path:
        for file in choices:
            if path := self.find(file):
                return path
        raise InputError(
            f"{' or '.join(choices)} was not found; give a folder that save_pretrained wrote the "
            "model and its tokenizer to, or a name on the hub while online"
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
    separate = files.find("generation_config.json")
    generation = {
        key: value
        for key, value in (json.loads(separate.read_bytes()) if separate else config).items()
        if value is not None
    }
    ids = {**config, **generation}
    starts_with_bos = "forced_bos_token_id" in generation
    expected = {"pad": PAD, "eos": EOS, "decoder_start": EOS, "forced_bos": BOS}
    if any(ids.get(f"{key}_token_id") not in (None, i, [i]) for key, i in expected.items()):
        raise InputError("its special tokens do not have BART's ids")
    settings = bart_settings(config, starts_with_bos)

    tokenizer = _read_tokenizer(files)
    weights = bart_weights(_read_weights(files.require(*_WEIGHTS)))
    dictionary = _build_dictionary(tokenizer, len(weights["encoder.embed_tokens.weight"]))
    layer, head = find_aligning_head(assemble(settings, dictionary, weights), dictionary)
    put_head_first(weights, layer, head, settings.decoder.attention_heads)
    model = assemble(replace(settings, alignment_layer=layer), dictionary, weights)
    return ModelFolder(model, tokenizer, _search_options(generation, starts_with_bos))


def _read_weights(path: Path) -> dict[str, Tensor]:
    if path.suffix == ".safetensors":
        return safetensors.torch.load_file(path)
    return torch.load(path, map_location="cpu", weights_only=True)


def _read_tokenizer(files: _Files) -> BytePairTokenizer:
    path = files.require("tokenizer.json", "vocab.json")
    if path.name == "vocab.json":
        with require_extra("hub"):
            from tokenizers import ByteLevelBPETokenizer
        pairs = ByteLevelBPETokenizer(str(path), str(files.require("merges.txt"))).to_str()
    else:
        pairs = path.read_text(encoding="utf-8")
    parts = json.loads(pairs)
    if (parts["pre_tokenizer"] or {}).get("type") != "ByteLevel" or parts["normalizer"]:
        raise InputError("its tokenizer is not BART's byte-level one")
    return BytePairTokenizer(pairs, verbatim=True)


def _build_dictionary(tokenizer: BytePairTokenizer, rows: int) -> Dictionary:
    symbols = tokenizer.symbols()[:rows]
    if tuple(symbols[: len(SPECIAL_SYMBOLS)]) != SPECIAL_SYMBOLS:
        raise InputError(f"its vocabulary does not start with {' '.join(SPECIAL_SYMBOLS)}")
    dictionary = Dictionary()
    for symbol in symbols + [f"<unused-{index}>" for index in range(len(symbols), rows)]:
        dictionary.add_symbol(symbol)
    return dictionary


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
    )
