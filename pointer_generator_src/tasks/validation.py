"""ROUGE and BLEU during training, on restored text."""

import json
import sys
from collections.abc import Sequence
from typing import Any

from fairseq.logging import metrics

from ..text.endings import first_words, word_ends
from ..text.errors import InputError
from ..text.sentences import first_sentences
from ..text.units import sentence_spans

ROUGE_METRICS = ("rouge1", "rouge2", "rougeL")
_SYSTEMS = ("", "lead_words_", "lead_sentences_")  # in the names of their metrics


def check_best_metric(cfg: Any) -> None:
    """fairseq would keep the worst checkpoint without a word."""
    metric, maximize = cfg.best_checkpoint_metric, cfg.maximize_best_checkpoint_metric
    if metric in (*ROUGE_METRICS, "bleu", "accuracy", "reward") and not maximize:
        raise InputError(f"a higher {metric} is better; add --maximize-best-checkpoint-metric")
    if metric in ("loss", "nll_loss", "ppl") and maximize:
        raise InputError(
            f"a lower {metric} is better; leave out --maximize-best-checkpoint-metric, or in a "
            "recipe set BEST_METRIC=loss"
        )


def rouge_sums(
    hypotheses: Sequence[str], texts: Sequence[tuple[str, str]], references: Sequence[str]
) -> dict[str, float]:
    """Also for each document's opening, with as many words, or sentences, as its summary has."""
    from ..evaluation.rouge import rouge  # its stemmer takes a second to import

    by_words = [first_words(text, len(word_ends(summary))) for text, summary in texts]
    by_sentences = [first_sentences(text, len(sentence_spans(summary))) for text, summary in texts]
    sums: dict[str, float] = {"_rouge_count": len(texts)}
    for system, summaries in zip(_SYSTEMS, (hypotheses, by_words, by_sentences), strict=True):
        pairs = zip(summaries, references, strict=True)
        scores = [rouge(*pair, ROUGE_METRICS) for pair in pairs]
        sums |= {f"_{system}{name}": sum(each[name] for each in scores) for name in ROUGE_METRICS}
    return sums


def log_rouge(outputs: list[dict[str, Any]]) -> None:
    scored = [output for output in outputs if "_rouge_count" in output]
    count = sum(float(output["_rouge_count"]) for output in scored)
    names = [system + name for system in _SYSTEMS for name in ROUGE_METRICS]
    for name in names if count else ():
        total = sum(float(output[f"_{name}"]) for output in scored)
        metrics.log_scalar(name, total / count, count, round=2)


def log_example(summary: str, reference: str) -> None:
    """Not through logging, which fairseq silences in every process but the first."""
    sys.stderr.write(f"example | {json.dumps([summary, reference], ensure_ascii=False)}\n")


def bleu_counts(score: Any) -> dict[str, int]:
    """A sacrebleu result under the keys from which the translation task computes `bleu`."""
    return {
        "_bleu_sys_len": score.sys_len,
        "_bleu_ref_len": score.ref_len,
        **{f"_bleu_counts_{order}": count for order, count in enumerate(score.counts)},
        **{f"_bleu_totals_{order}": total for order, total in enumerate(score.totals)},
    }
