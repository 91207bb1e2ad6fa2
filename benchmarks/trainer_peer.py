"""`Seq2SeqTrainer` on the very ids that the preset `bart` trains on: BINARIZED all|adapters."""

import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import torch
import transformers
from fairseq.data.data_utils import load_indexed_dataset
from peft import LoraConfig, get_peft_model

from pointer_generator_src.networks.hardware import has_bf16
from pointer_generator_src.recipes.choosing import ADAPTER_RANK
from pointer_generator_src.recipes.settings import PRESETS, preset_values
from pointer_generator_src.text.codec import BOS

from .fine_tuning import UPDATES, WARM_UP

PRESET = preset_values(PRESETS / "bart.sh")


class Clock(transformers.TrainerCallback):
    def __init__(self) -> None:
        self.times: list[float] = []

    def on_step_end(self, *_: Any, **__: Any) -> None:
        self.times.append(time.perf_counter())


def _load_model(trains: str) -> Any:
    rates: Any = dict.fromkeys(("dropout", "attention_dropout", "activation_dropout"), 0.0)
    model = transformers.AutoModelForSeq2SeqLM.from_pretrained(PRESET["INIT"], **rates)
    if trains == "all":
        model.get_input_embeddings().requires_grad_(False)
        return model
    frozen = "|".join(map(str, range(int(PRESET["FROZEN_LAYERS"]))))
    layers = rf"(?!.*encoder\.layers\.({frozen})\.).*(_proj|fc1|fc2)"
    return get_peft_model(model, LoraConfig(r=ADAPTER_RANK, target_modules=layers))


def _read_pairs(binarized: Path) -> list[dict[str, list[int]]]:
    sides = (load_indexed_dataset(f"{binarized}/train.src-tgt.{side}") for side in ("src", "tgt"))
    sources, targets = sides
    return [
        {"input_ids": [BOS, *sources[row].tolist()], "labels": [BOS, *targets[row].tolist()]}
        for row in range(len(sources))
    ]


def main(binarized: Path, trains: str) -> None:
    model, pairs, clock = _load_model(trains), _read_pairs(binarized), Clock()
    size = int(PRESET["BATCH_TOKENS"]) * len(pairs) // sum(len(x["input_ids"]) for x in pairs)
    tokenizer = transformers.AutoTokenizer.from_pretrained(PRESET["INIT"])
    with tempfile.TemporaryDirectory() as folder:
        arguments = transformers.Seq2SeqTrainingArguments(
            folder,
            per_device_train_batch_size=size,
            max_steps=UPDATES,
            optim="adamw_torch_fused",
            train_sampling_strategy="group_by_length",
            bf16=has_bf16(torch.device("cpu")),
            use_cpu=True,
            save_strategy="no",
            report_to="none",
            disable_tqdm=True,
        )
        collator = transformers.DataCollatorForSeq2Seq(tokenizer)
        transformers.Seq2SeqTrainer(model, arguments, collator, pairs, callbacks=[clock]).train()
    seconds = clock.times[-1] - clock.times[WARM_UP - 1]
    print(f"{size * (UPDATES - WARM_UP) / seconds} pairs a second")


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2])
