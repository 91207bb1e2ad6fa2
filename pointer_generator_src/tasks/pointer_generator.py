"""`--task pointer_generator`: the translation task, with raw text in and restored text out."""

import json
import math
from argparse import Namespace
from functools import cached_property
from pathlib import Path
from typing import Any

import torch
from fairseq import utils
from fairseq.data import Dictionary, data_utils, encoders
from fairseq.sequence_generator import SequenceGenerator
from fairseq.tasks import FairseqTask, register_task
from fairseq.tasks.translation import TranslationConfig, TranslationTask
from sacrebleu.metrics import BLEU
from torch import Tensor

from ..decoding.candidates import Checks
from ..decoding.lengths import LengthRule
from ..decoding.precision import set_precision_
from ..evaluation.bleu import bleu_for
from ..models.adapting import add_adapters_
from ..models.dictionary import require_joined
from ..models.family import PointerModel
from ..options import TASK_OPTIONS
from ..text.codec import EOS, PAD, UNK, Codec, Source
from ..text.conventions import Conventions
from ..text.endings import Budget
from ..text.errors import InputError, flag, warn
from ..text.faithful import Guard, Rules
from ..text.files import read_lines, zip_lines
from ..text.saved import load_tokenizer
from .batches import WholeBatches
from .dataset import SummaryDataset, Texts
from .fine_tuning import adopt_model
from .flags import PointerGeneratorConfig
from .generator import Generator, can_replace, length_limit
from .restoring import Restorer
from .text_dictionary import TextDictionary
from .validation import (
    ROUGE_METRICS,
    bleu_counts,
    check_best_metric,
    log_example,
    log_rouge,
    rouge_sums,
)

Sample = dict[str, Any]


