"""ROUGE and BLEU during training, on restored text."""

from collections.abc import Sequence
from typing import Any

from fairseq.logging import metrics

from ..text.errors import InputError

ROUGE_METRICS = ("rouge1", "rouge2", "rougeL")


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


def rouge_sums(hypotheses: Sequence[str], references: Sequence[str]) -> dict[str, float]:
    from ..evaluation.rouge import rouge  # its stemmer takes a second to import

    scores = [rouge(*pair, ROUGE_METRICS) for pair in zip(hypotheses, references, strict=True)]
    sums = {f"_{name}": sum(score[name] for score in scores) for name in ROUGE_METRICS}
    return {**sums, "_rouge_count": len(scores)}


def log_rouge(outputs: list[dict[str, Any]]) -> None:
    scored = [output for output in outputs if "_rouge_count" in output]
    count = sum(float(output["_rouge_count"]) for output in scored)
    for name in ROUGE_METRICS if count else ():
        total = sum(float(output[f"_{name}"]) for output in scored)
        metrics.log_scalar(name, total / count, count, round=2)


def bleu_counts(score: Any) -> dict[str, int]:
    """A sacrebleu result under the keys from which the translation task computes `bleu`."""
    return {
        "_bleu_sys_len": score.sys_len,
        "_bleu_ref_len": score.ref_len,
        **{f"_bleu_counts_{order}": count for order, count in enumerate(score.counts)},
        **{f"_bleu_totals_{order}": total for order, total in enumerate(score.totals)},
    }