@register_task("pointer_generator", dataclass=PointerGeneratorConfig)
class PointerGeneratorTask(WholeBatches, TranslationTask):
    def __init__(
        self, cfg: PointerGeneratorConfig, src_dict: Dictionary, tgt_dict: Dictionary
    ) -> None:
        super().__init__(cfg, src_dict, tgt_dict)
        require_joined(src_dict, tgt_dict)
        check_best_metric(cfg)
        metric = cfg.best_checkpoint_metric
        self.eval_rouge = cfg.eval_rouge or metric in ROUGE_METRICS
        cfg.eval_bleu = cfg.eval_bleu or metric == "bleu"
        self.folder = Path(utils.split_paths(cfg.data)[0])
        self.limits = (cfg.max_source_positions, cfg.max_target_positions)
        self.words = len(src_dict)
        self._warned = False
        self.codec = Codec(load_tokenizer(self.folder), src_dict.symbols, self.limits[0] - 1)
        self.dictionary = TextDictionary(src_dict, self.codec)
        self._restorer = Restorer(self.dictionary, Conventions.load(self.folder))

    @property
    def source_dictionary(self) -> Dictionary:
        return self.dictionary

    @property
    def target_dictionary(self) -> Dictionary:
        return self.dictionary

    def build_model(self, cfg: Any, from_checkpoint: bool = False) -> PointerModel:
        weights = None
        if self.cfg.init_model and not from_checkpoint:
            weights = adopt_model(Path(self.cfg.init_model), cfg, self.dictionary, self.limits[0])
        model = FairseqTask.build_model(self, cfg, from_checkpoint)
        if weights is not None:
            model.load_state_dict(model.state_dict() | weights)
            model.decoder.embed_tokens.requires_grad_(not self.cfg.freeze_embeddings)
            if self.cfg.adapter_rank > 0:
                add_adapters_(model, self.cfg.adapter_rank, self.cfg.frozen_layers)
        # fairseq's default limit of 1024 yields to the model's, but one that was chosen does not.
        source, target = (
            own if given == TranslationConfig.max_source_positions else min(given, own)
            for given, own in zip(self.limits, model.max_positions(), strict=True)
        )
        self.limits, self.codec.max_tokens = (source, target), source - 1
        self.words = model.decoder.embed_tokens.num_embeddings
        return model

    def max_positions(self) -> tuple[int, int]:
        return self.limits

    def load_dataset(self, split: str, *args: Any, **kwargs: Any) -> None:
        super().load_dataset(split, *args, **kwargs)
        pairs = self.datasets[split]
        texts = self._read_texts(split, len(pairs))
        sample = 0 if self.eval_rouge else self.cfg.rouge_sample
        most = self.cfg.valid_pairs if split.startswith("valid") else 0
        self.datasets[split] = SummaryDataset(pairs, self.limits, self.words, texts, sample, most)

    def _read_texts(self, split: str, count: int) -> Texts | None:
        """A binarized split has lost its unknown words. Its raw text may lie beside it."""
        documents, summaries = (self.folder / f"{split}.{side}" for side in ("document", "summary"))
        if not documents.exists():
            return None
        references = (
            read_lines(summaries) if summaries.exists() else ("" for _ in read_lines(documents))
        )
        texts = list(zip_lines(read_lines(documents), references, documents, summaries))
        if len(texts) != count:
            raise InputError(
                f"{documents} has {len(texts)} lines but the binarized split has {count}; "
                "copy the file that was given to preprocess.py"
            )
        return texts

    def _missing_text(self) -> str:
        return (
            f"restoring words needs the split's raw text; copy it into {self.folder} as "
            "SPLIT.document and SPLIT.summary, such as valid.document"
        )

    def build_generator(self, models: list[Any], args: Any, *more: Any, **options: Any) -> Any:
        stock = super().build_generator(models, args, *more, **options)
        if not isinstance(stock, SequenceGenerator):  # --score-reference
            return stock
        blocked = getattr(args, "no_repeat_ngram_size", 0)
        stock.repeat_ngram_blocker = None  # slow and without effect; our decoders do the blocking
        if not self.cfg.allow_unk:
            stock.unk_penalty = math.inf
        for model in models:
            model.decoder.no_repeat_ngram_size = blocked
            if model._is_generation_fast:  # not a model that is being validated as it trains
                set_precision_(model.network, self.cfg.precision)
        ours = {each.name: getattr(self.cfg, each.name) for each in TASK_OPTIONS}
        if can_replace(stock):
            ours |= {"nbest": getattr(args, "nbest", 1), "no_repeat_ngram_size": blocked}
            return Generator(stock, self.cfg.fit_min_len, **ours)
        for each in (each for each in TASK_OPTIONS if ours[each.name] != each.default):
            raise InputError(f"{flag(each.name)} needs plain beam search with one model")
        return stock

    def inference_step(
        self,
        generator: Any,
        models: list[Any],
        sample: Sample,
        prefix_tokens: Tensor | None = None,
        constraints: Tensor | None = None,
    ) -> list[list[Sample]]:
        """Also rewrites the sample's source and target, which fairseq-generate then prints."""
        given = sample["net_input"]["src_tokens"]
        if "texts" in sample:
            sources = [self.codec.encode(document) for document, _ in sample["texts"]]
        else:
            if sample.get("target") is not None and not self._warned:
                self._warned = True
                warn(f"markers are printed as they are: {self._missing_text()}")
            rows = map(self.dictionary.tokens_of, given.tolist())
            sources = [self.codec.encode_tokens(tokens) for tokens in rows]

        inputs = {
            **sample["net_input"],
            "src_tokens": _pad([source.ids for source in sources], given),
            "src_lengths": given.new_tensor([len(source.ids) for source in sources]),
        }
        if constraints is not None:
            constraints = self._mark_constraints(constraints, sources)
        batch = {**sample, "net_input": inputs}
        if self.cfg.faithful or self.cfg.sentences or self.cfg.words:
            if not isinstance(generator, Generator) or prefix_tokens is not None:
                raise InputError("--faithful, --sentences and --words need plain beam search")
            batch["checks"] = list(map(self._checks, sources))
        results = super().inference_step(generator, models, batch, prefix_tokens, constraints)
        # Shortening a hypothesis could take out a constraint.
        longest = (
            math.inf
            if constraints is not None
            else length_limit(generator, inputs["src_tokens"].size(1))
        )
        options = generator.options if isinstance(generator, Generator) else None
        results = [
            self._restorer.restore(hypotheses, source, longest, options)
            for source, hypotheses in zip(sources, results, strict=True)
        ]

        if "texts" in sample:
            references = (self.codec.tokenizer.split(summary) for _, summary in sample["texts"])
            sample["net_input"] = {
                **inputs,
                "src_tokens": self._printable([s.tokens for s in sources], given),
            }
            if sample["target"] is not None:
                sample["target"] = self._printable(list(references), given)
        return results

    @cached_property
    def _rules(self) -> Rules:
        return Rules(self.codec, self._restorer.conventions.openers)

    def _checks(self, source: Source) -> Checks:
        cfg, budget = self.cfg, Budget.of(self.cfg.sentences, self.cfg.words)
        return Checks(
            Guard.from_tokens(self._rules, source) if cfg.faithful else None,
            LengthRule(budget, source, self.codec) if cfg.sentences or cfg.words else None,
        )

    def _printable(self, rows: list[list[str]], like: Tensor) -> Tensor:
        return _pad([[*self.dictionary.ids_of(tokens), EOS] for tokens in rows], like)

    def _mark_constraints(self, constraints: Tensor, sources: list[Source]) -> Tensor:
        """Each row is a count, then the ids of its constraints with a zero after each."""
        marked = constraints.clone()
        for row, column in (constraints >= len(self.dictionary)).nonzero().tolist():
            (token,) = self.dictionary.tokens_of([int(constraints[row, column])])
            source = sources[row]
            marked[row, column] = (
                source.ids[source.tokens.index(token)] if token in source.tokens else UNK
            )
            if marked[row, column] == UNK:
                raise InputError(
                    f"the constraint {token!r} is in neither the vocabulary nor its document"
                )
        return marked

    def valid_step(
        self, sample: Sample, model: Any, criterion: Any
    ) -> tuple[Tensor, int, dict[str, Any]]:
        loss, size, logged = FairseqTask.valid_step(self, sample, model, criterion)
        while hasattr(model, "module"):  # distributed training wraps it
            model = model.module
        if texts := sample.get("sample"):
            longest = max(len(self.codec.tokenizer.split(summary)) for _, summary in texts)
            batch = {"net_input": sample["net_input"], "texts": texts, "target": None}
            hypotheses, references = self._summarize(
                batch, model, {"beam": 1, "max_len_b": longest}
            )
            logged |= rouge_sums(hypotheses, texts, references)
            log_example(hypotheses[0], references[0])
        elif self.cfg.rouge_sample:  # processes add up their logs, so all need the same keys
            logged |= rouge_sums([], [], [])
        if self.eval_rouge or self.cfg.eval_bleu:
            search = json.loads(self.cfg.eval_bleu_args)
            hypotheses, references = self._summarize(sample, model, search)
            if self.eval_rouge:
                logged.update(rouge_sums(hypotheses, sample["texts"], references))
                for row in (sample["id"] == 0).nonzero():
                    log_example(hypotheses[row], references[row])
            if self.cfg.eval_bleu:
                bleu = (
                    BLEU(tokenize="none") if self.cfg.eval_tokenized_bleu else bleu_for(references)
                )
                logged.update(bleu_counts(bleu.corpus_score(hypotheses, [references])))
        return loss, size, logged

    def _summarize(
        self, sample: Sample, model: Any, search: dict[str, Any]
    ) -> tuple[list[str], list[str]]:
        if "texts" not in sample:
            raise InputError(self._missing_text())
        cfg = self.cfg
        detokenizer = encoders.build_tokenizer(
            Namespace(tokenizer=cfg.eval_bleu_detok, **json.loads(cfg.eval_bleu_detok_args))
        )
        generator = self.build_generator([model], Namespace(**search))
        results = self.inference_step(generator, [model], dict(sample))
        hypotheses, references = (
            [
                detokenizer.decode(data_utils.post_process(text, cfg.eval_bleu_remove_bpe))
                for text in texts
            ]
            for texts in (
                [self.dictionary.string(best["tokens"]) for best, *_ in results],
                [summary for _, summary in sample["texts"]],
            )
        )
        return hypotheses, references

    def reduce_metrics(self, logging_outputs: list[dict[str, Any]], criterion: Any) -> None:
        super().reduce_metrics(logging_outputs, criterion)
        log_rouge(logging_outputs)


def _pad(rows: list[list[int]], like: Tensor) -> Tensor:
    return data_utils.collate_tokens([torch.tensor(row) for row in rows], PAD).to(like)
